//! A `Node` is a machine's `braid node run`, and the `World` methods here look at what nodes hold.

use std::{fs, process::Output};

use rustix::process::Signal;
use serde_json::Value;
use tempfile::NamedTempFile;
use tokio::process::{Child, Command};

use crate::{
    invariants,
    machine::{self, in_time, pause},
    outcome::{Outcome, Status},
    world::World,
};

#[derive(Debug, Default)]
pub struct Node {
    process: Option<Child>,
    /// The stdout and stderr of each run.
    logs: Vec<NamedTempFile>,
}

impl Node {
    pub async fn start(&mut self, mut command: Command) {
        assert!(self.process.is_none(), "the node is running");
        let log = NamedTempFile::new().unwrap();
        let file = log.reopen().unwrap();
        let mut child = command.stdout(file.try_clone().unwrap()).stderr(file).spawn().expect("the node should start");
        let path = log.path().to_owned();
        self.logs.push(log);
        in_time("the node to run", async {
            while !fs::read_to_string(&path).unwrap().contains("node running") {
                assert!(child.try_wait().unwrap().is_none(), "the node ended: {}", self.printed());
                pause().await;
            }
        })
        .await;
        self.process = Some(child);
    }

    pub async fn stop(&mut self, signal: Signal) -> Output {
        let status = machine::stop(self.process.take().expect("a running node"), signal).await;
        Output { status, stdout: Vec::new(), stderr: self.printed().into() }
    }

    /// Ends a node that the scenario left running, which must not have ended by itself.
    pub async fn finish(&mut self) {
        if let Some(child) = &mut self.process {
            assert!(child.try_wait().unwrap().is_none(), "the node ended: {}", self.printed());
            self.stop(Signal::KILL).await;
        }
    }

    pub fn printed(&self) -> String {
        self.logs.iter().map(|log| String::from_utf8_lossy(&fs::read(log).unwrap()).into_owned()).collect()
    }
}

impl World {
    pub fn has_node(&self) -> bool {
        self.machine().name.as_ref().is_some_and(|name| self.nodes.contains_key(name))
    }

    /// The JSON of a command that only looks, which does not count as an action.
    pub async fn look(&self, line: &str) -> Value {
        let mut command = self.machine().command(&self.words(line));
        let outcome = Outcome::of_process(machine::run(command.arg("--json"), "").await);
        assert!(outcome.status == Status::Success, "{line}:{outcome}");
        self.secrets.assert_absent(line, &format!("{}{}", outcome.output, outcome.diagnostics));
        invariants::assert_records_valid(&outcome.result);
        outcome.result
    }

    /// Looks until `holds`, and shows the last look if it never does.
    pub async fn await_look(&self, line: &str, holds: impl Fn(&Value) -> bool) -> Value {
        let mut seen = Value::Null;
        let looking = tokio::time::timeout(machine::DEADLINE, async {
            loop {
                seen = self.look(line).await;
                if holds(&seen) {
                    return;
                }
                pause().await;
            }
        });
        assert!(looking.await.is_ok(), "gave up waiting, and `{line}` gives {seen}");
        seen
    }

    /// Keeps the id of each of this node's capabilities, for `${cap:NAME}`.
    pub async fn learn_capabilities(&mut self) {
        for capability in self.look("braid capability list").await.as_array().expect("a list") {
            let [name, id] = ["name", "id"].map(|key| capability[key].as_str().expect("a name and an id"));
            self.remembered.insert(format!("cap:{name}"), id.into());
        }
    }

    /// What a refusal must leave as it was, a line each. Running nodes write when they like, so then appends are left out.
    pub async fn node_state(&self) -> String {
        let mut state = String::new();
        for list in ["capability", "contact", "node"] {
            state += &format!("{}\n", self.look(&format!("braid {list} list")).await);
        }
        if self.nodes.values().all(|node| node.process.is_none()) {
            state += &format!("{} appends\n", self.relays.iter().map(|relay| relay.appends()).sum::<usize>());
        }
        state
    }
}
