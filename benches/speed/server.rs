//! Round trips to a running `braid mcp`, and its memory after the largest reads.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::measure::{median, megabytes_in, watched};
use crate::skein::Skein;
use crate::{data, words};

const ROUND_TRIPS: usize = 2001;

pub struct Served {
    pub ping: Duration,
    pub show: Duration,
    pub megabytes: f64,
}

pub fn exercise(skein: &Skein) -> Served {
    let mut server = watched(&skein.braid(&words("mcp"))).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut stdin, mut stdout) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
    let mut id = 0;
    let mut ask = move |method: &str, params: Value| {
        id += 1;
        let request = format!("{}\n", json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        let (mut reply, started) = (String::new(), Instant::now());
        stdin.write_all(request.as_bytes()).unwrap();
        stdout.read_line(&mut reply).unwrap();
        let time = started.elapsed();
        assert!(reply.contains(r#""result":"#) && !reply.contains(r#""isError":true"#), "{reply}");
        time
    };
    let call = |tool: &str, arguments: Value| json!({"name": format!("braid_{tool}"), "arguments": arguments});

    let client = json!({"name": "bench", "version": "1"});
    ask("initialize", json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}));
    let round = |run| (ask("ping", json!({})), ask("tools/call", call("show", json!({"id": skein.ready_id(run)}))));
    let (pings, shows) = (0..ROUND_TRIPS).map(round).unzip();

    ask("tools/list", json!({}));
    for uri in ["braid://skein", "braid://ready"] {
        ask("resources/read", json!({"uri": uri}));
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
        ask("tools/call", call(tool, arguments));
    }
    drop(ask);
    let megabytes = megabytes_in(&server.wait_with_output().unwrap().stderr);
    Served { ping: median(pings), show: median(shows), megabytes }
}
