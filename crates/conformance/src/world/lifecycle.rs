//! The start and the end of a scenario, and the comparison of the state before and after an action.
//!
//! An *action* is a command or a request that the scenario's user makes. The *state* is what a refused action must
//! leave unchanged: the skein's export or, on a machine with a node, that node's lists.

use cucumber::gherkin::{Scenario, Step, StepType};
use rustix::process::Signal;

use super::state::World;
use crate::checks::secrets::assert_unseen;

/// A step that begins with one of these may compare the state with what it was before the last action.
const COMPARING_STEP_PREFIXES: [&str; 3] = ["it is ", "it exits ", "nothing has changed"];

impl World {
    /// Runs before the first step.
    pub fn begin_scenario(&mut self, scenario: &Scenario, is_over_git: bool) {
        self.is_over_git = is_over_git;
        self.steps = scenario.steps.clone();
    }

    /// Runs after the last step. It stops the servers and nodes, and checks them and the relays for leaks.
    pub async fn finish_scenario(&mut self) {
        self.assert_no_unexpected_failure();

        self.stop_server().await;
        if let Some(session) = self.http_session.take() {
            let output = session.stop(Signal::KILL).await;
            self.record_braid_process(&[], output);
        }

        for node in self.nodes.values_mut() {
            node.finish().await;
            self.secrets.assert_absent("a node's output", &node.printed());
        }
        for relay in &self.relays {
            assert_unseen("the relay", &relay.observable_data(), &self.secrets.fragments());
        }
    }

    /// Runs before the action of `step`. It checks that the previous action did not fail unexpectedly, and saves the
    /// state for `assert_unchanged`.
    ///
    /// Reading the state starts a process, so it is done only if a later step will compare it.
    pub async fn begin_action(&mut self, step: &Step) {
        self.assert_no_unexpected_failure();

        self.state_before_action = None;
        if self.is_state_compared_after(step) {
            self.state_before_action = Some(self.read_state().await);
        }
    }

    /// Whether one of the `Then` steps that directly follow `action` compares the state.
    fn is_state_compared_after(&self, action: &Step) -> bool {
        let Some(index) = self.steps.iter().position(|step| step.position == action.position) else {
            // A step of a background is not among the scenario's own.
            return false;
        };
        let mut judging_steps = self.steps[index + 1..].iter().take_while(|step| step.ty == StepType::Then);
        judging_steps.any(|step| COMPARING_STEP_PREFIXES.iter().any(|prefix| step.value.starts_with(prefix)))
    }

    /// Checks that the last action changed nothing.
    pub async fn assert_unchanged(&self) {
        let before = self.state_before_action.as_ref().expect("an action comes first");
        let after = self.read_state().await;

        if *before != after {
            let removed = lines_only_in(before, &after);
            let added = lines_only_in(&after, before);
            panic!("the state changed from:\n{removed}to:\n{added}");
        }
    }

    /// What a refusal must not change: the node, on a machine that has one, or else the skein.
    async fn read_state(&self) -> String {
        if self.has_node() { self.read_node_state().await } else { self.export().await }
    }

    /// A line for each of the node's lists, and one for the number of appends to all relays.
    async fn read_node_state(&self) -> String {
        let mut state = String::new();
        for noun in ["capability", "contact", "node"] {
            let list = self.query(&format!("braid {noun} list")).await;
            state += &format!("{list}\n");
        }

        // A running node may append at any time, so the count is included only when no node is running.
        let is_any_node_running = self.nodes.values().any(|node| node.is_started());
        if !is_any_node_running {
            let append_count: usize = self.relays.iter().map(|relay| relay.append_count()).sum();
            state += &format!("{append_count} appends\n");
        }
        state
    }
}

fn lines_only_in(text: &str, other: &str) -> String {
    text.split_inclusive('\n').filter(|line| !other.contains(line)).collect()
}
