//! Steps for work that overlaps: races, and a command or call that goes on while other steps are taken.

use std::collections::BTreeMap;

use cucumber::{gherkin::Step, given, then, when};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::{
    link::Fault,
    machine,
    outcome::Outcome,
    placeholders::names,
    world::{Held, World},
};

#[when(regex = r"^(?:I run|([a-z, ]+) (?:runs|each run)) `([^`]+)` (\d+) times at once$")]
async fn race(world: &mut World, who: String, line: String, times: usize) {
    world.outcome();
    let (words, mut places) = (world.words(&line), Vec::new());
    for name in names(&who) {
        world.visit(&name).await;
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

#[given(regex = r"^I have launched `([^`]+)`$")]
pub fn launch(world: &mut World, line: String) {
    world.outcome();
    let words = world.words(&line);
    let child = world.machine().command(&words).spawn().expect("the program should start");
    world.held = Some(Held { machine: world.current, words, child });
}

#[then("the launched command is still running")]
fn still_running(world: &mut World) {
    assert_eq!(world.held.as_mut().expect("a launched command").child.try_wait().unwrap(), None);
}

#[when("the launched command ends")]
#[when("the held command goes on")]
pub async fn release(world: &mut World) {
    world.outcome();
    let Held { machine, words, child } = world.held.take().expect("a launched command");
    world.current = machine;
    if world.machine().name.is_some() && matches!(world.link().state().fault, Fault::Hold(_)) {
        world.link().state().fault = Fault::None;
    }
    world.conclude_process(&words, machine::finish(child, "").await);
}

#[given(regex = r"^I have begun (\w+) with (.+)$")]
async fn begin_call(world: &mut World, step: &Step, tool: String, arguments: String) {
    world.outcome();
    let params = json!({"name": tool, "arguments": world.json(&arguments, step)});
    let id = world.server().await.ask("tools/call", params).await;
    world.remembered.extend([("begun call".into(), id.to_string()), ("begun tool".into(), tool)]);
}

fn begun_call(world: &World) -> u64 {
    world.outcome();
    world.remembered["begun call"].parse().unwrap()
}

#[when("the begun call is answered")]
async fn call_is_answered(world: &mut World) {
    let id = begun_call(world);
    let reply = world.server().await.receive("the begun call's reply", |message| message["id"] == id).await;
    let tools = world.server().await.tools.clone();
    world.conclude_call(&tools, &world.text("${begun tool}"), reply);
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
