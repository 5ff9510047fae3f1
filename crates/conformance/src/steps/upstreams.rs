//! Steps that start, change and question upstreams. "The upstream" is the newest one.

use std::sync::MutexGuard;

use cucumber::gherkin::Step;
use cucumber::{given, then, when};
use serde_json::Value;

use super::arguments::{Count, Optional, Timing};
use crate::checks::pattern::{ExtraKeys, assert_matches};
use crate::mcp::messages::MODERN_REVISION;
use crate::system::wait::wait_until;
use crate::text::list_items;
use crate::upstream::{AuthorizationServer, Transport, Upstream, UpstreamState, tool_definition};
use crate::world::World;

/// Locks the state of the newest upstream.
pub fn upstream_state(world: &World) -> MutexGuard<'_, UpstreamState> {
    world.assert_no_unexpected_failure();
    world.upstream().state()
}

#[given(regex = r#"^an? (stdio|HTTP|OAuth) upstream with the tools? "([^"]+)"(?:, speaking (\S+))?$"#)]
async fn add_upstream(world: &mut World, kind: String, tool_names: String, revision: String) {
    let tool_names = world.expand(&tool_names);
    let mut state = UpstreamState {
        is_modern: revision == MODERN_REVISION,
        tools: list_items(&tool_names).into_iter().map(tool_definition).collect(),
        ..UpstreamState::default()
    };
    if kind == "OAuth" {
        state.authorization = Some(AuthorizationServer::default());
    }

    let transport = if kind == "stdio" { Transport::Stdio } else { Transport::Http };
    world.upstreams.push(Upstream::start(transport, state).await);
    // `${cap:server}` is the capability of an earlier upstream. Forgetting it makes the step `has shared` set up the
    // new one.
    world.remembered.remove("cap:server");
}

/// Sets keys of a tool's definition, and sends no notice of it. The tool is added if it is new.
#[given(regex = r"(?s)^the upstream's (.+?) tool now has([ :].*)$")]
#[when(regex = r"(?s)^the upstream's (.+?) tool now has([ :].*)$")]
fn change_tool(world: &mut World, step: &Step, name: String, changes: String) {
    let name = world.expand(&name);
    let Value::Object(changes) = world.expand_json(&changes, step) else {
        panic!("the keys are an object");
    };

    let tools = &mut upstream_state(world).tools;
    if !tools.iter().any(|tool| tool["name"] == name) {
        tools.push(tool_definition(&name));
    }
    let tool = tools.iter_mut().find(|tool| tool["name"] == name).unwrap();
    tool.as_object_mut().unwrap().extend(changes);
}

#[given(regex = r"^the upstream's (\S+) tool is gone$")]
#[when(regex = r"^the upstream's (\S+) tool is gone$")]
fn remove_tool(world: &mut World, name: String) {
    upstream_state(world).tools.retain(|tool| tool["name"] != name);
}

/// Lets the upstream's `hang` tool answer the calls that it is holding, and any later ones.
#[when("the upstream stops hanging")]
fn stop_hanging(world: &mut World) {
    upstream_state(world).has_stopped_hanging = true;
}

#[given(regex = r"^the upstream is running a call$")]
#[when(regex = r"^the upstream is running a call$")]
async fn await_first_call(world: &mut World) {
    wait_until("a call", || !upstream_state(world).calls.is_empty()).await;
}

#[then(regex = r"^(in time |)the upstream has had (no|\d+) calls?$")]
async fn upstream_has_had_calls(world: &mut World, timing: Timing, expected: Count) {
    if timing == Timing::Eventually {
        wait_until("the calls", || upstream_state(world).calls.len() >= expected.number).await;
    }
    let calls = upstream_state(world).calls.clone();
    assert!(calls.len() == expected.number, "it has had {}", Value::from(calls));
}

/// The pattern is for an array of the arguments of each call, in order.
#[then(regex = r"^the upstream's calls are (.+)$")]
fn upstream_calls_are(world: &mut World, step: &Step, pattern: String) {
    let arguments: Value = upstream_state(world).calls.iter().map(|call| call["arguments"].clone()).collect();
    assert_matches(&arguments, &world.expand_json(&pattern, step), ExtraKeys::Forbidden);
}

#[then(regex = r#"^the upstream has not been sent (?:anything|"([^"]+)")$"#)]
fn upstream_has_not_been_sent(world: &mut World, fragment: Optional<String>) {
    let received = upstream_state(world).received.clone();
    let was_sent = match fragment.text() {
        Some(fragment) => received.contains(fragment),
        None => !received.is_empty(),
    };
    assert!(!was_sent, "it was sent {received}");
}

#[then("in time the upstream has no process")]
async fn await_no_process(world: &mut World) {
    let have_all_ended = || upstream_state(world).connections.iter().all(|connection| !connection.is_running);
    wait_until("its processes to end", have_all_ended).await;
}
