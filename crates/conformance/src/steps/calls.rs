//! Steps that call a capability, from a shell or through `braid mcp --shared`.

use cucumber::{gherkin::Step, given, then, when};
use serde_json::{Value, json};

use crate::{
    machine::{in_time, pause},
    outcome::Status,
    pattern::{Keys, assert_matches},
    placeholders::items,
    world::World,
};

/// Keeps the request's id as `${request}`.
#[given(regex = r"^([a-z]+) has called (\S+)(?: with (\{.*\}))?(, without waiting|)$")]
#[when(regex = r"^([a-z]+) calls (\S+)(?: with (\{.*\}))?(, without waiting|)$")]
async fn calls(world: &mut World, step: &Step, name: String, capability: String, arguments: String, hurry: String) {
    world.visit(&name).await;
    let (capability, wait) = (world.capability(&capability), if hurry.is_empty() { 50 } else { 0 });
    let mut words = world.words(&format!("braid call {capability} --wait {wait} --json"));
    if !arguments.is_empty() {
        words.extend(["--args".into(), world.json(&arguments, step).to_string()]);
    }
    world.run(&words, "", std::process::Stdio::piped()).await;
    if let Some(id) = world.last.result["request"].as_str() {
        world.remembered.insert("request".into(), id.into());
    }
    if !hurry.is_empty() {
        world.expect_failure(&[Status::Success, Status::Exit(3)]);
    }
}

/// What the tool gave as `structuredContent` must fit the pattern.
#[then(regex = r"^the call is (\w+)(?:, with (.+))?$")]
fn call_is(world: &mut World, step: &Step, status: String, pattern: String) {
    assert_eq!(world.last.result["status"], status);
    world.expect_failure(&[match status.as_str() {
        "done" => Status::Success,
        "pending" => Status::Exit(3),
        _ => Status::Exit(1),
    }]);
    assert_gave(world, step, &world.last.result, &pattern);
}

#[then(regex = r"^(in time |)([a-z]+)'s request is (\w+)(?:, with (.+))?$")]
async fn request_is(world: &mut World, step: &Step, wait: String, name: String, status: String, pattern: String) {
    world.visit(&name).await;
    let has_ended = |request: &Value| wait.is_empty() || request["status"] != "pending";
    let request = world.await_look("braid request show ${request}", has_ended).await;
    assert!(request["status"] == status, "it is {request}");
    assert_gave(world, step, &request, &pattern);
}

fn assert_gave(world: &World, step: &Step, request: &Value, pattern: &str) {
    if !pattern.is_empty() {
        assert_matches(&request["result"]["structuredContent"], &world.json(pattern, step), Keys::AtLeast);
    }
}

#[given(regex = r"^the request has reached ([a-z]+)$")]
#[when(regex = r"^the request has reached ([a-z]+)$")]
async fn has_reached(world: &mut World, name: String) {
    world.visit(&name).await;
    let id = world.text("${request}");
    world.await_look("braid request list", |list| list.as_array().expect("a list").iter().any(|r| r["id"] == id)).await;
}

/// Lists the tools afresh, and looks only at those with no `braid_` prefix.
#[then(regex = r#"^(in time |)the shared tools are "([^"]*)"$"#)]
async fn shared_tools(world: &mut World, wait: String, list: String) {
    world.outcome();
    let list = world.text(&list);
    let mut expected = items(&list);
    expected.sort_unstable();
    let server = world.server().await;
    in_time("those tools", async {
        loop {
            server.list_tools().await;
            let mut found: Vec<_> = server.tools.iter().filter_map(|tool| tool["name"].as_str()).collect();
            found.retain(|name| !name.starts_with("braid_") && *name != "shared_result");
            found.sort_unstable();
            if found == expected || wait.is_empty() {
                return assert_eq!(found, expected);
            }
            pause().await;
        }
    })
    .await;
}

#[then(regex = r"^no tool's name holds (.+)$")]
async fn no_name_holds(world: &mut World, step: &Step, texts: String) {
    let texts = world.strings(&texts, step);
    for name in world.server().await.tools.iter().filter_map(|tool| tool["name"].as_str()) {
        assert!(!texts.iter().any(|text| name.contains(text)), "it serves {name}");
    }
}

/// Keeps the name of the first tool whose description holds the text.
#[then(regex = r#"^I keep the name of the tool that says "([^"]+)" as (\w+)$"#)]
async fn keep_name(world: &mut World, text: String, key: String) {
    let tools = &world.server().await.tools;
    let mut found = tools.iter().filter(|tool| tool["description"].as_str().is_some_and(|d| d.contains(&text)));
    let name = found.next().expect("such a tool")["name"].as_str().unwrap().into();
    world.remembered.insert(key, name);
}

#[given("I am listening for changes to the tools")]
async fn listening(world: &mut World) {
    world.server().await.listen("tools", json!({"toolsListChanged": true})).await;
}

#[then("I am told that the tools have changed")]
async fn told(world: &mut World) {
    world.outcome();
    world.server().await.await_tools_changed().await;
}
