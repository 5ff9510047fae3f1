//! The cost of many agents on one skein, and of a relay that is far away or silent.

use std::collections::HashSet;
use std::net::TcpListener;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::delay::start_proxy;
use crate::load::{self, confirmed_writes};
use crate::measure::{Job, SMALL_RUNS, median, medians, time_command};
use crate::relay::Relay;
use crate::report::Report;
use crate::server::Server;
use crate::skein::{NO_RELAY, Skein, words};

const DELAY_EACH_WAY: Duration = Duration::from_millis(50);
const REPLICAS: usize = 4;
/// No run claims as many as this.
const STRANDS: usize = 1_000;
const TIMED_CLAIMS: usize = 15;
/// The silence lasts for several timeouts of this length before reads are timed.
const SILENT_TIMEOUT_SECONDS: &str = "5";
const SILENCE: Duration = Duration::from_secs(20);

const MIN_CLAIM_RATE_RATIO: f64 = 6.0;
const MIN_WRITE_RATE_RATIO: f64 = 0.6;
const MAX_SILENT_READ_RATIO: f64 = 3.0;

pub fn measure(report: &mut Report) {
    let alone = claims_per_second(1, 1);
    let together = claims_per_second(16, REPLICAS);
    report.rate("claims, 16 agents on 4 replicas", STRANDS, together, "one agent", alone, MIN_CLAIM_RATE_RATIO);

    measure_round_trips(report);

    let [few, many] = [16, 128].map(|writers| confirmed_writes(writers, REPLICAS, 1).per_second);
    report.rate("confirmed writes, 128 writers on 4 replicas", 0, many, "16 writers", few, MIN_WRITE_RATE_RATIO);
    let [few, many] = [16, 128].map(|writers| confirmed_writes(writers, writers, 1).per_second);
    report.rate("confirmed writes, 128 writers with a replica each", 0, many, "16 writers", few, MIN_WRITE_RATE_RATIO);

    measure_read_from_silent_relay(report);
}

/// A skein in which every strand can be claimed, on a relay that is this far away.
fn skein_at_distance(relay: &Relay, delay_each_way: Duration) -> Skein {
    let skein = Skein::empty(&start_proxy(&relay.url, delay_each_way));
    let issues: String =
        (0..STRANDS).map(|number| format!("{}\n", json!({"id": format!("b-{number}"), "title": "work"}))).collect();
    skein.run_with_input("import -", &issues);
    skein
}

fn start_agent(replica: &Skein) -> Server {
    let mut server = Server::start(replica.braid(&words("mcp --extended")));
    server.wait_until_caught_up();
    server
}

/// Claims a strand, which must be confirmed, and returns its id.
fn claim(agent: &mut Server) -> String {
    agent.call("claim", json!({}));
    let reply: Value = serde_json::from_str(&agent.last_message).unwrap();
    let result = &reply["result"]["structuredContent"];
    assert_eq!(result["sync"], "confirmed");
    result["strand"]["id"].as_str().unwrap().to_owned()
}

fn claims_per_second(agent_count: usize, replica_count: usize) -> f64 {
    let relay = Relay::start();
    let skein = skein_at_distance(&relay, DELAY_EACH_WAY);
    let replicas: Vec<Skein> = (0..replica_count).map(|_| skein.replica()).collect();
    let agents = replicas.iter().cycle().take(agent_count).map(start_agent).collect();

    let (ids, per_second) = load::repeat_in_parallel(agents, claim);
    assert_eq!(HashSet::<&String>::from_iter(&ids).len(), ids.len(), "a strand had two winners");
    per_second
}

/// Counts a claim's round trips, by how much longer it takes when the relay is far away.
fn measure_round_trips(report: &mut Report) {
    let [near, far] = [Duration::ZERO, DELAY_EACH_WAY].map(claim_times);
    let targets = [("claim, lone command", 3.0), ("claim, command with a link held", 1.0), ("braid_claim", 1.0)];
    for (index, (work, max_count)) in targets.into_iter().enumerate() {
        let count = far[index].saturating_sub(near[index]).div_duration_f64(2 * DELAY_EACH_WAY);
        report.round_trips(work, STRANDS, count, max_count);
    }
}

/// The time of a claim by a lone command, by a command while a server holds the link, and by that server.
fn claim_times(delay_each_way: Duration) -> [Duration; 3] {
    let relay = Relay::start();
    let skein = skein_at_distance(&relay, delay_each_way);
    let time_commands =
        || median((0..TIMED_CLAIMS).map(|_| time_command(skein.braid(&words("claim --require-sync")))).collect());

    let lone = time_commands();
    let mut holder = start_agent(&skein);
    let following = time_commands();
    let holding = median((0..TIMED_CLAIMS).map(|_| holder.call("claim", json!({}))).collect());
    holder.stop();
    [lone, following, holding]
}

fn measure_read_from_silent_relay(report: &mut Report) {
    // The system accepts connections for a listener, which then never reads them.
    let silent_relay = TcpListener::bind("127.0.0.1:0").unwrap();
    let local = Skein::empty(NO_RELAY);
    let id = local.run("create strand");
    let stranded = local.copy(&format!("ws://{}", silent_relay.local_addr().unwrap()));

    let show = |skein: &Skein| {
        let mut command = skein.braid(&words(&format!("show {id}")));
        command.env("BRAID_SYNC_TIMEOUT", SILENT_TIMEOUT_SECONDS);
        command
    };
    let started = Instant::now();
    while started.elapsed() < SILENCE {
        time_command(show(&stranded));
        std::thread::sleep(Duration::from_secs(1));
    }

    let commands: [Job<'_>; 2] = [Box::new(|_| show(&stranded)), Box::new(|_| show(&local))];
    let [silent, no_relay] = medians(SMALL_RUNS, &commands).try_into().unwrap();
    report.ratio("show, with a silent relay", 1, silent, "no relay", no_relay, MAX_SILENT_READ_RATIO);
}
