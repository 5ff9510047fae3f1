//! The `World` is one scenario's state. Every action passes through it, and so through the invariants.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    process::{Output, Stdio},
};

use cucumber::gherkin::{Scenario, Step, StepType};
use rustix::process::Signal;
use serde_json::{Value, json};
use tokio::process::Child;
use toml_edit::DocumentMut;

use crate::{
    bare_client::BareClient,
    bare_node::BareNode,
    http::HttpServer,
    invariants::{self, Secrets},
    link::{Fault, Link},
    machine::{self, Machine, in_time, pause},
    mcp::{LEGACY, Session},
    node::Node,
    outcome::{Outcome, Status},
    pattern,
    relay::Relay,
    upstream::Upstream,
};

/// How the steps begin that compare the state with what it was before the last action.
const COMPARING_STEPS: [&str; 3] = ["it is ", "it exits ", "nothing has changed"];

/// A command that runs on one of the machines while other steps are taken.
#[derive(Debug)]
pub struct Held {
    pub machine: usize,
    pub words: Vec<String>,
    pub child: Child,
}

#[derive(Debug, Default, cucumber::World)]
#[world(init = Self::new)]
pub struct World {
    /// Unless machines are named, the scenario's skein is made on the first.
    pub machines: Vec<Machine>,
    /// The machine on which actions happen.
    pub current: usize,
    pub relays: Vec<Relay>,
    pub bare_client: Option<BareClient>,
    /// By the name of the machine.
    pub nodes: BTreeMap<String, Node>,
    pub bare_node: Option<BareNode>,
    pub upstreams: Vec<Upstream>,
    pub held: Option<Held>,
    pub http: Option<HttpServer>,
    pub secrets: Secrets,
    pub session: Option<Session>,
    pub remembered: HashMap<String, String>,
    pub last: Outcome,
    /// The last action failed, and no step has yet said that it should.
    unexpected_failure: bool,
    /// An action that was allowed to fail did so.
    pub excused: bool,
    steps: Vec<Step>,
    state_before: Option<String>,
}

impl World {
    fn new() -> Self {
        let remembered = [("secret".into(), invariants::secret())].into();
        Self { machines: vec![Machine::default()], remembered, ..Self::default() }
    }

    pub fn begin(&mut self, scenario: &Scenario) {
        self.steps = scenario.steps.clone();
    }

    pub async fn finish(&mut self) {
        self.outcome();
        self.stop_server().await;
        if let Some(server) = self.http.take() {
            self.conclude_process(&["braid".into()], server.stop(Signal::KILL).await);
        }
        for node in self.nodes.values_mut() {
            node.finish().await;
            self.secrets.assert_absent("a node's output", &node.printed());
        }
        for relay in &self.relays {
            invariants::assert_unseen("the relay", &relay.traces(), &self.secrets.halves());
        }
    }

    pub fn machine(&self) -> &Machine {
        &self.machines[self.current]
    }

    pub fn machine_mut(&mut self) -> &mut Machine {
        &mut self.machines[self.current]
    }

    /// Goes to the machine of that name. A new one gets its own link to the first relay.
    pub async fn visit(&mut self, name: &str) {
        self.outcome();
        let known = self.machines.iter().position(|machine| machine.name.as_deref() == Some(name));
        self.current = known.unwrap_or(self.machines.len());
        if known.is_none() {
            self.machines.push(Machine::named(name));
            self.relays[0].relink(name, Fault::None).await;
        }
    }

    pub fn link(&self) -> &Link {
        &self.relays[0].links[self.machine().name.as_ref().expect("a named machine")]
    }

    /// The last action's outcome. An action must succeed unless a step expects otherwise.
    pub fn outcome(&self) -> &Outcome {
        assert!(!self.unexpected_failure, "the last action failed");
        &self.last
    }

    pub fn expect_failure(&mut self, allowed: &[Status]) {
        assert!(allowed.contains(&self.last.status), "expected {allowed:?}");
        self.unexpected_failure = false;
    }

    /// Begins an action. An export costs a process, so it is taken only if a step will compare it.
    pub async fn prepare(&mut self, action: &Step) {
        self.outcome();
        let later = self.steps.iter().skip_while(|s| s.position != action.position);
        let compared = (later.skip(1).take_while(|s| s.ty == StepType::Then))
            .any(|s| COMPARING_STEPS.iter().any(|c| s.value.starts_with(c)));
        self.state_before = None;
        if compared {
            self.state_before = Some(self.state().await);
        }
    }

    pub fn conclude(&mut self, outcome: Outcome) {
        self.unexpected_failure = outcome.status != Status::Success;
        self.last = outcome;
    }

    pub async fn assert_unchanged(&self) {
        let before = self.state_before.as_ref().expect("an action comes first");
        let after = self.state().await;
        let only_in = |one: &str, other: &str| -> String {
            let lines = one.split_inclusive('\n');
            lines.filter(|line| !other.contains(line)).collect()
        };
        assert!(
            *before == after,
            "the state changed from:\n{}to:\n{}",
            only_in(before, &after),
            only_in(&after, before)
        );
    }

    /// What a refusal must not change: the node, on a machine that has one, or else the skein.
    async fn state(&self) -> String {
        if self.has_node() { self.node_state().await } else { self.export().await }
    }

    /// The export of the scenario's own skein; empty if it has none.
    pub async fn export(&self) -> String {
        match self.secrets.0.is_empty() {
            true => String::new(),
            false => self.observe(&["export"]).await.output,
        }
    }

