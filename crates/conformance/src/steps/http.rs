//! Steps that start `braid mcp --http`, and speak to it.

use cucumber::{gherkin::Step, given, then, when};
use rustix::process::Signal;
use serde_json::json;

use crate::{http::HttpServer, invariants, outcome::Outcome, world::World};

fn server(world: &mut World) -> &mut HttpServer {
    world.outcome();
    world.http.as_mut().expect("an HTTP server")
}

/// The output is the first line that the server printed.
#[given(regex = r"^an HTTP server started as `([^`]+)`, speaking (\S+)$")]
async fn start(world: &mut World, line: String, revision: String) {
    world.outcome();
    let token = world.machine().variables.get("BRAID_MCP_TOKEN").cloned().flatten();
    let command = world.machine().command(&world.words(&line));
    let (server, output) = HttpServer::open(command, &revision, token, world.secrets.clone()).await;
    world.remembered.insert("port".into(), server.url.port().expect("a port").to_string());
    world.http = Some(server);
    world.conclude(Outcome { output, ..Outcome::default() });
}

#[given(regex = r#"^my requests (have|lack) the header (\S+)(?: "(.+)")?$"#)]
fn header(world: &mut World, verb: String, name: String, value: String) {
    let value = world.text(&value);
    match verb.as_str() {
        "have" => server(world).set_header(&name, &value),
        _ => drop(server(world).headers.remove(name)),
    }
}

#[when(regex = r"^over HTTP I call (\S+) with (.+)$")]
async fn call(world: &mut World, step: &Step, tool: String, arguments: String) {
    world.prepare(step).await;
    let tool = world.text(&tool);
    let params = json!({"name": tool, "arguments": world.json(&arguments, step)});
    let reply = server(world).request("tools/call", params).await;
    let tools = server(world).tools.clone();
    world.conclude_call(&tools, &tool, reply);
}

#[when(regex = r"^over HTTP I post(.+)$")]
async fn post(world: &mut World, step: &Step, text: String) {
    let text = world.strings(&text, step).concat();
    let reply = server(world).post_text(text).await;
    world.conclude(Outcome { reply, ..Outcome::default() });
}

#[when(regex = r#"^over HTTP I read "([^"]+)"$"#)]
async fn read(world: &mut World, step: &Step, uri: String) {
    world.prepare(step).await;
    let params = json!({"uri": world.text(&uri)});
    let reply = server(world).request("resources/read", params).await;
    world.conclude(Outcome::of_read(reply));
    invariants::assert_records_valid(&world.last.result);
}

#[given(regex = r#"^over HTTP I have subscribed to "([^"]+)"$"#)]
async fn subscribe(world: &mut World, uri: String) {
    server(world).subscribe(&uri).await;
}

#[then(regex = r#"^over HTTP I am notified of "([^"]+)"$"#)]
async fn notified(world: &mut World, uri: String) {
    server(world).await_update(&uri).await;
}

#[then(regex = r"^it offers what `braid mcp ?([^`]*)` does$")]
async fn offers_the_same(world: &mut World, flags: String) {
    let revision = server(world).revision.clone();
    world.start_server(&flags, &revision).await;
    for (kind, key) in [("tools", "tools"), ("resources", "resources"), ("resources/templates", "resourceTemplates")] {
        let method = format!("{kind}/list");
        let on_stdio = world.server().await.request(&method, json!({})).await["result"][key].take();
        let over_http = server(world).request(&method, json!({})).await;
        assert!(on_stdio.is_array() && over_http["result"][key] == on_stdio, "{method} differs: {over_http}");
    }
}

#[when("the HTTP server is sent SIGTERM")]
async fn terminated(world: &mut World) {
    world.outcome();
    let exit = world.http.take().expect("an HTTP server").stop(Signal::TERM).await;
    world.conclude_process(&["braid".into()], exit);
}
