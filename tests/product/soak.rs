//! Sixteen agents on four replicas, half over MCP and half at a shell, while the relay and the clients are killed at random.
//!
//! It runs for a few seconds. `BRAID_SOAK_SECONDS=1200 cargo test --release --test product soak -- --nocapture`
//! is the real thing, and also checks that the servers which are never killed stay level.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rand::random_range;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::relay::rig::{Database, Port, Relay, Replica};

const AGENTS: usize = 16;
const REPLICAS: usize = 4;
const SAMPLES: u32 = 20;
/// The one refusal that a dying relay can cause: it turns a claim down, and is killed before the winner is read.
const LOST_AND_CUT_OFF: &str = "another claim reached the relay first, and then";

/// What agents were told had happened.
#[derive(Default)]
struct Ledger {
    /// Text that the export must hold.
    written: Vec<String>,
    closed: Vec<String>,
    confirmed_claims: BTreeSet<String>,
}

struct Agent<'a> {
    replica: &'a Replica,
    uses_mcp: bool,
    /// Where the killer finds its process.
    process: &'a Mutex<Option<Child>>,
    server: Option<(ChildStdin, BufReader<ChildStdout>)>,
}

impl Agent<'_> {
    fn spawn(&self, args: &[&str]) -> (ChildStdin, BufReader<ChildStdout>) {
        let mut command = self.replica.braid(args);
        // Nobody would drain a server's stderr.
        let stderr = if self.uses_mcp { Stdio::null() } else { Stdio::piped() };
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr).spawn().unwrap();
        let pipes = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()));
        *self.process.lock() = Some(child);
        pipes
    }

    /// Only being killed, or [`LOST_AND_CUT_OFF`], excuses a failure.
    fn reap(&self) {
        let child = self.process.lock().take().unwrap();
        let output = child.wait_with_output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        match output.status.code() {
            None | Some(0 | 3) => {}
            Some(1) if stderr.contains(LOST_AND_CUT_OFF) => {}
            _ => panic!("{}: {stderr}", output.status),
        }
    }

    /// The result, or `None` after a failure that is excused.
    fn call(&mut self, args: &[&str], arguments: Value) -> Option<Value> {
        let mut text = String::new();
        if !self.uses_mcp {
            self.spawn(&[args, &["--json"]].concat()).1.read_to_string(&mut text).unwrap();
            self.reap();
            return serde_json::from_str(&text).ok();
        }
        let (mut input, mut output) = self.server.take().unwrap_or_else(|| self.spawn(&["mcp", "--extended"]));
        let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
        let params = json!({"name": format!("braid_{}", args[0]), "arguments": arguments, "_meta": meta});
        writeln!(
            input,
            "{}",
            json!({"jsonrpc": "2.0", "id": rand::random::<u32>(), "method": "tools/call", "params": params})
        )
        .ok();
        output.read_line(&mut text).unwrap();
        let Ok(reply) = serde_json::from_str::<Value>(&text) else {
            self.reap();
            return None;
        };
        self.server = Some((input, output));
        if reply["result"]["isError"] == true && text.contains(LOST_AND_CUT_OFF) {
            return None;
        }
        Some(reply["result"].get("structuredContent").unwrap_or_else(|| panic!("{reply}")).clone())
    }

    fn work(&mut self, ledger: &Mutex<Ledger>) -> Option<()> {
        let mark = format!("mark-{:x}", rand::random::<u64>());
        self.call(&["create", &mark], json!({"title": mark}))?;
        ledger.lock().written.push(format!(r#""title":"{mark}""#));
        let claim = self.call(&["claim", "--lease", "none"], json!({"lease": "none"}))?;
        let id = claim["strand"]["id"].as_str()?;
        assert!(
            claim["sync"] != "confirmed" || ledger.lock().confirmed_claims.insert(id.into()),
            "{id} was claimed twice"
        );
        self.call(&["comment", id, &mark], json!({"id": id, "text": mark}))?;
        ledger.lock().written.push(format!(r#""text":"{mark}""#));
        self.call(&["close", id], json!({"ids": [id]}))?;
        ledger.lock().closed.push(id.into());
        Some(())
    }
}

/// Kilobytes of memory, open files, and kilobytes of write-ahead log.
fn sample(pid: u32, log: &std::path::Path) -> Option<[u64; 3]> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let memory = status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()?;
    Some([memory, fs::read_dir(format!("/proc/{pid}/fd")).ok()?.count() as u64, log.metadata().ok()?.len() >> 10])
}

#[test]
fn nothing_is_lost_or_claimed_twice_while_everything_is_killed() {
    let length = Duration::from_secs(std::env::var("BRAID_SOAK_SECONDS").map_or(10, |text| text.parse().unwrap()));
    let (database, port) = (Database::sqlite(), Port::reserve());
    let start_relay = || Relay::spawn(&mut Relay::command(&port.address().to_string(), &database.location()));
    let mut relay = start_relay();
    let mut replicas = vec![Replica::init(&relay.url())];
    replicas.extend([(); REPLICAS - 1].map(|()| replicas[0].join(&relay.url())));
    let logs: Vec<_> = replicas.iter().map(|replica| replica.project.database().with_extension("db-wal")).collect();
    let (ledger, processes) = (Mutex::<Ledger>::default(), [(); AGENTS].map(|()| Mutex::new(None::<Child>)));
    // The first server on each replica is spared, to be measured. That is done between calls: a claim has files of its own open.
    let latest = Mutex::new([[0; 3]; REPLICAS]);
    let (mut samples, mut kills, started) = (Vec::new(), [0; 2], Instant::now());

    thread::scope(|scope| {
        for (at, process) in processes.iter().enumerate() {
            let (replica, ledger, logs, latest) = (&replicas[at % REPLICAS], &ledger, &logs, &latest);
            scope.spawn(move || {
                let mut agent = Agent { replica, uses_mcp: at < AGENTS / 2, process, server: None };
                while started.elapsed() < length {
                    agent.work(ledger);
                    if let Some(log) = logs.get(at) {
                        latest.lock()[at] = sample(process.lock().as_ref().unwrap().id(), log).unwrap_or_default();
                    }
                    sleep(Duration::from_millis(random_range(0..1000)));
                }
                agent.server.take().map(drop).inspect(|()| agent.reap());
            });
        }
        while started.elapsed() < length {
            sleep(Duration::from_millis(random_range(0..400)));
            if let Some(child) = &mut *processes[random_range(REPLICAS..AGENTS)].lock() {
                kills[0] += usize::from(child.kill().is_ok());
            }
            if random_range(0..40) == 0 || (kills[1] == 0 && started.elapsed() > length / 2) {
                relay.process.stop(Signal::KILL);
                sleep(Duration::from_millis(random_range(0..1000)));
                (relay, kills[1]) = (start_relay(), kills[1] + 1);
            }
            if started.elapsed() > length / SAMPLES * samples.len() as u32 {
                samples.push(latest.lock().iter().fold([0; 3], |most, one| [0, 1, 2].map(|at| most[at].max(one[at]))));
            }
        }
    });

    [&replicas, &replicas].into_iter().flatten().for_each(|replica| _ = replica.ok(&["sync"]));
    let (export, Ledger { written, closed, confirmed_claims }) = (replicas[0].ok(&["export"]), ledger.into_inner());
    println!(
        "{} writes, {} confirmed claims; {kills:?} kills of clients and of the relay",
        written.len() + closed.len(),
        confirmed_claims.len()
    );
    println!("memory (KB), open files and log (KB) over time: {samples:?}");
    assert!(replicas.iter().all(|replica| replica.ok(&["export"]) == export), "the replicas differ");
    let parts: BTreeSet<_> = export.split([',', '}']).collect();
    assert_eq!(written.iter().find(|text| !parts.contains(text.as_str())), None, "a write was lost");
    let is_closed = |record: &&Value| record["status"] == "closed";
    let all = replicas[0].project.export();
    let ended: BTreeSet<_> = all.iter().filter(is_closed).map(|record| record["id"].as_str().unwrap()).collect();
    assert_eq!(closed.iter().find(|id| !ended.contains(id.as_str())), None, "a close was lost");
    assert!(!closed.is_empty());

    if length >= Duration::from_secs(300) {
        let (early, late) = samples[..samples.len() - 1].split_at(samples.len() / 2);
        let most = |samples: &[[u64; 3]], at: usize| samples.iter().map(|one| one[at]).max().unwrap();
        for (at, slack) in [4096, 4, 4096].into_iter().enumerate() {
            assert!(most(early, at) > 0 && most(late, at) <= most(early, at) + slack, "figure {at} grew");
        }
    }
}
