//! Sixteen agents work on four replicas, half over MCP and half at a shell, while the relay and the agents' processes
//! are killed at random.
//!
//! By default it runs for a few seconds. The full run also checks that the servers that are never killed do not grow:
//! `BRAID_SOAK_SECONDS=1200 cargo test --release --test product soak -- --nocapture`.

mod agent;
mod usage;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rand::random_range;
use rustix::process::Signal;

use crate::support::{Database, Relay, Replica, ReservedPort};
use agent::{Acknowledged, Agent, Interface, ProcessSlot};
use usage::{Usage, assert_no_growth};

const AGENTS: usize = 16;
const REPLICAS: usize = 4;

/// The first agents, one on each replica, are never killed, so that their servers can be measured.
const MEASURED_AGENTS: usize = REPLICAS;

/// How many times in a run the servers' usage is recorded.
const SAMPLES: u32 = 20;

const DEFAULT_DURATION: Duration = Duration::from_secs(10);

/// In a shorter run the servers are still warming up, so growth shows no leak.
const MIN_DURATION_TO_CHECK_GROWTH: Duration = Duration::from_secs(300);

#[test]
fn nothing_is_lost_or_claimed_twice_while_everything_is_killed() {
    let mut relay = RestartableRelay::start();
    let soak = Soak::new(&relay.port.relay_url());

    let samples = thread::scope(|scope| {
        for number in 0..AGENTS {
            let soak = &soak;
            scope.spawn(move || soak.run_agent(number));
        }
        soak.kill_at_random(&mut relay)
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

/// A relay that comes back on the same port and database after it is killed.
struct RestartableRelay {
    relay: Relay,
    port: ReservedPort,
    database: Database,
}

impl RestartableRelay {
    fn start() -> Self {
        let port = ReservedPort::new();
        let database = Database::sqlite();
        Self { relay: Relay::start_at(&port, &database.location()), port, database }
    }

    fn kill_and_restart(&mut self) {
        self.relay.process.stop(Signal::KILL);
        sleep_up_to_millis(1000);
        self.relay = Relay::start_at(&self.port, &self.database.location());
    }
}

/// What the agents' threads share with the thread that kills their processes.
struct Soak {
    replicas: Vec<Replica>,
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
    fn new(relay_url: &str) -> Self {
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
        let mut agent = Agent::new(&self.replicas[number % REPLICAS], interface, &self.processes[number]);

        while !self.is_over() {
            agent.work_on_one_strand(&self.acknowledged);
            // A server is measured between calls, since a claim has files of its own open.
            if number < MEASURED_AGENTS {
                let usage = Usage::measure(agent.process_id(), &self.write_ahead_logs[number]);
                self.latest_usage.lock()[number] = usage.unwrap_or_default();
            }
            sleep_up_to_millis(1000);
        }
        agent.stop();
    }

    /// Kills agents' processes and the relay until the run is over. Returns the highest usage at each sample.
    fn kill_at_random(&self, relay: &mut RestartableRelay) -> Vec<Usage> {
        let mut samples = Vec::new();
        let mut client_kills = 0;
        let mut relay_kills = 0;

        while !self.is_over() {
            sleep_up_to_millis(400);

            let victim = random_range(MEASURED_AGENTS..AGENTS);
            if let Some(process) = self.processes[victim].lock().as_mut() {
                process.kill().unwrap();
                client_kills += 1;
            }

            // Even a short run kills the relay at least once.
            let is_overdue = relay_kills == 0 && self.started.elapsed() > self.duration / 2;
            if is_overdue || rand::random_ratio(1, 40) {
                relay.kill_and_restart();
                relay_kills += 1;
            }

            let next_sample_due = self.duration / SAMPLES * samples.len() as u32;
            if self.started.elapsed() > next_sample_due {
                samples.push(Usage::highest(&*self.latest_usage.lock()));
            }
        }

        println!("{client_kills} kills of clients, {relay_kills} of the relay");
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
