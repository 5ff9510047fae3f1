//! Steps that start `braid mcp --http`, and speak to it.

use cucumber::gherkin::Step;
use cucumber::{given, then, when};
use rustix::process::Signal;
use serde_json::json;

use crate::mcp::HttpSession;
use crate::mcp::messages::call_params;
use crate::outcome::Outcome;
use crate::world::World;

/// Each method that lists what a server offers, with the key of the list in its result.
const LIST_METHODS: [(&str, &str); 3] =
    [("tools/list", "tools"), ("resources/list", "resources"), ("resources/templates/list", "resourceTemplates")];

fn http_session(world: &mut World) -> &mut HttpSession {
    world.assert_no_unexpected_failure();
    world.http_session.as_mut().expect("an HTTP server")
}

/// The output is the first line that the server printed. This defines `${port}`.
#[given(regex = r"^an HTTP server started as `([^`]+)`, speaking (\S+)$")]
async fn start_http_server(world: &mut World, line: String, revision: String) {
    world.assert_no_unexpected_failure();
    let command = world.machine().command(&world.expand_command_line(&line));
    let token = world.machine().variable("BRAID_MCP_TOKEN");
    let session = HttpSession::open(command, &revision, token, world.secrets.clone()).await;

    world.remember("port", session.url.port().expect("a port").to_string());
    world.record(Outcome { output: session.first_line.clone(), ..Outcome::default() });
    world.http_session = Some(session);
}

#[given(regex = r#"^my requests (have|lack) the header (\S+)(?: "(.+)")?$"#)]
fn change_header(world: &mut World, verb: String, name: String, value: String) {
    let value = world.expand(&value);
    let session = http_session(world);
    if verb == "have" {
        session.set_header(&name, &value);
    } else {
        session.remove_header(&name);
    }
}

#[when(regex = r"^over HTTP I call (\S+) with (.+)$")]
async fn call_tool(world: &mut World, step: &Step, tool: String, arguments: String) {
    world.begin_action(step).await;
    let tool = world.expand(&tool);
    let params = call_params(&tool, world.expand_json(&arguments, step));

    let session = http_session(world);
    let reply = session.request("tools/call", params).await;
    let definitions = session.tools.clone();
    world.record_tool_call(&tool, reply, &definitions);
}

/// Posts any text, and records the response as the reply. Even an HTTP error does not fail the step, so that later
/// steps can check its status.
#[when(regex = r"^over HTTP I post(.+)$")]
async fn post_text(world: &mut World, step: &Step, quoted_text: String) {
    let text = world.expand_strings(&quoted_text, step).concat();
    let reply = http_session(world).post_text(text).await;
    world.record(Outcome { reply, ..Outcome::default() });
}

#[when(regex = r#"^over HTTP I read "([^"]+)"$"#)]
async fn read_resource(world: &mut World, step: &Step, uri: String) {
    world.begin_action(step).await;
    let params = json!({"uri": world.expand(&uri)});
    let reply = http_session(world).request("resources/read", params).await;
    world.record_resource_read(reply);
}

#[given(regex = r#"^over HTTP I have subscribed to "([^"]+)"$"#)]
async fn subscribe(world: &mut World, uri: String) {
    http_session(world).subscribe(&uri).await;
}

#[then(regex = r#"^over HTTP I am notified of "([^"]+)"$"#)]
async fn await_notice(world: &mut World, uri: String) {
    http_session(world).await_update(&uri).await;
}

/// Starts a server on stdio with these options, and checks that the HTTP server lists the same tools, resources and
/// templates.
#[then(regex = r"^it offers what `braid mcp ?([^`]*)` does$")]
async fn offers_the_same_as_stdio(world: &mut World, options: String) {
    let revision = http_session(world).revision.clone();
    world.start_server(&options, &revision).await;

    for (method, key) in LIST_METHODS {
        let stdio_reply = world.server().await.request(method, json!({})).await;
        let http_reply = http_session(world).request(method, json!({})).await;

        let stdio_list = &stdio_reply["result"][key];
        let is_same = stdio_list.is_array() && http_reply["result"][key] == *stdio_list;
        assert!(is_same, "{method} differs: {http_reply}");
    }
}

#[when("the HTTP server is sent SIGTERM")]
async fn terminate_http_server(world: &mut World) {
    world.assert_no_unexpected_failure();
    let session = world.http_session.take().expect("an HTTP server");
    let output = session.stop(Signal::TERM).await;
    world.record_braid_process(&[], output);
}
