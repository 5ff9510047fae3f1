//! One person shares the tools of an MCP server that we did not write, and another calls them through a relay.

use std::collections::BTreeSet;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{
    Process, Project, Relay, assert_mentions, fields_of, in_clients_folder, mcp, wait_for, wait_until,
};

const SECRET: &str = "correct-horse-battery-staple";

// The exit codes of `braid call`.
const EXIT_DONE: i32 = 0;
const EXIT_FAILED: i32 = 1;
const EXIT_PENDING: i32 = 3;

/// Ada, whose node is running, and her contact Bob.
struct Contacts {
    _adas_node: Process,
    ada: Project,
    bob: Project,
    _relay: Relay,
}

/// A tool, and a call of it whose result is known.
struct ExampleCall<'a> {
    capability_id: &'a str,
    tool: &'a str,
    arguments: Value,
    /// Text that the result must hold.
    expected_text: &'a str,
}

/// How `braid call` ended.
struct CallOutcome {
    exit_code: i32,
    answer: Value,
}

impl CallOutcome {
    #[track_caller]
    fn assert_is(&self, exit_code: i32, status: &str) {
        assert_eq!(self.exit_code, exit_code, "{}", self.answer);
        assert_eq!(self.answer["status"], status, "{}", self.answer);
    }
}

impl Contacts {
    fn new() -> Self {
        let relay = Relay::start();
        let ada = Project::empty();
        let bob = Project::empty();
        ada.init_node("ada", &relay.url());
        bob.init_node("bob", &relay.url());
        ada.run(&["contact", "add", "bob", &bob.run(&["node", "card"])]);
        bob.run(&["contact", "add", "ada", &ada.run(&["node", "card"])]);

        // The extra variable lets a test check that the node does not pass its own environment on to a server.
        let mut node = Process::spawn(ada.braid(&["node", "run"]).env("NOT_FOR_SERVERS", "private"));
        node.wait_until("the node is running", |node| node.stdout().contains("node running"));
        Self { _adas_node: node, ada, bob, _relay: relay }
    }

    /// Connects Ada to the MCP project's `server-everything`, with a secret. Returns the capability's id.
    fn add_everything_server(&self) -> String {
        let node = in_clients_folder(".node/bin/node");
        let server = in_clients_folder("node_modules/.bin/mcp-server-everything");
        let mut args = vec!["capability", "add", "everything", "--secret", "API_KEY"];
        args.extend(["--", node.to_str().unwrap(), server.to_str().unwrap(), "stdio"]);
        let id = self.ada.run(&args);

        let output = self.ada.run_with_stdin(&["mcp", "secret", &id, "API_KEY"], SECRET);
        assert!(!output.contains(SECRET));
        id
    }

    /// Waits until Bob has exactly this many offers, and returns them.
    fn wait_for_offers(&self, count: usize) -> Vec<Value> {
        wait_for("Bob has the offers", || {
            let offers: Vec<Value> = serde_json::from_value(self.bob.run_json(&["offers"])).unwrap();
            (offers.len() == count).then_some(offers)
        })
    }

    /// Has Bob call a capability, and wait this many seconds for the answer.
    fn call_as_bob(&self, capability_id: &str, arguments: &Value, wait_seconds: u32) -> CallOutcome {
        let mut command = self.bob.braid(&["call", capability_id, "--args", &arguments.to_string()]);
        let output = command.args(["--wait", &wait_seconds.to_string(), "--json"]).output().unwrap();

        let answer = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
        CallOutcome { exit_code: output.status.code().unwrap(), answer }
    }

    /// Has Ada share a tool with approval, then without, and then not at all. Bob calls it at each stage.
    fn assert_tool_is_shared_called_and_withdrawn(&self, call: &ExampleCall<'_>) {
        self.share_with_approval(call);
        self.call_and_approve(call);
        self.call_with_no_approval(call);
        self.withdraw(call);
    }

