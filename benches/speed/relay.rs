//! The rows that need a relay, which runs on loopback with its embedded database.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use braid_core::DocId;
use braid_log::{Endpoint, LogPosition, dial, upload};
use futures_util::StreamExt;
use serde_json::json;
use tempfile::TempDir;

use crate::measure::{Job, median, medians, peak_megabytes};
use crate::report::Report;
use crate::server::Server;
use crate::skein::Skein;
use crate::{SMALL_RUNS, words};

pub const TIMED_CALLS: usize = 201;
const LOAD_TIME: Duration = Duration::from_secs(5);
const IDLE_CLIENTS: usize = 1000;
const COALESCING_WINDOW: Duration = Duration::from_millis(25);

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
        let (mut process, mut line) = (command.stdout(Stdio::piped()).spawn().unwrap(), String::new());
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
        Self { process, url: line.trim().trim_start_matches("listening on ").to_owned(), _folder: folder }
    }

    fn megabytes(&self) -> f64 {
        let ps = Command::new("ps").args(["-o", "rss=", "-p", &self.process.id().to_string()]).output().unwrap();
        String::from_utf8_lossy(&ps.stdout).trim().parse::<f64>().unwrap() * 1024.0 / 1e6
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}

/// Writes through the relay by `writer`, against the same on a copy of `local`.
pub fn measure_writes(report: &mut Report, writer: &Skein, local: &Skein) {
    let (size, local, reader) = (local.size, &local.copy(""), writer.replica());
    report.memory("first sync", size, peak_megabytes(reader.braid(&words("sync"))), 300.0);

    let jobs: [Job<'_>; 2] = [
        Box::new(|_| writer.braid(&words("create confirmed --require-sync"))),
        Box::new(|_| local.braid(&words("create local"))),
    ];
    let times = medians(SMALL_RUNS, &jobs);
    report.ratio("create, confirmed", size, times[0], "no relay", times[1], 4.0);

    let [mut writer, mut local] = [writer, local].map(|skein| Server::start(skein.braid(&words("mcp"))));
    let round = |_| (time_confirmed_create(&mut writer), local.call("create", json!({"title": "local"})));
    let (ours, alone) = (0..TIMED_CALLS).map(round).unzip();
    let write = median(ours);
    report.ratio("braid_create, confirmed", size, write, "no relay", median(alone), 4.0);

    let mut reader = Server::start(reader.braid(&words("mcp")));
    reader.call("ready", json!({}));
    reader.ask("resources/subscribe", json!({"uri": "braid://ready"}));
    let notice = |_| {
        // A write may come at any point in the window.
        std::thread::sleep(COALESCING_WINDOW.mul_f64(rand::random()));
        let started = Instant::now();
        time_confirmed_create(&mut writer);
        reader.listen();
        started.elapsed()
    };
    let (heard, allowed) = (median((0..SMALL_RUNS).map(notice).collect()), COALESCING_WINDOW + 2 * write);
    report.ratio("remote notice", size, heard, "the window and two writes", allowed, 1.0);
    _ = [writer, local, reader].map(Server::stop);
}

pub fn time_confirmed_create(server: &mut Server) -> Duration {
    let time = server.call("create", json!({"title": "confirmed"}));
    assert!(server.line.contains(r#""sync":"confirmed""#), "{}", server.line);
    time
}

/// Each writer is a `braid mcp` with a store of its own, and waits for one write before it makes the next.
pub fn measure_load() {
    println!("\n| Writers | Skeins | Confirmed writes a second | Median | p99 |\n|---:|---:|---:|---:|---:|");
    for (writers, skeins) in [(1, 1), (16, 16), (128, 128), (16, 1), (128, 1)] {
        let relay = Relay::start();
        let mut stores: Vec<_> = (0..skeins).map(|_| Skein::empty(&relay.url)).collect();
        stores.extend(Vec::from_iter((skeins..writers).map(|_| stores[0].replica())));
        let mut servers: Vec<_> = stores.iter().map(|skein| Server::start(skein.braid(&words("mcp")))).collect();
        servers.iter_mut().for_each(|server| _ = server.call("ready", json!({})));
        let started = Instant::now();
        let mut times: Vec<_> = std::thread::scope(|scope| {
            let write = |server: &mut Server| {
                Vec::from_iter(std::iter::from_fn(|| {
                    (started.elapsed() < LOAD_TIME).then(|| time_confirmed_create(server))
                }))
            };
            let threads: Vec<_> = servers.iter_mut().map(|server| scope.spawn(move || write(server))).collect();
            threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
        });
        let rate = times.len() as f64 / started.elapsed().as_secs_f64();
        times.sort();
        let [middle, p99] = [50, 99].map(|percent| times[times.len() * percent / 100]);
        println!("| {writers} | {skeins} | {rate:.0} | {middle:.1?} | {p99:.1?} |");
        servers.into_iter().for_each(|server| _ = server.stop());
    }
}

/// Each client has a log of its own open.
pub fn measure_idle_memory() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let relay = Relay::start();
    let (before, endpoint) = (relay.megabytes(), Endpoint { url: relay.url.clone(), token: None });
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut sockets = Vec::new();
        for _ in 0..IDLE_CLIENTS {
            let braid_log::Dialled { mut socket, hello, .. } = dial(&endpoint, || ()).await.unwrap();
            let keys = braid_tracker::sync::log_keys_of(&DocId::from_bytes(rand::random()));
            upload(&mut socket, keys.open_frame(&hello, LogPosition::default())).await.unwrap();
            assert!(socket.next().await.unwrap().unwrap().into_data().starts_with(br#"{"type":"opened""#));
            sockets.push(socket);
        }
        println!(
            "\nThe relay's memory: {before:.0} MB alone, {:.0} MB with {IDLE_CLIENTS} idle clients",
            relay.megabytes()
        );
    });
}
