//! Sixteen agents work on four replicas, half over MCP and half at a shell, while the relay and the agents' processes
//! are killed at random. The same is done with a git remote, where agents are also killed in the middle of a push.
//!
//! By default it runs for a few seconds. The full run also checks that the servers that are never killed do not grow:
//! `BRAID_SOAK_SECONDS=1200 cargo test --release --test product soak -- --nocapture`.

mod agent;
mod server;
mod usage;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rand::random_range;

use crate::support::Replica;
use agent::{Acknowledged, Agent, Interface, ProcessSlot};
use server::Server;
use usage::{Usage, assert_no_growth};

const AGENTS: usize = 16;
const REPLICAS: usize = 4;

/// The first agents are never killed, so that their servers can be measured.
const MEASURED_AGENTS: usize = REPLICAS;

/// How many times in a run the servers' usage is recorded.
const SAMPLES: u32 = 20;

const DEFAULT_DURATION: Duration = Duration::from_secs(10);

/// In a shorter run the servers are still warming up, so growth shows no leak.
const MIN_DURATION_TO_CHECK_GROWTH: Duration = Duration::from_secs(300);

#[test]
fn nothing_is_lost_or_claimed_twice_while_everything_is_killed() {
    run_soak(Server::relay(), |agent| agent % REPLICAS);
}

#[test]
fn nor_through_git_while_pushes_are_killed() {
    // A store's pushes are made by the server that holds its link. So the third replica has only servers that get killed,
    // and the fourth has none.
    run_soak(Server::git(), |agent| match agent {
        ..MEASURED_AGENTS => agent % 2,
        _ if agent < AGENTS / 2 => 2,
        _ => agent % REPLICAS,
    });
}

/// `replica_of` says which replica each agent works on.
fn run_soak(mut server: Server, replica_of: fn(usize) -> usize) {
    let soak = Soak::new(&server.url(), replica_of);

    let samples = thread::scope(|scope| {
        for number in 0..AGENTS {
            let soak = &soak;
            scope.spawn(move || soak.run_agent(number));
        }
        soak.kill_at_random(&mut server)
    });

    let acknowledged = soak.acknowledged.into_inner();
    let writes = acknowledged.export_fragments.len() + acknowledged.closed_ids.len();
    println!("{writes} writes, {} confirmed claims", acknowledged.confirmed_claims.len());
    println!("usage over time: {samples:?}");

    assert_replicas_converge(&soak.replicas);
    assert_nothing_was_lost(&soak.replicas[0], &acknowledged);
    if soak.duration >= MIN_DURATION_TO_CHECK_GROWTH {
        assert_no_growth(&samples);
    }
}

/// What the agents' threads share with the thread that kills their processes.
struct Soak {
    replicas: Vec<Replica>,
    replica_of: fn(usize) -> usize,
    /// The path of each replica's write-ahead log.
    write_ahead_logs: Vec<PathBuf>,
    /// The process that each agent is running now.
    processes: [ProcessSlot; AGENTS],
    latest_usage: Mutex<[Usage; MEASURED_AGENTS]>,
    acknowledged: Mutex<Acknowledged>,
    started: Instant,
    duration: Duration,
}

impl Soak {
    fn new(relay_url: &str, replica_of: fn(usize) -> usize) -> Self {
        let duration = match std::env::var("BRAID_SOAK_SECONDS") {
            Ok(seconds) => Duration::from_secs(seconds.parse().unwrap()),
            Err(_) => DEFAULT_DURATION,
        };

        let mut replicas = vec![Replica::init(relay_url)];
        while replicas.len() < REPLICAS {
            replicas.push(replicas[0].add_replica(relay_url));
        }
        let write_ahead_logs =
            replicas.iter().map(|replica| replica.project.store_file().with_extension("db-wal")).collect();

        Self {
            replicas,
            replica_of,
            write_ahead_logs,
            processes: Default::default(),
            latest_usage: Mutex::default(),
            acknowledged: Mutex::default(),
            started: Instant::now(),
            duration,
        }
    }

