//! The `World` is one scenario's state. Every action passes through it, and so through the invariants.

use std::{collections::HashMap, fs, process::Stdio};

use cucumber::gherkin::{Scenario, Step, StepType};
use serde_json::{Value, json};
use toml_edit::DocumentMut;

use crate::{
    invariants::{self, Secrets},
    machine::{self, Machine},
    mcp::{LEGACY, Session},
    outcome::{Outcome, Status},
};

/// How the steps begin that compare the export with what it was before the last action.
const COMPARING_STEPS: [&str; 3] = ["it is ", "it exits ", "nothing has changed"];

#[derive(Debug, cucumber::World)]
#[world(init = Self::new)]
pub struct World {
    /// The scenario's skein is made on the first, and actions happen on the last.
    pub machines: Vec<Machine>,
    pub secrets: Secrets,
    pub session: Option<Session>,
    pub remembered: HashMap<String, String>,
    pub last: Outcome,
    /// The last action failed, and no step has yet said that it should.
    unexpected_failure: bool,
    steps: Vec<Step>,
    export_before: Option<String>,
}

impl World {
    fn new() -> Self {
        Self {
            machines: vec![Machine::default()],
            secrets: Secrets::default(),
            session: None,
            remembered: HashMap::new(),
            last: Outcome::default(),
            unexpected_failure: false,
            steps: Vec::new(),
            export_before: None,
        }
    }

    pub fn begin(&mut self, scenario: &Scenario) {
        self.steps = scenario.steps.clone();
    }

    pub async fn finish(&mut self) {
        self.outcome();
        self.stop_server().await;
    }

    pub fn machine(&self) -> &Machine {
        self.machines.last().unwrap()
    }

    pub fn machine_mut(&mut self) -> &mut Machine {
        self.machines.last_mut().unwrap()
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
        self.export_before = None;
        if compared {
            self.export_before = Some(self.export().await);
        }
    }

    pub fn conclude(&mut self, outcome: Outcome) {
        self.unexpected_failure = outcome.status != Status::Success;
        self.last = outcome;
    }

    pub async fn assert_unchanged(&self) {
        let before = self.export_before.as_ref().expect("an action comes first");
        let after = self.export().await;
        let only_in = |one: &str, other: &str| -> String {
            let lines = one.split_inclusive('\n');
            lines.filter(|line| !other.contains(line)).collect()
        };
        assert!(
            *before == after,
            "the export changed from:\n{}to:\n{}",
            only_in(before, &after),
            only_in(&after, before)
        );
    }

    /// The export of the scenario's own skein; empty if it has none.
    pub async fn export(&self) -> String {
        match self.secrets.0.is_empty() {
            true => String::new(),
            false => self.observe(&["export"]).await.output,
        }
    }

    /// Queries the scenario's own skein, whatever the scenario has done to its configuration.
    pub async fn observe(&self, arguments: &[&str]) -> Outcome {
        let mut command = self.machines[0].standard_command("braid");
        command.args(arguments).env("BRAID_DOC_ID", &self.secrets.0[0]);
        let outcome = Outcome::of_process(machine::run(&mut command, "").await);
        assert!(outcome.status == Status::Success, "{arguments:?}:{outcome}");
        self.secrets.assert_absent("stdout", &outcome.output);
        invariants::assert_records_valid(&outcome.result);
        outcome
    }

    pub async fn run(&mut self, words: &[String], input: &str, stdout: Stdio) {
        let mut command = self.machine().command(words);
        let output = machine::run(command.stdout(stdout), input).await;
        self.conclude(Outcome::of_process(output));
        if words[0] != "braid" {
            return;
        }

        let has = |word: &str| words.iter().any(|w| w == word);
        if has("init") {
            self.learn_doc_ids();
        }
        if !has("secret") && !has("--print-only") {
            self.secrets.assert_absent("stdout", &self.last.output);
        }
        self.secrets.assert_absent("stderr", &self.last.diagnostics);
        invariants::assert_records_valid(&self.last.result);
        if has("export") && !has("--json") {
            invariants::exported_records(&self.last.output);
        }
    }

    /// Takes note of a doc id that `init` wrote or printed.
    fn learn_doc_ids(&mut self) {
        let config = self.machine().working_directory.join(".braid.toml");
        let in_toml = |text: &str| {
            let table: DocumentMut = text.parse().ok()?;
            table.get("doc_id")?.as_str().map(String::from)
        };
        let written = fs::read_to_string(config).ok().and_then(|t| in_toml(&t));
        let returned = self.last.result["doc_id"].as_str().map(String::from);
        for id in [written, returned, in_toml(&self.last.output)].into_iter().flatten() {
            if !self.secrets.0.contains(&id) {
                self.secrets.0.push(id);
            }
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
        let definition = server.tools.iter().find(|t| t["name"] == tool).cloned();
        self.conclude(Outcome::of_call(reply));
        if self.last.status == Status::Success {
            let result = &self.last.result;
            assert!(result.is_object(), "the result has no structuredContent");
            invariants::assert_fits_output_schema(&definition.unwrap_or_default(), result);
            invariants::assert_records_valid(result);
        }
    }

    pub async fn read(&mut self, uri: &str) {
        let server = self.server().await;
        let reply = server.request("resources/read", json!({"uri": uri})).await;
        self.conclude(Outcome::of_read(reply));
        invariants::assert_records_valid(&self.last.result);
    }
}
