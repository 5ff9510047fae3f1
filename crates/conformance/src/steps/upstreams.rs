//! Steps that start, connect, change and question upstreams. They mean the newest one.

use std::{process::Stdio, sync::MutexGuard};

use cucumber::{gherkin::Step, given, then, when};
use serde_json::Value;

use crate::{
    machine::{in_time, pause},
    mcp::MODERN,
    pattern::{Keys, assert_matches},
    placeholders::items,
    upstream::{State, Upstream, definition, oauth::Authority},
    world::World,
};

pub fn upstream(world: &World) -> MutexGuard<'_, State> {
    world.outcome();
    world.upstreams.last().expect("an upstream").state()
}

pub async fn await_upstream(world: &World, awaited: &str, holds: impl Fn(&State) -> bool) {
    in_time(awaited, async {
        while !holds(&upstream(world)) {
            pause().await;
        }
    })
    .await;
}

#[given(regex = r#"^an? (stdio|HTTP|OAuth) upstream with the tools? "([^"]+)"(?:, speaking (\S+))?$"#)]
async fn an_upstream(world: &mut World, kind: String, tools: String, revision: String) {
    let state = State {
        is_modern: revision == MODERN,
        tools: items(&world.text(&tools)).into_iter().map(definition).collect(),
        authority: (kind == "OAuth").then(Authority::default),
        ..State::default()
    };
    world.upstreams.push(Upstream::start(kind != "stdio", state).await);
    world.remembered.remove("cap:server");
}

/// Makes the capability `server`, signs in if need be, discovers, and pins the first tool. It gives no consent.
#[given(regex = r"^([a-z]+) has set up the upstream(?: as `([^`]+)`)?$")]
async fn has_set_up(world: &mut World, name: String, how: String) {
    world.visit(&name).await;
    world.succeed(&format!("braid capability add server {}", if how.is_empty() { "${upstream}" } else { &how })).await;
    if how.contains("--secret API_KEY") {
        let words = world.words("braid mcp secret ${cap:server} API_KEY");
        world.run(&words, &world.text("${secret}\n"), Stdio::piped()).await;
    }
    if upstream(world).authority.is_some() {
        super::logins::signs_in(world, name, String::new(), String::new()).await;
    }
    world.succeed("braid mcp discover ${cap:server}").await;
    let first = upstream(world).tools[0]["name"].as_str().unwrap().to_owned();
    world.succeed(&format!("braid mcp pin ${{cap:server}} {first}")).await;
}

/// Sets the upstream up if that is still to do, and consents to a remote one.
#[given(regex = r"^([a-z]+) has shared `([^`]+)`$")]
async fn has_shared(world: &mut World, name: String, arguments: String) {
    world.visit(&name).await;
    if !world.remembered.contains_key("cap:server") {
        has_set_up(world, name, String::new()).await;
    }
    if world.upstreams.last().unwrap().is_remote {
        world.succeed("braid mcp allow-remote ${cap:server}").await;
    }
    world.succeed(&format!("braid share tools ${{cap:server}} {arguments} --json")).await;
}

/// Sets keys of a tool's definition, and tells nobody. The tool is added if it is new.
#[given(regex = r"(?s)^the upstream's (.+?) tool now has([ :].*)$")]
#[when(regex = r"(?s)^the upstream's (.+?) tool now has([ :].*)$")]
fn tool_changes(world: &mut World, step: &Step, name: String, keys: String) {
    let Value::Object(keys) = world.json(&keys, step) else { panic!("the keys are an object") };
    let name = world.text(&name);
    let tools = &mut upstream(world).tools;
    if !tools.iter().any(|tool| tool["name"] == name) {
        tools.push(definition(&name));
    }
    tools.iter_mut().find(|tool| tool["name"] == name).unwrap().as_object_mut().unwrap().extend(keys);
}

#[given(regex = r"^the upstream's (\S+) tool is gone$")]
#[when(regex = r"^the upstream's (\S+) tool is gone$")]
fn tool_is_gone(world: &mut World, name: String) {
    upstream(world).tools.retain(|tool| tool["name"] != name);
}

#[when("the upstream stops hanging")]
fn stops_hanging(world: &mut World) {
    upstream(world).released = true;
}

#[given(regex = r"^the upstream is running a call$")]
#[when(regex = r"^the upstream is running a call$")]
async fn is_running_a_call(world: &mut World) {
    await_upstream(world, "a call", |state| !state.calls.is_empty()).await;
}

#[then(regex = r"^(in time |)the upstream has had (no|\d+) calls?$")]
async fn has_had(world: &mut World, wait: String, count: String) {
    let count = count.parse().unwrap_or(0);
    await_upstream(world, "the calls", |state| wait.is_empty() || state.calls.len() >= count).await;
    let calls = upstream(world).calls.clone();
    assert!(calls.len() == count, "it has had {}", Value::from(calls));
}

#[then(regex = r"^the upstream's calls are (.+)$")]
fn calls_are(world: &mut World, step: &Step, pattern: String) {
    let calls = upstream(world).calls.iter().map(|call| call["arguments"].clone()).collect();
    assert_matches(&calls, &world.json(&pattern, step), Keys::Exactly);
}

#[then(regex = r#"^the upstream has not been sent (?:anything|"([^"]+)")$"#)]
fn has_not_been_sent(world: &mut World, text: String) {
    let received = upstream(world).received.clone();
    assert!(received.is_empty() || !received.contains(&text), "it was sent {received}");
}

#[then("in time the upstream has no process")]
async fn has_no_process(world: &mut World) {
    await_upstream(world, "its processes to end", |state| !state.connections.iter().any(|c| c.is_running)).await;
}
