//! Steps that act, on the command line or through MCP, and that keep what an action gave back.
//!
//! An *action* is a command or a request that the scenario's user makes. The world keeps the outcome of the last one
//! for later steps to judge.

use std::{fs, io};

use cucumber::gherkin::Step;
use cucumber::{given, then, when};
use serde_json::{Value, json};

use super::arguments::Optional;
use crate::outcome::{Outcome, Status};
use crate::system::process;
use crate::world::{World, doc_string};

/// The code with which a shell reports that SIGPIPE ended a process.
const SIGPIPE_EXIT_CODE: i32 = 141;
/// A page has fewer characters than this, unless it holds only one strand.
const PAGE_SIZE_LIMIT: usize = 40_000;
/// No scenario has this many pages, so a server that gives them is going in circles.
const PAGE_COUNT_LIMIT: usize = 200;

#[given(regex = r"(?s)^I have run `([^`]+)`$")]
#[when(regex = r"(?s)^I run `([^`]+)`(?: with the input:)?$")]
async fn run_command(world: &mut World, step: &Step, line: String) {
    world.begin_action(step).await;
    let words = world.expand_command_line(&line);
    let input = world.expand(doc_string(step).unwrap_or_default());
    world.run_words(&words, &input).await;
}

#[when(regex = r"^I run `([^`]+)` into a closed pipe$")]
async fn run_into_closed_pipe(world: &mut World, step: &Step, line: String) {
    world.begin_action(step).await;
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);

    let words = world.expand_command_line(&line);
    let mut command = world.machine().command(&words);
    let output = process::run(command.stdout(writer), "").await;
    world.record_process(&words, output);

    // A command may exit with 0, be ended by SIGPIPE, or exit with the shell's code for SIGPIPE.
    world.accept_status(&[Status::Success, Status::Signal, Status::Exit(SIGPIPE_EXIT_CODE)]);
}

#[given(regex = r"(?s)^I have called (\S+) with(.+)$")]
#[when(regex = r"(?s)^I call (\S+)(?: with(.+))?$")]
async fn call_tool(world: &mut World, step: &Step, tool: String, arguments: Optional<String>) {
    world.begin_action(step).await;
    let tool = world.expand(&tool);
    let arguments = json_or_empty_object(world, step, &arguments);
    world.call_tool(&tool, arguments).await;
}

/// Follows `next_cursor` to the end. The result joins the pages, and lists their sizes as `pages`.
#[when(regex = r"^I page through (\S+)(?: with(.+))?$")]
async fn page_through(world: &mut World, step: &Step, tool: String, arguments: Optional<String>) {
    world.begin_action(step).await;
    let mut arguments = json_or_empty_object(world, step, &arguments);

    let mut pages = JoinedPages::default();
    loop {
        world.call_tool(&tool, arguments.clone()).await;
        let page = world.outcome();
        pages.add(page);

        let Some(cursor) = page.result.get("next_cursor") else {
            break;
        };
        assert!(pages.sizes.len() < PAGE_COUNT_LIMIT, "the pages do not end");
        arguments["cursor"] = cursor.clone();
    }
    world.last.result = pages.into_result();
}

/// The pages of a listing or of an export, put together.
#[derive(Default)]
struct JoinedPages {
    listed_ids: Vec<String>,
    jsonl: String,
    /// The number of strands on each page.
    sizes: Vec<usize>,
}

impl JoinedPages {
    /// Adds one page of an export or of a listing. A page of a listing must be within `PAGE_SIZE_LIMIT`.
    fn add(&mut self, page: &Outcome) {
        if let Some(jsonl) = page.result["jsonl"].as_str() {
            self.sizes.push(jsonl.lines().count());
            self.jsonl.push_str(jsonl);
            return;
        }

        let ids = page.listed_ids();
        let characters = page.result.to_string().chars().count();
        assert!(characters < PAGE_SIZE_LIMIT || ids.len() == 1, "a page of {characters} characters");
        self.sizes.push(ids.len());
        self.listed_ids.extend(ids);
    }

    fn into_result(self) -> Value {
        let strands: Vec<_> = self.listed_ids.iter().map(|id| json!({"id": id})).collect();
        json!({"strands": strands, "count": strands.len(), "jsonl": self.jsonl, "pages": self.sizes})
    }
}

#[when(regex = r"^I request (\S+)(?: with(.+))?$")]
async fn send_request(world: &mut World, step: &Step, method: String, params: Optional<String>) {
    world.begin_action(step).await;
    let method = world.expand(&method);
    let params = json_or_empty_object(world, step, &params);
    let reply = world.server().await.request(&method, params).await;
    world.record(Outcome::of_request(reply));
}

fn json_or_empty_object(world: &World, step: &Step, json: &Optional<String>) -> Value {
    match json.text() {
        Some(text) => world.expand_json(text, step),
        None => json!({}),
    }
}

#[when(regex = r#"^I read "([^"]+)"$"#)]
async fn read_resource(world: &mut World, step: &Step, uri: String) {
    world.begin_action(step).await;
    let uri = world.expand(&uri);
    world.read_resource(&uri).await;
}

#[given(regex = r#"^I have (subscribed to|unsubscribed from) "([^"]+)"$"#)]
async fn change_subscription(world: &mut World, step: &Step, verb: String, uri: String) {
    world.begin_action(step).await;
    let uri = world.expand(&uri);
    let server = world.server().await;
    let reply = if verb == "subscribed to" { server.subscribe(&uri).await } else { server.unsubscribe(&uri).await };
    world.record(Outcome::of_request(reply));
}

#[when(regex = r"^I send the line (.+)$")]
async fn send_line(world: &mut World, step: &Step, quoted_line: String) {
    let line = world.expand_strings(&quoted_line, step).concat();
    world.server().await.send_line(&line).await;
}

/// Sends a raw line, and records as the reply the server's next message that has no `method`. A doc string is sent with
/// its lines joined into one.
#[when(regex = r"^I get an answer to the line(.+)$")]
async fn send_line_and_await_answer(world: &mut World, step: &Step, quoted_line: String) {
    let line = world.expand_strings(&quoted_line, step).concat().replace('\n', "");
    let server = world.server().await;
    server.send_line(&line).await;
    let reply = server.receive("an answer", |message| message.get("method").is_none()).await;
    world.record(Outcome { reply, ..Outcome::default() });
}

#[when("I close the server's input")]
async fn close_server_input(world: &mut World, step: &Step) {
    world.begin_action(step).await;
    let session = world.stdio_session.take().expect("a server");
    let output = session.close().await;
    world.record(Outcome::of_process(output));
}

/// Defines `${name}` as the output, or as the string at a JSON pointer in the result.
#[given(regex = r#"^I keep (?:the output|"(/[^"]*)") as (\w+)$"#)]
#[then(regex = r#"^I keep (?:the output|"(/[^"]*)") as (\w+)$"#)]
fn keep_value(world: &mut World, pointer: Optional<String>, name: String) {
    let outcome = world.outcome();
    let value = match pointer.text() {
        Some(pointer) => outcome.result.pointer(pointer).and_then(Value::as_str).expect("a string to keep"),
        None => outcome.output.trim_end(),
    };
    world.remember(name, value.to_owned());
}

#[given(regex = r#"^I save the output as "([^"]+)"$"#)]
fn save_output(world: &mut World, file: String) {
    fs::write(world.machine().path(&file), &world.outcome().output).unwrap();
}