    /// Has Ada share the tool so that each call needs her approval. Checks the offer that Bob receives.
    fn share_with_approval(&self, call: &ExampleCall<'_>) {
        let ExampleCall { capability_id, tool, .. } = *call;
        assert_mentions(&self.ada.run(&["mcp", "discover", capability_id]), &[tool]);
        self.ada.run(&["mcp", "pin", capability_id, tool]);

        let result = self.ada.run_json(&["share", "tools", capability_id, tool, "--access", "contacts"]);
        assert_eq!(result["shared"], json!([{"tool": tool, "capability": capability_id, "outcome": "published"}]));

        let offer = self.wait_for_offers(1).remove(0);
        assert_eq!(offer["capability"], capability_id);
        assert_eq!(offer["from"], "ada");
        assert_eq!(offer["mode"], "ask");
        assert!(keys_of(&call.arguments).is_subset(&keys_of(&offer["input_schema"]["properties"])), "{offer}");
    }

    /// Has Bob call the tool without waiting. Checks that Ada sees the request, and that he gets a result once she
    /// approves it.
    fn call_and_approve(&self, call: &ExampleCall<'_>) {
        let outcome = self.call_as_bob(call.capability_id, &call.arguments, 0);
        outcome.assert_is(EXIT_PENDING, "pending");
        let request_id = outcome.answer["request"].as_str().unwrap();

        let adas_request = || self.ada.run_json(&["request", "list"])[0].clone();
        wait_until("Ada has the request", || adas_request()["id"] == request_id);
        let request = adas_request();
        assert_eq!(request["from"], "bob");
        assert_eq!(request["tool"], call.tool);
        assert_eq!(request["status"], "pending");
        assert_eq!(request["arguments"], call.arguments);

        self.ada.run(&["request", "approve", request_id]);

        let bobs_request = || self.bob.run_json(&["request", "show", request_id]);
        wait_until("Bob has the answer", || bobs_request()["status"] != "pending");
        assert_mentions(text_of(&bobs_request()["result"]), &[call.expected_text]);
    }

    /// Has Ada turn approval off. Bob then calls from the command line, with good and bad arguments, and over MCP.
    fn call_with_no_approval(&self, call: &ExampleCall<'_>) {
        let ExampleCall { capability_id, tool, .. } = *call;
        let result = self.ada.run_json(&["share", "tools", capability_id, tool, "--mode", "auto"]);
        assert_eq!(result["shared"], json!([{"tool": tool, "capability": capability_id, "outcome": "updated"}]));

        let outcome = self.call_as_bob(capability_id, &call.arguments, 60);
        outcome.assert_is(EXIT_DONE, "done");
        assert_mentions(text_of(&outcome.answer["result"]), &[call.expected_text]);

        self.call_as_bob(capability_id, &json!({}), 60).assert_is(EXIT_FAILED, "invalid_arguments");

        let result = Agent::connect(&self.bob).call_tool(&format!("ada__{tool}"), &call.arguments);
        assert_mentions(text_of(&result), &[call.expected_text]);
    }

    fn withdraw(&self, call: &ExampleCall<'_>) {
        self.ada.run(&["share", "withdraw", call.capability_id]);

        self.wait_for_offers(0);
        self.call_as_bob(call.capability_id, &call.arguments, 60).assert_is(EXIT_FAILED, "not_offered");
    }
}

/// An agent's connection to `braid mcp --shared`. It stays open, since a call takes a trip through the relay.
struct Agent {
    server: Process,
    last_request_id: u32,
}