    /// Queries the scenario's own skein, whatever the scenario has done to its configuration.
    /// On a named machine it queries that replica, offline, so that looking syncs nothing.
    pub async fn observe(&self, arguments: &[&str]) -> Outcome {
        let (mut command, (variable, value)) = match self.machine().name {
            Some(_) => (self.machine().command(&["braid".into()]), ("BRAID_SYNC_URL", machine::dead_sync_server())),
            None => (self.machines[0].standard_command("braid"), ("BRAID_DOC_ID", self.secrets.0[0].clone())),
        };
        command.args(arguments).env(variable, value);
        let outcome = Outcome::of_process(machine::run(&mut command, "").await);
        assert!(outcome.status == Status::Success, "{arguments:?}:{outcome}");
        self.secrets.assert_absent("stdout", &outcome.output);
        invariants::assert_records_valid(&outcome.result);
        outcome
    }

    pub async fn run(&mut self, words: &[String], input: &str, stdout: Stdio) {
        let mut command = self.machine().command(words);
        let output = machine::run(command.stdout(stdout), input).await;
        self.conclude_process(words, output);
        if self.has_node() && words.windows(2).any(|pair| pair == ["capability", "add"] || pair == ["share", "tools"]) {
            self.learn_capabilities().await;
        }
    }

    pub async fn run_line(&mut self, line: &str) {
        self.run(&self.words(line), "", Stdio::piped()).await;
    }

    pub async fn succeed(&mut self, line: &str) {
        self.run_line(line).await;
        self.outcome();
    }

    pub fn conclude_process(&mut self, words: &[String], output: Output) {
        self.conclude(Outcome::of_process(output));
        if words[0] != "braid" {
            return;
        }

        let has = |word: &str| words.iter().any(|w| w == word);
        if has("init") || has("rotate") {
            self.learn_doc_ids();
        }
        // A rotation cannot rewrite a variable, so it prints the new id, though never the old.
        if let (true, Some(Some(old))) = (has("rotate"), self.machine().variables.get("BRAID_DOC_ID")) {
            Secrets(vec![old.clone()]).assert_absent("stdout", &self.last.output);
        } else if (has("mcp") || !has("secret")) && !has("--print-only") {
            self.secrets.assert_absent("stdout", &self.last.output);
        }
        self.secrets.assert_absent("stderr", &self.last.diagnostics);
        invariants::assert_records_valid(&self.last.result);
        if has("export") && !has("--json") {
            invariants::exported_records(&self.last.output);
        }
    }

    /// Takes note of a doc id that `init` or `rotate` wrote or printed.
    pub fn learn_doc_ids(&mut self) {
        let machine = self.machine();
        let files = [machine.working_directory.join(".braid.toml"), machine.path("~/.config/braid/projects.toml")];
        let in_toml = |text: &str| {
            let table: DocumentMut = text.parse().ok()?;
            let id = table.get("doc_id").or_else(|| table.get("projects")?.get("demo")?.get("doc_id"));
            id?.as_str().map(String::from)
        };
        let [written, users] = files.map(|file| in_toml(&fs::read_to_string(file).ok()?));
        let returned = self.last.result["doc_id"].as_str().map(String::from);
        for id in [written, users, returned, in_toml(&self.last.output)].into_iter().flatten() {
            if !self.secrets.0.contains(&id) {
                self.secrets.0.push(id);
            }
        }
        if let Some(session) = &mut self.session {
            session.secrets = self.secrets.clone();
        }
    }

    pub async fn start_server(&mut self, flags: &str, revision: &str) -> Value {
        self.stop_server().await;
        let command = self.machine().command(&self.words(&format!("braid mcp {flags}")));
        let (session, opening) = Session::open(command, revision, self.secrets.clone()).await;
        self.session = Some(session);
        opening
    }

    pub async fn stop_server(&mut self) {
        if let Some(session) = self.session.take() {
            session.kill().await;
        }
    }

    /// The running server, or else a new one that serves every tool.
    pub async fn server(&mut self) -> &mut Session {
        if self.session.is_none() {
            self.start_server("--enable-destructive", LEGACY).await;
        }
        self.session.as_mut().unwrap()
    }

    pub async fn call(&mut self, tool: &str, arguments: Value) {
        let server = self.server().await;
        let params = json!({"name": tool, "arguments": arguments});
        let reply = server.request("tools/call", params).await;
        let tools = server.tools.clone();
        self.conclude_call(&tools, tool, reply);
    }

    pub fn conclude_call(&mut self, tools: &[Value], tool: &str, reply: Value) {
        self.conclude(Outcome::of_call(reply));
        if self.last.status == Status::Success {
            let result = &self.last.result;
            assert!(result.is_object(), "the result has no structuredContent");
            if let Some(definition) = tools.iter().find(|definition| definition["name"] == tool) {
                invariants::assert_fits_output_schema(definition, result);
            }
            invariants::assert_records_valid(result);
        }
    }

    pub async fn read(&mut self, uri: &str) {
        let server = self.server().await;
        let reply = server.request("resources/read", json!({"uri": uri})).await;
        self.conclude(Outcome::of_read(reply));
        invariants::assert_records_valid(&self.last.result);
    }

    /// Reads a resource, which may fail at first, until it fits.
    pub async fn await_resource(&mut self, uri: &str, wanted: &Value) {
        in_time(&format!("{uri} to have {wanted}"), async {
            self.read(uri).await;
            while !pattern::matches(&self.last.result, wanted) {
                pause().await;
                self.read(uri).await;
            }
        })
        .await;
    }
}