    fn is_over(&self) -> bool {
        self.started.elapsed() >= self.duration
    }

    /// Has one agent work, with pauses, until the run is over.
    fn run_agent(&self, number: usize) {
        let interface = if number < AGENTS / 2 { Interface::Mcp } else { Interface::CommandLine };
        let replica = (self.replica_of)(number);
        let mut agent = Agent::new(&self.replicas[replica], interface, &self.processes[number]);
        // The hooks of a git remote read these.
        agent.variable = Some((if number < MEASURED_AGENTS { "NEVER_HELD" } else { "PUSHER" }, number.to_string()));

        while !self.is_over() {
            agent.work_on_one_strand(&self.acknowledged);
            // A server is measured between calls, since a claim has files of its own open.
            if number < MEASURED_AGENTS {
                let usage = Usage::measure(agent.process_id(), &self.write_ahead_logs[replica]);
                self.latest_usage.lock()[number] = usage.unwrap_or_default();
            }
            sleep_up_to_millis(1000);
        }
        agent.stop();
    }

    /// Kills agents' processes and the relay until the run is over. Returns the highest usage at each sample.
    fn kill_at_random(&self, server: &mut Server) -> Vec<Usage> {
        let mut samples = Vec::new();
        let mut client_kills = 0;
        let mut relay_kills = 0;
        let mut kills_in_a_push = 0;
        server.hold_next_push();

        while !self.is_over() {
            sleep_up_to_millis(400);

            let held_agent = server.held_agent();
            let victim = held_agent.unwrap_or_else(|| random_range(MEASURED_AGENTS..AGENTS));
            if let Some(process) = self.processes[victim].lock().as_mut() {
                process.kill().unwrap();
                client_kills += 1;
            }
            if held_agent.is_some() {
                kills_in_a_push += 1;
                server.release();
                server.hold_next_push();
            }

            // Even a short run kills the relay at least once.
            let is_overdue = relay_kills == 0 && self.started.elapsed() > self.duration / 2;
            if is_overdue || rand::random_ratio(1, 40) {
                server.go_down_during(|| sleep_up_to_millis(1000));
                relay_kills += 1;
            }

            let next_sample_due = self.duration / SAMPLES * samples.len() as u32;
            if self.started.elapsed() > next_sample_due {
                samples.push(Usage::highest(&*self.latest_usage.lock()));
            }
        }

        server.release();
        println!(
            "{client_kills} kills of clients, {kills_in_a_push} of them in a push, and {relay_kills} of the server"
        );
        assert!(kills_in_a_push > 0 || matches!(server, Server::Relay { .. }), "no push was interrupted");
        samples
    }
}

fn sleep_up_to_millis(milliseconds: u64) {
    thread::sleep(Duration::from_millis(random_range(0..milliseconds)));
}

fn assert_replicas_converge(replicas: &[Replica]) {
    // In the first round each replica sends what it has, and in the second it fetches what later ones sent.
    for _round in 0..2 {
        for replica in replicas {
            replica.run(&["sync"]);
        }
    }

    let export = replicas[0].run(&["export"]);
    for replica in replicas {
        assert!(replica.run(&["export"]) == export, "the replicas differ");
    }
}

fn assert_nothing_was_lost(replica: &Replica, acknowledged: &Acknowledged) {
    let export = replica.run(&["export"]);
    // Splitting the JSON like this gives pieces such as `"title":"…"`, which is the form of `export_fragments`.
    let fragments: BTreeSet<&str> = export.split([',', '}']).collect();
    for fragment in &acknowledged.export_fragments {
        assert!(fragments.contains(fragment.as_str()), "the write of {fragment} was lost");
    }

    let mut closed_ids = BTreeSet::new();
    for record in replica.project.export() {
        if record["status"] == "closed" {
            closed_ids.insert(record["id"].as_str().unwrap().to_owned());
        }
    }
    for id in &acknowledged.closed_ids {
        assert!(closed_ids.contains(id), "the close of {id} was lost");
    }
    assert!(!acknowledged.closed_ids.is_empty(), "no agent finished any work");
}