impl Agent {
    fn connect(person: &Project) -> Self {
        let server = Process::spawn(person.braid(&["mcp", "--shared"]).stdin(Stdio::piped()));
        let mut agent = Self { server, last_request_id: 0 };
        agent.request("initialize", &mcp::initialize_params());
        agent.server.write_line(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        agent
    }

    /// Sends a request that must succeed, and returns its result.
    fn request(&mut self, method: &str, params: &Value) -> Value {
        self.last_request_id += 1;
        let id = self.last_request_id;
        self.server.write_line(mcp::request(id, method, params));

        self.server.wait_until("it replies", |server| find_reply(&server.stdout(), id).is_some());
        let reply = find_reply(&self.server.stdout(), id).unwrap();
        assert!(reply["result"].is_object(), "{reply}");
        assert!(reply["result"]["isError"] != true, "{reply}");
        reply["result"].clone()
    }

    fn call_tool(&mut self, tool: &str, arguments: &Value) -> Value {
        self.request("tools/call", &json!({"name": tool, "arguments": arguments}))
    }
}

/// The reply with this id in a server's output so far, whose last line may not be whole yet.
fn find_reply(output: &str, id: u32) -> Option<Value> {
    let mut messages = output.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    messages.find(|message| message["id"] == id)
}

/// The text with which a tool's result starts.
#[track_caller]
fn text_of(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text in {result}"))
}

fn keys_of(object: &Value) -> BTreeSet<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

#[test]
#[ignore = "needs the server that tests/clients/install fetches"]
fn a_tool_of_the_time_server_is_shared_called_and_withdrawn() {
    let contacts = Contacts::new();
    let server = in_clients_folder(".venv/bin/mcp-server-time");
    let id =
        contacts.ada.run(&["capability", "add", "time", "--", server.to_str().unwrap(), "--local-timezone", "UTC"]);

    contacts.assert_tool_is_shared_called_and_withdrawn(&ExampleCall {
        capability_id: &id,
        tool: "convert_time",
        arguments: json!({"source_timezone": "UTC", "time": "12:00", "target_timezone": "Asia/Tokyo"}),
        expected_text: "T21:00:00+09:00",
    });
}

#[test]
#[ignore = "needs the server that tests/clients/install fetches"]
fn a_tool_of_the_everything_server_is_shared_called_and_withdrawn() {
    let contacts = Contacts::new();
    let id = contacts.add_everything_server();

    contacts.assert_tool_is_shared_called_and_withdrawn(&ExampleCall {
        capability_id: &id,
        tool: "get-sum",
        arguments: json!({"a": 40, "b": 2}),
        expected_text: "is 42",
    });
}

#[test]
#[ignore = "needs the server that tests/clients/install fetches"]
fn an_agent_gets_every_tool_of_the_everything_server_and_no_secret() {
    let contacts = Contacts::new();
    let id = contacts.add_everything_server();
    contacts.ada.run(&["mcp", "discover", &id]);
    contacts.ada.run(&["mcp", "pin", &id, "echo"]);
    let result = contacts.ada.run_json(&["share", "tools", &id, "--all", "--access", "contacts", "--mode", "auto"]);
    let shared_tools = BTreeSet::from_iter(fields_of(&result["shared"], "tool"));
    assert_eq!(shared_tools.len(), 13, "{shared_tools:?}");
    contacts.wait_for_offers(shared_tools.len());

    let mut agent = Agent::connect(&contacts.bob);

    let listed = agent.request("tools/list", &json!({}));
    let names = fields_of(&listed["tools"], "name");
    let adas_tools: BTreeSet<_> = names.iter().filter_map(|name| name.strip_prefix("ada__")).collect();
    assert_eq!(adas_tools, shared_tools);

    assert_each_kind_of_content_arrives(&mut agent);

    // The server gets only its own variables, and the secret does not come back in a result.
    let result = agent.call_tool("ada__get-env", &json!({}));
    let environment: Value = serde_json::from_str(text_of(&result)).unwrap();
    assert_eq!(keys_of(&environment), ["API_KEY", "HOME", "PATH"].into());
    assert_eq!(environment["API_KEY"], "[redacted]");
    assert!(!agent.server.stdout().contains(SECRET));
}

fn assert_each_kind_of_content_arrives(agent: &mut Agent) {
    let echo = agent.call_tool("ada__echo", &json!({"message": "héllo"}));
    assert_eq!(text_of(&echo), "Echo: héllo");

    let weather = agent.call_tool("ada__get-structured-content", &json!({"location": "Chicago"}));
    assert!(weather["structuredContent"]["temperature"].is_number(), "{weather}");

    let calls = [
        ("get-tiny-image", json!({}), "image"),
        ("get-resource-links", json!({"count": 2}), "resource_link"),
        ("get-resource-reference", json!({}), "resource"),
        ("get-annotated-message", json!({"messageType": "success", "includeImage": true}), "image"),
        ("trigger-long-running-operation", json!({"duration": 0.1, "steps": 2}), "text"),
    ];
    for (tool, arguments, content_type) in calls {
        let result = agent.call_tool(&format!("ada__{tool}"), &arguments);
        assert!(fields_of(&result["content"], "type").contains(&content_type), "{result}");
    }
}
