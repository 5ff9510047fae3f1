//! Steps that act: through the command line, or through MCP.

use std::{fs, io, process::Stdio};

use cucumber::{gherkin::Step, given, then, when};
use serde_json::{Value, json};

use crate::{
    outcome::{Outcome, Status},
    placeholders::doc_string,
    world::World,
};

#[given(regex = r"(?s)^I have run `([^`]+)`$")]
#[when(regex = r"(?s)^I run `([^`]+)`(?: with the input:)?$")]
async fn run(world: &mut World, step: &Step, line: String) {
    world.prepare(step).await;
    let input = world.text(doc_string(step).unwrap_or_default());
    world.run(&world.words(&line), &input, Stdio::piped()).await;
}

#[when(regex = r"^I run `([^`]+)` into a closed pipe$")]
async fn run_into_closed_pipe(world: &mut World, step: &Step, line: String) {
    world.prepare(step).await;
    let (_, writer) = io::pipe().unwrap();
    world.run(&world.words(&line), "", writer.into()).await;
    // To end by SIGPIPE, or with the shell's code for that, is as quiet as to exit 0.
    let quiet = [Status::Success, Status::Signal, Status::Exit(141)];
    world.expect_failure(&quiet);
}

#[given(regex = r"(?s)^I have called (\S+) with(.+)$")]
#[when(regex = r"(?s)^I call (\S+)(?: with(.+))?$")]
async fn call(world: &mut World, step: &Step, tool: String, arguments: String) {
    world.prepare(step).await;
    let arguments = parameters(world, step, &arguments);
    world.call(&world.text(&tool), arguments).await;
}

/// Follows `next_cursor` to the end. The result joins the pages, and lists their sizes as `pages`.
#[when(regex = r"^I page through (\S+)(?: with(.+))?$")]
async fn page_through(world: &mut World, step: &Step, tool: String, arguments: String) {
    world.prepare(step).await;
    let mut arguments = parameters(world, step, &arguments);
    let (mut strands, mut jsonl, mut pages) = (Vec::new(), String::new(), Vec::new());
    loop {
        world.call(&tool, arguments.clone()).await;
        let outcome = world.outcome();
        let page = &outcome.result;
        if let Some(lines) = page["jsonl"].as_str() {
            pages.push(lines.lines().count());
            jsonl.push_str(lines);
        } else {
            let ids = outcome.listed_ids();
            let size = page.to_string().chars().count();
            assert!(size < 40_000 || ids.len() == 1, "a page of {size} characters");
            pages.push(ids.len());
            strands.extend(ids.iter().map(|id| json!({"id": id})));
        }
        let Some(cursor) = page.get("next_cursor") else {
            break;
        };
        assert!(pages.len() < 200, "the pages do not end");
        arguments["cursor"] = cursor.clone();
    }
    let count = strands.len();
    world.last.result = json!({"strands": strands, "count": count, "jsonl": jsonl, "pages": pages});
}

#[when(regex = r"^I request (\S+)(?: with(.+))?$")]
async fn request(world: &mut World, step: &Step, method: String, params: String) {
    world.prepare(step).await;
    let (method, params) = (world.text(&method), parameters(world, step, &params));
    let reply = world.server().await.request(&method, params).await;
    world.conclude(Outcome::of_request(reply));
}

fn parameters(world: &World, step: &Step, text: &str) -> Value {
    match text {
        "" => json!({}),
        _ => world.json(text, step),
    }
}

#[when(regex = r#"^I read "([^"]+)"$"#)]
async fn read(world: &mut World, step: &Step, uri: String) {
    world.prepare(step).await;
    world.read(&world.text(&uri)).await;
}

#[given(regex = r#"^I have (subscribed to|unsubscribed from) "([^"]+)"$"#)]
async fn subscription(world: &mut World, step: &Step, verb: String, uri: String) {
    world.prepare(step).await;
    let uri = world.text(&uri);
    let server = world.server().await;
    let reply = match verb.as_str() {
        "subscribed to" => server.subscribe(&uri).await,
        _ => server.unsubscribe(&uri).await,
    };
    world.conclude(Outcome::of_request(reply));
}

#[when(regex = r"^I send the line (.+)$")]
async fn send_line(world: &mut World, step: &Step, line: String) {
    let line = world.strings(&line, step).concat();
    world.server().await.send(&line).await;
}

#[when("I close the server's input")]
async fn close_input(world: &mut World, step: &Step) {
    world.prepare(step).await;
    let exit = world.session.take().expect("a server").close().await;
    world.conclude(Outcome::of_process(exit));
}

#[given(regex = r#"^I keep (?:the output|"(/[^"]*)") as (\w+)$"#)]
#[then(regex = r#"^I keep (?:the output|"(/[^"]*)") as (\w+)$"#)]
fn keep(world: &mut World, pointer: String, name: String) {
    let outcome = world.outcome();
    let value = match pointer.as_str() {
        "" => Some(outcome.output.trim_end()),
        _ => outcome.result.pointer(&pointer).and_then(Value::as_str),
    };
    let value = value.expect("a string to keep").into();
    world.remembered.insert(name, value);
}

#[given(regex = r#"^I save the output as "([^"]+)"$"#)]
fn save(world: &mut World, name: String) {
    fs::write(world.machine().path(&name), &world.outcome().output).unwrap();
}
