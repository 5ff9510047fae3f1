//! The measurements that need a relay, which runs on loopback with its embedded database.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use braid_log::transport::{Connection, Incoming};
use braid_log::wire::{self, Reply};
use braid_log::{Endpoint, LogKeys, LogPosition};
use futures_util::StreamExt;
use serde_json::json;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use crate::measure::{Job, SMALL_RUNS, median, medians, peak_megabytes};
use crate::report::Report;
use crate::server::Server;
use crate::skein::{NO_RELAY, Skein, words};

/// How many MCP calls a median is taken over.
pub const TIMED_CALLS: usize = 201;

const MAX_FIRST_SYNC_MEGABYTES: f64 = 300.0;
/// A confirmed write may take this many times as long as one with no relay.
const MAX_CONFIRMED_WRITE_RATIO: f64 = 4.0;
/// `braid mcp` gathers changes for this long before it notifies its subscribers.
const COALESCING_WINDOW: Duration = Duration::from_millis(25);
const LOAD_DURATION: Duration = Duration::from_secs(5);
const IDLE_CLIENTS: usize = 1000;

/// A running `braid relay`, which is killed when this is dropped.
pub struct Relay {
    process: Child,
    pub url: String,
    _folder: TempDir,
}

impl Relay {
    pub fn start() -> Self {
        let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_braid"));
        command.args(["relay", "--listen", "127.0.0.1:0", "--database"]).arg(folder.path().join("relay.db"));
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();

        let mut first_line = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut first_line).unwrap();
        let url = first_line.trim().trim_start_matches("listening on ").to_owned();
        Self { process, url, _folder: folder }
    }

    /// The memory that the relay's process uses now, as `ps` reports it.
    fn resident_megabytes(&self) -> f64 {
        let ps = Command::new("ps").args(["-o", "rss=", "-p", &self.process.id().to_string()]).output().unwrap();
        let kibibytes: f64 = String::from_utf8_lossy(&ps.stdout).trim().parse().unwrap();
        kibibytes * 1024.0 / 1e6
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

/// Measures writes to `synced`, which has a relay, against the same writes to a copy of `unsynced`, which has none.
///
/// Also measures the memory of a new replica's first sync, and how soon a subscriber there is notified of a write.
pub fn measure_writes(report: &mut Report, synced: &Skein, unsynced: &Skein) {
    let size = unsynced.size;
    let baseline = unsynced.copy(NO_RELAY);
    let replica = synced.replica();

    let first_sync_megabytes = peak_megabytes(replica.braid(&words("sync")));
    report.memory("first sync", size, first_sync_megabytes, MAX_FIRST_SYNC_MEGABYTES);

    let commands: [Job<'_>; 2] = [
        Box::new(|_| synced.braid(&words("create confirmed --require-sync"))),
        Box::new(|_| baseline.braid(&words("create local"))),
    ];
    let [confirmed_time, local_time] = medians(SMALL_RUNS, &commands).try_into().unwrap();
    report.ratio("create, confirmed", size, confirmed_time, "no relay", local_time, MAX_CONFIRMED_WRITE_RATIO);

    let mut writer = start_mcp(synced);
    let mut baseline_writer = start_mcp(&baseline);
    let (write_time, baseline_time) = median_create_times(&mut writer, &mut baseline_writer);
    report.ratio("braid_create, confirmed", size, write_time, "no relay", baseline_time, MAX_CONFIRMED_WRITE_RATIO);

    let mut subscriber = start_mcp(&replica);
    let notice_time = median_notice_time(&mut writer, &mut subscriber);
    // The target for a notification is a time, so the highest ratio allowed is 1.
    let allowed_time = COALESCING_WINDOW + 2 * write_time;
    report.ratio("remote notice", size, notice_time, "the window and two writes", allowed_time, 1.0);

    for server in [writer, baseline_writer, subscriber] {
        server.stop();
    }
}

fn start_mcp(skein: &Skein) -> Server {
    Server::start(skein.braid(&words("mcp")))
}

/// Makes a first call, which waits until the server has caught up with the log.
fn wait_until_caught_up(server: &mut Server) {
    server.call("ready", json!({}));
}

/// The median time of a create on each server. They take turns, so that both meet the same noise.
fn median_create_times(synced: &mut Server, unsynced: &mut Server) -> (Duration, Duration) {
    let mut synced_times = Vec::new();
    let mut unsynced_times = Vec::new();
    for _ in 0..TIMED_CALLS {
        synced_times.push(time_confirmed_create(synced));
        unsynced_times.push(unsynced.call("create", json!({"title": "local"})));
    }
    (median(synced_times), median(unsynced_times))
}

/// The median time from the start of a write on one replica to the notification of a subscriber on another.
fn median_notice_time(writer: &mut Server, subscriber: &mut Server) -> Duration {
    wait_until_caught_up(subscriber);
    subscriber.request("resources/subscribe", json!({"uri": "braid://ready"}));

    let mut times = Vec::new();
    for _ in 0..SMALL_RUNS {
        // A random pause spreads the writes evenly over the window in which the subscriber gathers changes.
        thread::sleep(COALESCING_WINDOW.mul_f64(rand::random()));
        let started = Instant::now();
        time_confirmed_create(writer);
        subscriber.read_message();
        times.push(started.elapsed());
    }
    median(times)
}

/// Times one `braid_create`, which must be confirmed.
pub fn time_confirmed_create(server: &mut Server) -> Duration {
    let time = server.call("create", json!({"title": "confirmed"}));
    assert!(server.last_message.contains(r#""sync":"confirmed""#), "{}", server.last_message);
    time
}

/// Prints a table of how many writes one relay confirms, for writers on skeins of their own and on a shared one.
pub fn measure_load() {
    println!("\n| Writers | Skeins | Confirmed writes a second | Median | p99 |\n|---:|---:|---:|---:|---:|");
    for (writer_count, skein_count) in [(1, 1), (16, 16), (128, 128), (16, 1), (128, 1)] {
        print_load_row(writer_count, skein_count);
    }
}

/// Runs the writers against a new relay for [`LOAD_DURATION`], and prints their row of the table.
///
/// Each writer is a `braid mcp` with a store of its own. If there are more writers than skeins, the extra ones write to
/// replicas of the first skein.
fn print_load_row(writer_count: usize, skein_count: usize) {
    let relay = Relay::start();
    let mut stores: Vec<Skein> = (0..skein_count).map(|_| Skein::empty(&relay.url)).collect();
    while stores.len() < writer_count {
        stores.push(stores[0].replica());
    }
    let mut writers: Vec<Server> = stores.iter().map(start_mcp).collect();
    for writer in &mut writers {
        wait_until_caught_up(writer);
    }

    let started = Instant::now();
    let mut times = write_in_parallel_until(&mut writers, started + LOAD_DURATION);
    let writes_per_second = times.len() as f64 / started.elapsed().as_secs_f64();

    times.sort();
    let median_time = times[times.len() / 2];
    let p99_time = times[times.len() * 99 / 100];
    println!("| {writer_count} | {skein_count} | {writes_per_second:.0} | {median_time:.1?} | {p99_time:.1?} |");

    for writer in writers {
        writer.stop();
    }
}

/// Returns the time of every write of every writer.
fn write_in_parallel_until(writers: &mut [Server], deadline: Instant) -> Vec<Duration> {
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for writer in writers {
            threads.push(scope.spawn(move || write_until(writer, deadline)));
        }

        let mut times = Vec::new();
        for thread in threads {
            times.extend(thread.join().unwrap());
        }
        times
    })
}

/// Makes one write after another, each once the last is confirmed, and returns their times.
fn write_until(writer: &mut Server, deadline: Instant) -> Vec<Duration> {
    let mut times = Vec::new();
    while Instant::now() < deadline {
        times.push(time_confirmed_create(writer));
    }
    times
}

/// Prints the relay's memory with no clients, and with many that each have a log of their own open.
pub fn measure_idle_memory() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let relay = Relay::start();
    let endpoint = Endpoint { url: relay.url.clone(), token: None };
    let alone = relay.resident_megabytes();

    let runtime = Runtime::new().unwrap();
    let mut connections = Vec::new();
    for _ in 0..IDLE_CLIENTS {
        connections.push(runtime.block_on(open_new_log(&endpoint)));
    }

    let with_clients = relay.resident_megabytes();
    println!("\nThe relay's memory: {alone:.0} MB alone, {with_clients:.0} MB with {IDLE_CLIENTS} idle clients");
}

/// Connects, and opens a log that nobody else has.
async fn open_new_log(endpoint: &Endpoint) -> Connection {
    // The callback is for noticing activity on the connection, which is of no interest here.
    let mut connection = endpoint.transport().connect(Box::new(|| ())).await.unwrap();
    let keys = LogKeys::from_secret(&rand::random());
    let request = keys.open_frame(&connection.hello, LogPosition::default());
    connection.sender.send_frame(request).await.unwrap();

    let Some(Ok(Incoming::Frame(answer))) = connection.incoming.next().await else {
        panic!("the relay did not answer");
    };
    assert!(matches!(wire::decode_frame(&answer), Ok((Reply::Opened(_), _))));
    connection
}
