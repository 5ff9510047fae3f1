//! One person shares the tools of an MCP server that we did not write, and another calls them through a relay.

use std::collections::BTreeSet;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::clients::clients;
use crate::relay::rig::{Database, Process, Relay, eventually};
use crate::support::{Project, assert_mentions, stdout};

/// Ada, whose node runs, and her contact Bob.
struct Pair {
    _node: Process,
    ada: Project,
    bob: Project,
    _relay: (Relay, Database),
}

impl Pair {
    fn new() -> Self {
        let database = Database::sqlite();
        let relay = Relay::start(&database.location(), &[]);
        let [ada, bob] = ["ada", "bob"].map(|name| {
            let person = Project::empty();
            person.ok(&["node", "init", "--name", name, "--relay", &relay.url()]);
            person
        });
        ada.ok(&["contact", "add", "bob", &bob.ok(&["node", "card"])]);
        bob.ok(&["contact", "add", "ada", &ada.ok(&["node", "card"])]);
        let mut node = Process::spawn(ada.braid(&["node", "run"]).env("NOT_FOR_SERVERS", "private"));
        node.await_ready(|node| node.stdout().contains("node running"));
        Self { _node: node, ada, bob, _relay: (relay, database) }
    }

    /// Bob's offers, once there are this many.
    fn offers(&self, count: usize) -> Vec<Value> {
        let mut offers = Vec::new();
        eventually("Bob has the offers", || {
            offers = serde_json::from_value(self.bob.json(&["offers"])).unwrap();
            offers.len() == count
        });
        offers
    }

    /// The exit code and the answer of a call by Bob.
    fn call(&self, capability: &str, arguments: &Value, wait: &str) -> (i32, Value) {
        let args = ["call", capability, "--args", &arguments.to_string(), "--wait", wait, "--json"];
        let output = self.bob.braid(&args).output().unwrap();
        let answer = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        (output.status.code().unwrap(), answer)
    }

    /// Shares the tool on approval, then unattended, then not at all. Each result must mention `expected`.
    fn journey(&self, id: &str, tool: &str, arguments: &Value, expected: &str) {
        let Self { ada, bob, .. } = self;
        assert_mentions(&ada.ok(&["mcp", "discover", id]), &[tool]);
        ada.ok(&["mcp", "pin", id, tool]);
        let shared = |outcome: &str| json!([{"tool": tool, "capability": id, "outcome": outcome}]);
        assert_eq!(ada.json(&["share", "tools", id, tool, "--access", "contacts"])["shared"], shared("published"));
        let offer = self.offers(1).remove(0);
        assert_eq!([&offer["capability"], &offer["from"], &offer["mode"]], [id, "ada", "ask"]);
        assert!(keys(arguments).is_subset(&keys(&offer["input_schema"]["properties"])), "{offer}");

        let (code, asked) = self.call(id, arguments, "0");
        assert_eq!((code, &asked["status"]), (3, &json!("pending")));
        let request = asked["request"].as_str().unwrap();
        eventually("Ada has the request", || ada.json(&["request", "list"])[0]["id"] == request);
        let shown = &ada.json(&["request", "list"])[0];
        assert_eq!([&shown["from"], &shown["tool"], &shown["status"]], ["bob", tool, "pending"]);
        assert_eq!(&shown["arguments"], arguments);
        ada.ok(&["request", "approve", request]);
        eventually("Bob has the answer", || bob.json(&["request", "show", request])["status"] != "pending");
        assert_mentions(text(&bob.json(&["request", "show", request])["result"]), &[expected]);

        assert_eq!(ada.json(&["share", "tools", id, tool, "--mode", "auto"])["shared"], shared("updated"));
        let (code, answer) = self.call(id, arguments, "60");
        assert_eq!((code, &answer["status"]), (0, &json!("done")), "{answer}");
        assert_mentions(text(&answer["result"]), &[expected]);
        let (code, answer) = self.call(id, &json!({}), "60");
        assert_eq!((code, &answer["status"]), (1, &json!("invalid_arguments")), "{answer}");
        assert_mentions(text(&Agent::of(bob).call(&format!("ada__{tool}"), arguments)), &[expected]);

        ada.ok(&["share", "withdraw", id]);
        self.offers(0);
        let (code, answer) = self.call(id, arguments, "60");
        assert_eq!((code, &answer["status"]), (1, &json!("not_offered")), "{answer}");
    }

