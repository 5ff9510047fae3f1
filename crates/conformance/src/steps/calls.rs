//! Steps that call a capability, from a shell or through `braid mcp --shared`.

use cucumber::gherkin::Step;
use cucumber::{given, then, when};
use serde_json::Value;

use super::arguments::{Optional, Timing, as_list, sorted_items};
use crate::checks::pattern::{ExtraKeys, assert_matches};
use crate::mcp::StdioSession;
use crate::outcome::Status;
use crate::system::wait::{pause, with_deadline};
use crate::world::World;

/// How long `braid call` waits for its answer. It is less than the runner's own deadline.
const CALL_WAIT_SECONDS: u32 = 50;
/// How `braid call` ends when there is no answer yet.
const PENDING: Status = Status::Exit(3);

/// Runs `braid call` on the named machine, and defines `${request}` as the id of the call's request.
#[given(regex = r"^([a-z]+) has called (\S+)(?: with (\{.*\}))?(, without waiting|)$")]
#[when(regex = r"^([a-z]+) calls (\S+)(?: with (\{.*\}))?(, without waiting|)$")]
async fn call_capability(
    world: &mut World,
    step: &Step,
    name: String,
    capability: String,
    arguments: Optional<String>,
    without_waiting: Optional<String>,
) {
    world.switch_to(&name).await;
    let capability_id = world.capability_id(&capability);
    let wait_seconds = if without_waiting.is_given() { 0 } else { CALL_WAIT_SECONDS };

    let mut words = world.expand_command_line(&format!("braid call {capability_id} --wait {wait_seconds} --json"));
    if let Some(arguments) = arguments.text() {
        words.push("--args".to_owned());
        words.push(world.expand_json(arguments, step).to_string());
    }
    world.run_words(&words, "").await;

    if let Some(request_id) = world.last.result["request"].as_str() {
        world.remember("request", request_id.to_owned());
    }
    if without_waiting.is_given() {
        world.accept_status(&[Status::Success, PENDING]);
    }
}

/// Checks the status that the last `braid call` printed, and that its exit code agrees with that status. A pattern, if
/// there is one, is for the tool's result.
#[then(regex = r"^the call is (\w+)(?:, with (.+))?$")]
fn call_has_status(world: &mut World, step: &Step, status: String, pattern: Optional<String>) {
    assert_eq!(world.last.result["status"], status);
    let process_status = match status.as_str() {
        "done" => Status::Success,
        "pending" => PENDING,
        _ => Status::Exit(1),
    };
    world.accept_status(&[process_status]);

    if let Some(pattern) = pattern.text() {
        assert_tool_gave(&world.last.result, &world.expand_json(pattern, step));
    }
}

/// Checks the status of the request `${request}`. With `in time`, it first waits until the request is no longer
/// pending.
#[then(regex = r"^(in time |)([a-z]+)'s request is (\w+)(?:, with (.+))?$")]
async fn request_has_status(
    world: &mut World,
    step: &Step,
    timing: Timing,
    name: String,
    status: String,
    pattern: Optional<String>,
) {
    world.switch_to(&name).await;
    let has_ended = |request: &Value| request["status"] != "pending";
    let request = timing.query(world, "braid request show ${request}", has_ended).await;
    assert!(request["status"] == status, "it is {request}");

    if let Some(pattern) = pattern.text() {
        assert_tool_gave(&request, &world.expand_json(pattern, step));
    }
}

/// Checks the `structuredContent` with which the shared tool answered `request`.
fn assert_tool_gave(request: &Value, pattern: &Value) {
    assert_matches(&request["result"]["structuredContent"], pattern, ExtraKeys::Allowed);
}

#[given(regex = r"^the request has reached ([a-z]+)$")]
#[when(regex = r"^the request has reached ([a-z]+)$")]
async fn await_request_arrival(world: &mut World, name: String) {
    world.switch_to(&name).await;
    let id = world.expand("${request}");
    let lists_the_request = |requests: &Value| as_list(requests).iter().any(|request| request["id"] == id);
    world.query_until("braid request list", lists_the_request).await;
}

/// Lists the tools afresh. Their order does not matter.
#[then(regex = r#"^(in time |)the shared tools are "([^"]*)"$"#)]
async fn shared_tools_are(world: &mut World, timing: Timing, names: String) {
    world.assert_no_unexpected_failure();
    let names = world.expand(&names);
    let expected = sorted_items(&names);

    let server = world.server().await;
    with_deadline("those tools", async {
        server.refresh_tools().await;
        while timing == Timing::Eventually && shared_tool_names(server) != expected {
            pause().await;
            server.refresh_tools().await;
        }
    })
    .await;
    assert_eq!(shared_tool_names(server), expected);
}

/// The names of the server's tools, sorted, without those that are braid's own.
fn shared_tool_names(server: &StdioSession) -> Vec<&str> {
    let mut names = server.tool_names();
    names.retain(|name| !name.starts_with("braid_") && *name != "shared_result");
    names.sort_unstable();
    names
}

#[then(regex = r"^no tool's name holds (.+)$")]
async fn no_tool_name_holds(world: &mut World, step: &Step, quoted_texts: String) {
    let texts = world.expand_strings(&quoted_texts, step);
    for name in world.server().await.tool_names() {
        let holds_a_text = texts.iter().any(|text| name.contains(text));
        assert!(!holds_a_text, "it serves {name}");
    }
}

/// Defines a placeholder as the name of the first tool whose description holds the text.
#[then(regex = r#"^I keep the name of the tool that says "([^"]+)" as (\w+)$"#)]
async fn keep_tool_name(world: &mut World, text: String, placeholder: String) {
    let says_the_text = |tool: &&Value| tool["description"].as_str().unwrap_or_default().contains(&text);
    let tool = world.server().await.tools.iter().find(says_the_text).expect("such a tool");
    let name = tool["name"].as_str().unwrap().to_owned();
    world.remember(placeholder, name);
}

#[given("I am listening for changes to the tools")]
async fn subscribe_to_tools(world: &mut World) {
    world.server().await.subscribe_to_tools().await;
}

#[then("I am told that the tools have changed")]
async fn await_tools_changed(world: &mut World) {
    world.assert_no_unexpected_failure();
    world.server().await.await_tools_changed().await;
}
