//! Steps for agents that work side by side: races, work in the background, and large plans.

use std::{collections::BTreeMap, fs};

use cucumber::{gherkin::Step, given, then, when};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::{
    bare_client::BareClient,
    invariants::exported_records,
    machine::{self, in_time, pause},
    outcome::{Outcome, Status},
    pattern::matches,
    placeholders::items,
    world::{Held, World},
};

#[when(regex = r"^(?:I|([a-z, ]+) each) run `([^`]+)` (\d+) times at once$")]
async fn race(world: &mut World, names: String, line: String, times: usize) {
    world.outcome();
    let (words, mut places) = (world.words(&line), Vec::new());
    for name in items(&names.replace(" and ", ",")) {
        world.visit(name).await;
        places.push(world.current);
    }
    if places.is_empty() {
        places.push(world.current);
    }
    let start = |&place: &usize| world.machines[place].command(&words).spawn().expect("the program should start");
    let runs: Vec<_> = places.repeat(times).iter().map(start).map(|child| machine::finish(child, "")).collect();

    let (mut exits, mut printed, mut diagnostics) = (BTreeMap::new(), Vec::new(), String::new());
    for output in join_all(runs).await {
        *exits.entry(output.status.code().expect("an exit code")).or_insert(0) += 1;
        world.conclude_process(&words, output);
        printed.extend(world.last.output.lines().map(String::from));
        diagnostics += &world.last.diagnostics;
    }
    printed.sort();
    world.conclude(Outcome { result: json!({"exits": exits, "printed": printed}), diagnostics, ..Outcome::default() });
}

#[then("it is refused or misused")]
async fn refused_or_misused(world: &mut World) {
    world.expect_failure(&[Status::Exit(1), Status::Exit(2)]);
    world.assert_unchanged().await;
}

#[then(regex = r"^in time `([^`]+)` gives (.+)$")]
async fn in_time_gives(world: &mut World, step: &Step, line: String, pattern: String) {
    world.outcome();
    let pattern = world.json(&pattern, step);
    in_time("that result", async {
        world.run_line(&line).await;
        while !matches(&world.outcome().result, &pattern) {
            pause().await;
            world.run_line(&line).await;
        }
    })
    .await;
}

#[given(regex = r"^I have launched `([^`]+)`$")]
fn launch(world: &mut World, line: String) {
    world.outcome();
    let words = world.words(&line);
    let child = world.machine().command(&words).spawn().expect("the program should start");
    world.held = Some(Held { name: world.machine().name.clone().unwrap_or_default(), words, child });
}

#[then("the launched command is still running")]
fn still_running(world: &mut World) {
    assert_eq!(world.held.as_mut().expect("a launched command").child.try_wait().unwrap(), None);
}

#[when("the launched command ends")]
async fn launched_ends(world: &mut World) {
    world.outcome();
    let Held { words, child, .. } = world.held.take().expect("a launched command");
    world.conclude_process(&words, machine::finish(child, "").await);
}

#[given(regex = r"^I have begun (\w+) with (.+)$")]
async fn begin_call(world: &mut World, step: &Step, tool: String, arguments: String) {
    world.outcome();
    let params = json!({"name": tool, "arguments": world.json(&arguments, step)});
    let id = world.server().await.ask("tools/call", params).await;
    world.remembered.insert("begun call".into(), id.to_string());
}

fn begun_call(world: &World) -> u64 {
    world.outcome();
    world.remembered["begun call"].parse().unwrap()
}

#[when("the begun call is answered")]
async fn call_is_answered(world: &mut World) {
    let id = begun_call(world);
    let reply = world.server().await.receive("the begun call's reply", |message| message["id"] == id).await;
    world.conclude(Outcome::of_call(reply));
}

#[when("the begun call is cancelled")]
async fn call_is_cancelled(world: &mut World) {
    let notice =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": begun_call(world)}});
    world.server().await.send(&notice.to_string()).await;
}

/// Looks at all that the server sends before its reply to a later request.
#[then("the begun call has no result")]
async fn call_has_no_result(world: &mut World) {
    let id = begun_call(world);
    let server = world.server().await;
    let later = server.ask("resources/list", json!({})).await;
    let has_result = |message: &Value| message["id"] == id && message["result"].get("structuredContent").is_some();
    let first = server.receive("a reply", |message| has_result(message) || message["id"] == later).await;
    assert!(first["id"] == later, "it has: {first}");
}

/// Each strand is blocked by the next few, so that every target is a key that has yet to come.
#[given(regex = r#"^a plan of (\d+) strands and (\d+) edges in "([^"]+)"(?:, the last of them to "([^"]+)")?$"#)]
fn a_plan(world: &mut World, strands: usize, edges: usize, file: String, last_target: String) {
    let pairs = (1..strands).flat_map(|gap| (gap..strands).map(move |to| (to - gap, format!("k{to}"))));
    let mut pairs: Vec<_> = pairs.take(edges).collect();
    if !last_target.is_empty() {
        pairs[edges - 1].1 = last_target;
    }
    let item = |n| {
        let targets: Vec<_> = pairs.iter().filter(|(from, _)| *from == n).map(|(_, to)| to).collect();
        json!({"key": format!("k{n}"), "title": format!("Step {n}"), "blocked_by": targets})
    };
    let plan = json!({"strands": Vec::from_iter((0..strands).map(item))});
    fs::write(world.machine().path(&file), plan.to_string()).unwrap();
}

#[then(regex = r"^the skein has (\d+) strands and (\d+) edges$")]
async fn skein_size(world: &mut World, strands: usize, edges: usize) {
    world.outcome();
    let records = exported_records(&world.export().await);
    let found = records.iter().filter_map(|record| record["dependencies"].as_object()).flatten().count();
    assert_eq!((records.len(), found), (strands, edges));
}

async fn log_length(world: &World) -> u64 {
    world.outcome();
    let mut client = BareClient::connect(&world.relays[0], &world.secrets.0[0]).await;
    client.open(&client.access_key()).await["head"].as_u64().expect("the log's head")
}

#[given("I have measured the log")]
async fn measure_log(world: &mut World) {
    let length = log_length(world).await;
    world.remembered.insert("log length".into(), length.to_string());
}

#[then(regex = r"^the log is longer by (\d+)$")]
async fn log_is_longer(world: &mut World, entries: u64) {
    assert_eq!(log_length(world).await - world.remembered["log length"].parse::<u64>().unwrap(), entries);
}
