//! Steps for work that overlaps: races, and a command or a call that goes on while other steps are taken.
//!
//! An *action* is a command or a request that the scenario's user makes. The world keeps the outcome of the last one
//! for later steps to judge.

use std::collections::BTreeMap;
use std::process::Output;

use cucumber::gherkin::Step;
use cucumber::{given, then, when};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::mcp::messages::call_params;
use crate::outcome::Outcome;
use crate::sync::LinkFault;
use crate::system::process;
use crate::text::machine_names;
use crate::world::{BackgroundCall, BackgroundCommand, World};

/// Each machine that is named, or else the current one, runs the command `times` times.
/// All the runs start before any is awaited.
#[when(regex = r"^(?:I run|([a-z, ]+) (?:runs|each run)) `([^`]+)` (\d+) times at once$")]
async fn race(world: &mut World, racers: String, line: String, times: usize) {
    world.assert_no_unexpected_failure();
    let words = world.expand_command_line(&line);

    let mut machine_indexes = Vec::new();
    for name in machine_names(&racers) {
        world.switch_to(&name).await;
        machine_indexes.push(world.current_machine);
    }
    if machine_indexes.is_empty() {
        machine_indexes.push(world.current_machine);
    }

    let mut runs = Vec::new();
    for index in machine_indexes.repeat(times) {
        let child = process::start(&mut world.machines[index].command(&words));
        runs.push(process::finish(child));
    }
    let outputs = join_all(runs).await;
    record_race(world, &words, outputs);
}

/// Gives each run's output the checks that every command gets. It then records the whole race as one action, whose
/// result is `{exits: {CODE: count}, printed: [line]}`.
fn record_race(world: &mut World, words: &[String], outputs: Vec<Output>) {
    let mut count_by_exit_code = BTreeMap::new();
    let mut printed_lines = Vec::new();
    let mut diagnostics = String::new();
    for output in outputs {
        let exit_code = output.status.code().expect("an exit code");
        *count_by_exit_code.entry(exit_code).or_insert(0) += 1;

        world.record_process(words, output);
        printed_lines.extend(world.last.output.lines().map(String::from));
        diagnostics += &world.last.diagnostics;
    }
    printed_lines.sort();

    let result = json!({"exits": count_by_exit_code, "printed": printed_lines});
    world.record(Outcome { result, diagnostics, ..Outcome::default() });
}

/// Starts a command on the current machine, and leaves it running.
#[given(regex = r"^I have launched `([^`]+)`$")]
pub fn launch_command(world: &mut World, line: String) {
    world.assert_no_unexpected_failure();
    let words = world.expand_command_line(&line);
    let process = world.start_process(&words);
    world.background_command = Some(BackgroundCommand { machine: world.current_machine, words, process });
}

#[then("the launched command is still running")]
fn command_is_still_running(world: &mut World) {
    let command = world.background_command.as_mut().expect("a launched command");
    let exit_status = command.process.try_wait().unwrap();
    assert_eq!(exit_status, None);
}

/// Waits for the launched command to end, and records its outcome as the last action. If the proxy between its machine
/// and the relay (the *link*) is holding back a reply, that reply is released first.
#[when("the launched command ends")]
#[when("the held command goes on")]
pub async fn finish_launched_command(world: &mut World) {
    world.assert_no_unexpected_failure();
    let command = world.background_command.take().expect("a launched command");
    world.current_machine = command.machine;

    let has_link = world.machine().name.is_some();
    if has_link && matches!(world.link().state().fault, LinkFault::HoldReply(_)) {
        world.link().set_fault(LinkFault::None);
    }

    let output = process::finish(command.process).await;
    world.record_process(&command.words, output);
}

#[given(regex = r"^I have begun (\w+) with (.+)$")]
async fn begin_call(world: &mut World, step: &Step, tool: String, arguments: String) {
    world.assert_no_unexpected_failure();
    let params = call_params(&tool, world.expand_json(&arguments, step));
    let request_id = world.server().await.send_request("tools/call", params).await;
    world.background_call = Some(BackgroundCall { request_id, tool });
}

/// The tool call that the step `I have begun` sent without waiting for its reply.
fn begun_call(world: &World) -> BackgroundCall {
    world.assert_no_unexpected_failure();
    world.background_call.clone().expect("a begun call")
}

#[when("the begun call is answered")]
async fn await_begun_call(world: &mut World) {
    let call = begun_call(world);
    let server = world.server().await;
    let reply = server.receive("the begun call's reply", |message| message["id"] == call.request_id).await;
    let definitions = server.tools.clone();
    world.record_tool_call(&call.tool, reply, &definitions);
}

#[when("the begun call is cancelled")]
async fn cancel_begun_call(world: &mut World) {
    let call = begun_call(world);
    world.server().await.cancel(call.request_id).await;
}

/// Checks that the begun call has not been answered with a result. No wait can prove that a result will never come. So
/// this sends another request, and checks that no result arrives before that request's reply.
#[then("the begun call has no result")]
async fn begun_call_has_no_result(world: &mut World) {
    let call = begun_call(world);
    let server = world.server().await;
    let later_id = server.send_request("resources/list", json!({})).await;

    let is_result_of_call =
        |message: &Value| message["id"] == call.request_id && message["result"].get("structuredContent").is_some();
    let first = server.receive("a reply", |message| is_result_of_call(message) || message["id"] == later_id).await;
    assert!(first["id"] == later_id, "it has: {first}");
}
