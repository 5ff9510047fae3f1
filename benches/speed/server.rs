//! Round trips to a running `braid mcp`, and its memory after the largest reads.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::measure::{median, megabytes_in, watched};
use crate::skein::Skein;
use crate::{data, words};

const ROUND_TRIPS: usize = 2001;

pub struct Server {
    process: Child,
    stdout: BufReader<ChildStdout>,
    /// The last message that it sent.
    pub line: String,
}

impl Server {
    pub fn start(mut command: Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut server = Self { stdout: BufReader::new(process.stdout.take().unwrap()), process, line: String::new() };
        let client = json!({"name": "bench", "version": "1"});
        server.ask("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}));
        server
    }

    pub fn ask(&mut self, method: &str, params: Value) -> Duration {
        let id: u32 = rand::random();
        let request = format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        let started = Instant::now();
        self.process.stdin.as_mut().unwrap().write_all(request.as_bytes()).unwrap();
        self.listen();
        let time = started.elapsed();
        assert!(self.line.contains(r#""result":"#) && !self.line.contains(r#""isError":true"#), "{}", self.line);
        time
    }

    pub fn call(&mut self, tool: &str, arguments: Value) -> Duration {
        self.ask("tools/call", json!({"name": format!("braid_{tool}"), "arguments": arguments}))
    }

    pub fn listen(&mut self) {
        self.line.clear();
        self.stdout.read_line(&mut self.line).unwrap();
    }

    /// Returns its stderr, if that was piped.
    pub fn stop(self) -> Vec<u8> {
        self.process.wait_with_output().unwrap().stderr
    }
}

pub struct Served {
    pub ping: Duration,
    pub show: Duration,
    pub megabytes: f64,
}

pub fn exercise(skein: &Skein) -> Served {
    let mut server = Server::start(watched(&skein.braid(&words("mcp"))));
    let round = |run| (server.ask("ping", json!({})), server.call("show", json!({"id": skein.ready_id(run)})));
    let (pings, shows) = (0..ROUND_TRIPS).map(round).unzip();

    server.ask("tools/list", json!({}));
    for uri in ["braid://skein", "braid://ready"] {
        server.ask("resources/read", json!({"uri": uri}));
    }
    for (tool, arguments) in [
        ("ready", json!({})),
        ("blocked", json!({})),
        ("list", json!({"all": true, "detail": "full"})),
        ("search", json!({"text": data::NEEDLE})),
        ("dep_cycles", json!({})),
        ("export", json!({"limit": 100_000})),
        ("create", json!({"title": "over MCP"})),
    ] {
        server.call(tool, arguments);
    }
    Served { ping: median(pings), show: median(shows), megabytes: megabytes_in(&server.stop()) }
}
