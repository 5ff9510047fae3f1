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
/// The answers to this many appends fit in a socket's buffer.
const APPENDS_AT_ONCE: usize = 100;
const IDLE_CLIENTS: usize = 1000;

/// A running `braid relay`, which is killed when this is dropped.
pub struct Relay {
    process: Child,
    pub url: String,
    _folder: TempDir,
}

impl Relay {
    pub fn start() -> Self {
        Self::start_in(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    /// Starts a relay whose appends do not wait for a disk, where the system has a folder in memory.
    pub fn start_in_memory() -> Self {
        Self::start_in(TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap())
    }

    fn start_in(folder: TempDir) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_braid"));
        command.args(["relay", "--listen", "127.0.0.1:0", "--database"]).arg(folder.path().join("relay.db"));
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();

        let mut first_line = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut first_line).unwrap();
        let url = first_line.trim().trim_start_matches("listening on ").to_owned();
        Self { process, url, _folder: folder }
    }

    /// Sends `append` frames to a log, and waits until the relay has stored all their entries.
    pub fn append_all(&self, keys: &LogKeys, frames: impl Iterator<Item = Vec<u8>>) {
        let mut frames = frames.peekable();
        Runtime::new().unwrap().block_on(async {
            let mut connection = self.open_log(keys).await;
            while frames.peek().is_some() {
                let mut unanswered = 0;
                for frame in frames.by_ref().take(APPENDS_AT_ONCE) {
                    connection.sender.send_frame(frame).await.unwrap();
                    unanswered += 1;
                }
                while unanswered > 0 {
                    match next_reply(&mut connection).await {
                        Reply::Appended { .. } => unanswered -= 1,
                        reply => assert!(matches!(reply, Reply::Entry { .. })),
                    }
                }
            }
        });
    }

    /// Connects, and opens a log from its start.
    async fn open_log(&self, keys: &LogKeys) -> Connection {
        let endpoint = Endpoint::Relay { url: self.url.clone(), token: None };
        // The callback is for noticing activity on the connection, which is of no interest here.
        let mut connection = endpoint.transport().connect(Box::new(|| ())).await.unwrap();
        let request = keys.open_frame(&connection.hello, LogPosition::default());
        connection.sender.send_frame(request).await.unwrap();

        assert!(matches!(next_reply(&mut connection).await, Reply::Opened(_)));
        connection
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
    subscriber.wait_until_caught_up();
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

/// Prints the relay's memory with no clients, and with many that each have a log of their own open.
pub fn measure_idle_memory() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let relay = Relay::start();
    let alone = relay.resident_megabytes();

    let runtime = Runtime::new().unwrap();
    let mut connections = Vec::new();
    for _ in 0..IDLE_CLIENTS {
        connections.push(runtime.block_on(relay.open_log(&LogKeys::from_secret(&rand::random()))));
    }

    let with_clients = relay.resident_megabytes();
    println!("\nThe relay's memory: {alone:.0} MB alone, {with_clients:.0} MB with {IDLE_CLIENTS} idle clients");
}

async fn next_reply(connection: &mut Connection) -> Reply {
    loop {
        if let Incoming::Frame(frame) = connection.incoming.next().await.unwrap().unwrap() {
            let (reply, _body) = wire::decode_frame(&frame).unwrap();
            return reply;
        }
    }
}