    /// Connects Ada to `server-everything`, with a secret, and gives the capability's id.
    fn add_everything(&self) -> String {
        let paths = [".node/bin/node", "node_modules/.bin/mcp-server-everything"].map(|path| clients().join(path));
        let [node, server] = paths.each_ref().map(|path| path.to_str().unwrap());
        let id = self.ada.ok(&["capability", "add", "everything", "--secret", "API_KEY", "--", node, server, "stdio"]);
        let mut secret = assert_cmd::Command::from_std(self.ada.braid(&["mcp", "secret", &id, "API_KEY"]));
        assert!(!stdout(&secret.write_stdin(SECRET).assert().success()).contains(SECRET));
        id
    }
}

const SECRET: &str = "correct-horse-battery-staple";

/// A host's connection to `braid mcp --shared`. It stays open, since a call takes a trip through the relay.
struct Agent(Process);

impl Agent {
    fn of(person: &Project) -> Self {
        let mut agent = Self(Process::spawn(person.braid(&["mcp", "--shared"]).stdin(Stdio::piped())));
        let client = json!({"name": "test", "version": "1"});
        agent.ask("initialize", &json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}));
        agent.0.type_line(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        agent
    }

    fn ask(&mut self, method: &str, params: &Value) -> Value {
        let (id, mut reply) = (self.0.stdout().len(), None);
        self.0.type_line(json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        self.0.await_ready(|server| {
            reply = server.stdout().lines().flat_map(serde_json::from_str::<Value>).find(|line| line["id"] == id);
            reply.is_some()
        });
        let reply = reply.unwrap();
        assert!(reply["result"].is_object() && reply["result"]["isError"] != true, "{reply}");
        reply["result"].clone()
    }

    fn call(&mut self, tool: &str, arguments: &Value) -> Value {
        self.ask("tools/call", &json!({"name": tool, "arguments": arguments}))
    }
}

#[track_caller]
fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {result}"))
}

fn keys(object: &Value) -> BTreeSet<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

fn each<'a>(list: &'a Value, field: &str) -> BTreeSet<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}

#[test]
#[ignore = "needs the server that tests/clients/install fetches"]
fn a_tool_of_the_time_server_is_shared_called_and_withdrawn() {
    let (pair, server) = (Pair::new(), clients().join(".venv/bin/mcp-server-time"));
    let id = pair.ada.ok(&["capability", "add", "time", "--", server.to_str().unwrap(), "--local-timezone", "UTC"]);
    let noon = json!({"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"});
    pair.journey(&id, "convert_time", &noon, "T21:00:00+09:00");
}

#[test]
#[ignore = "needs the server that tests/clients/install fetches"]
fn a_tool_of_the_everything_server_is_shared_called_and_withdrawn() {
    let pair = Pair::new();
    pair.journey(&pair.add_everything(), "get-sum", &json!({"a": 40, "b": 2}), "is 42");
}

#[test]
#[ignore = "needs the server that tests/clients/install fetches"]
fn an_agent_gets_every_tool_of_the_everything_server_and_no_secret() {
    let pair = Pair::new();
    let id = pair.add_everything();
    pair.ada.ok(&["mcp", "discover", &id]);
    pair.ada.ok(&["mcp", "pin", &id, "echo"]);
    let shared = pair.ada.json(&["share", "tools", &id, "--all", "--access", "contacts", "--mode", "auto"]);
    let tools = each(&shared["shared"], "tool");
    assert_eq!(tools.len(), 13, "{tools:?}");
    pair.offers(tools.len());

    let mut agent = Agent::of(&pair.bob);
    let listed = agent.ask("tools/list", &json!({}));
    let names = each(&listed["tools"], "name");
    assert_eq!(names.iter().filter_map(|name| name.strip_prefix("ada__")).collect::<BTreeSet<_>>(), tools);

    assert_eq!(text(&agent.call("ada__echo", &json!({"message": "héllo"}))), "Echo: héllo");
    let weather = agent.call("ada__get-structured-content", &json!({"location": "Chicago"}));
    assert!(weather["structuredContent"]["temperature"].is_number(), "{weather}");
    for (tool, arguments, kind) in [
        ("get-tiny-image", json!({}), "image"),
        ("get-resource-links", json!({"count": 2}), "resource_link"),
        ("get-resource-reference", json!({}), "resource"),
        ("get-annotated-message", json!({"messageType": "success", "includeImage": true}), "image"),
        ("trigger-long-running-operation", json!({"duration": 0.1, "steps": 2}), "text"),
    ] {
        let result = agent.call(&format!("ada__{tool}"), &arguments);
        assert!(each(&result["content"], "type").contains(kind), "{result}");
    }

    let result = agent.call("ada__get-env", &json!({}));
    let environment: Value = serde_json::from_str(text(&result)).unwrap();
    assert_eq!(keys(&environment), ["API_KEY", "HOME", "PATH"].into());
    assert_eq!(environment["API_KEY"], "[redacted]");
    assert!(!agent.0.stdout().contains(SECRET));
}
