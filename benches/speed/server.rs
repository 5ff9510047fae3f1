//! Round trips to a running `braid mcp`, and its memory after the largest reads.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::data::SEARCH_WORD;
use crate::measure::{median, peak_megabytes_in, with_peak_memory};
use crate::report::Report;
use crate::skein::{Skein, words};

const ROUND_TRIPS: usize = 2001;
/// `braid_show` may take this many times as long as a ping.
const MAX_SHOW_RATIO: f64 = 5.0;
const MAX_MEGABYTES: f64 = 40.0;

/// Compares `braid_show` with a ping on each skein, and reports the server's peak memory.
pub fn measure(report: &mut Report, skeins: &[Skein]) {
    for skein in skeins {
        let mut server = Server::start(with_peak_memory(&skein.braid(&words("mcp"))));

        let mut ping_times = Vec::new();
        let mut show_times = Vec::new();
        for run in 0..ROUND_TRIPS {
            ping_times.push(server.request("ping", json!({})));
            show_times.push(server.call("show", json!({"id": skein.ready_id(run)})));
        }
        report.ratio("braid_show", skein.size, median(show_times), "ping", median(ping_times), MAX_SHOW_RATIO);

        make_the_largest_requests(&mut server);
        let stderr = server.stop();
        report.memory("braid mcp", skein.size, peak_megabytes_in(&stderr), MAX_MEGABYTES);
    }
}

/// Makes each request that could take much memory, and one write.
fn make_the_largest_requests(server: &mut Server) {
    server.request("tools/list", json!({}));
    server.request("resources/read", json!({"uri": "braid://skein"}));
    server.request("resources/read", json!({"uri": "braid://ready"}));
    server.call("ready", json!({}));
    server.call("blocked", json!({}));
    server.call("list", json!({"all": true, "detail": "full"}));
    server.call("search", json!({"text": SEARCH_WORD}));
    server.call("dep_cycles", json!({}));
    server.call("export", json!({"limit": 100_000}));
    server.call("create", json!({"title": "over MCP"}));
}

/// A running `braid mcp`, whose requests are timed.
pub struct Server {
    process: Child,
    stdout: BufReader<ChildStdout>,
    /// The last message that it sent.
    pub last_message: String,
}

impl Server {
    /// Runs a command that starts `braid mcp`, and initialises the connection.
    pub fn start(mut command: Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let stdout = BufReader::new(process.stdout.take().unwrap());
        let mut server = Self { process, stdout, last_message: String::new() };

        let client = json!({"name": "bench", "version": "1"});
        server
            .request("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}));
        server
    }

    /// Sends a request that must succeed, and returns the time until its reply was read.
    pub fn request(&mut self, method: &str, params: Value) -> Duration {
        let id: u32 = rand::random();
        let request = format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));

        let started = Instant::now();
        self.process.stdin.as_mut().unwrap().write_all(request.as_bytes()).unwrap();
        self.read_message();
        let time = started.elapsed();

        assert!(self.last_message.contains(r#""result":"#), "{}", self.last_message);
        assert!(!self.last_message.contains(r#""isError":true"#), "{}", self.last_message);
        time
    }

    /// Calls the tool `braid_TOOL`, which must succeed, and returns the time until its reply was read.
    pub fn call(&mut self, tool: &str, arguments: Value) -> Duration {
        self.request("tools/call", json!({"name": format!("braid_{tool}"), "arguments": arguments}))
    }

    /// Makes a first call, which waits until the server has caught up with the log.
    pub fn wait_until_caught_up(&mut self) {
        self.call("ready", json!({}));
    }

    /// Waits for the server's next message, and keeps it.
    pub fn read_message(&mut self) {
        self.last_message.clear();
        self.stdout.read_line(&mut self.last_message).unwrap();
    }

    /// Closes the server's stdin, and waits for it to end. Returns its stderr, if that was piped.
    pub fn stop(self) -> Vec<u8> {
        self.process.wait_with_output().unwrap().stderr
    }
}
