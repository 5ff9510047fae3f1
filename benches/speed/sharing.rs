//! A shared call in `auto` mode, from a running `braid mcp --shared`, through a loopback relay and another node.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::measure::median;
use crate::relay::{Relay, TIMED_CALLS, time_confirmed_create};
use crate::report::Report;
use crate::server::Server;
use crate::skein::Skein;
use crate::words;

fn output(skein: &Skein, args: &[String]) -> String {
    let output = skein.braid(args).stdout(Stdio::piped()).stderr(Stdio::piped()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

pub fn call(report: &mut Report) {
    let relay = Relay::start();
    let [owner, caller] = [(); 2].map(|()| Skein::empty(&relay.url));
    let run = |skein, line: &str| output(skein, &words(line));
    run(&owner, &format!("node init --name owner --relay {}", relay.url));
    run(&caller, &format!("node init --name caller --relay {}", relay.url));
    run(&owner, &format!("contact add caller {}", run(&caller, "node card")));
    run(&caller, &format!("contact add owner {}", run(&owner, "node card")));
    let id = output(
        &owner,
        &[words("capability add own --"), vec![env!("CARGO_BIN_EXE_braid").into(), "mcp".into()]].concat(),
    );
    for line in [
        "mcp discover ID",
        "mcp pin ID braid_dep_cycles",
        "share tools ID braid_dep_cycles --access contacts --mode auto --limit 9999/day",
    ] {
        run(&owner, &line.replace("ID", &id));
    }
    let mut node = owner.braid(&words("node run")).stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(node.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();

    let (mut shared, mut direct) =
        (Server::start(caller.braid(&words("mcp --shared"))), Server::start(owner.braid(&words("mcp"))));
    let mut times = [(); 3].map(|()| Vec::new());
    for _ in 0..TIMED_CALLS {
        times[0].push(shared.ask("tools/call", json!({"name": "owner__braid_dep_cycles"})));
        assert!(shared.line.contains(r#""cycles":[]"#), "{}", shared.line);
        times[1].push(direct.call("dep_cycles", json!({})));
        times[2].push(time_confirmed_create(&mut direct));
    }
    let [call, tool, write] = times.map(median);
    report.ratio("a shared call, less the tool's time", owner.size, call - tool, "braid_create, confirmed", write, 8.0);
    _ = [shared, direct].map(Server::stop);
    node.kill().and_then(|()| node.wait()).unwrap();
}
