//! The [`Report`] holds a [`Verdict`] for each scenario that ran, and prints each failure as it is added.

use std::time::Duration;

use super::scenario::Scenario;

/// How a scenario ended. A failure holds the step, the reason and the last outcome, as text.
#[derive(PartialEq)]
pub enum Verdict {
    Passed,
    Failed(String),
    /// It failed, and the known failures list it.
    KnownFailure(String),
    /// It passed, though the known failures list it.
    UnexpectedPass,
}

/// One scenario that has run.
pub struct ScenarioResult {
    pub scenario: Scenario,
    pub verdict: Verdict,
    pub duration: Duration,
}

impl ScenarioResult {
    /// Why this scenario fails the run, if it does.
    pub fn failure(&self) -> Option<&str> {
        match &self.verdict {
            Verdict::Failed(reason) => Some(reason),
            Verdict::UnexpectedPass => Some("it passes, so take it out of the known failures"),
            Verdict::Passed | Verdict::KnownFailure(_) => None,
        }
    }

    /// Whether it failed as it was expected to.
    pub fn is_known_failure(&self) -> bool {
        matches!(self.verdict, Verdict::KnownFailure(_))
    }
}

/// All that a run has found.
#[derive(Default)]
pub struct Report {
    /// In the order in which the scenarios ended.
    pub results: Vec<ScenarioResult>,
    /// What is wrong with the run as a whole. No known failure excuses these.
    pub problems: Vec<String>,
}

impl Report {
    /// Adds a scenario's result, and prints it if it fails the run.
    pub fn add_result(&mut self, result: ScenarioResult) {
        if let Some(reason) = result.failure() {
            let tags = result.scenario.tags.join(" @");
            println!("FAILED {}\n  @{tags}\n  {reason}\n", result.scenario);
        }
        self.results.push(result);
    }

    /// Adds and prints a problem of the run as a whole.
    pub fn add_problem(&mut self, problem: String) {
        println!("FAILED {problem}\n");
        self.problems.push(problem);
    }

    /// How many scenarios fail the run.
    pub fn failed_scenario_count(&self) -> usize {
        self.results.iter().filter(|result| result.failure().is_some()).count()
    }

    /// How many scenarios and problems fail the run.
    pub fn failure_count(&self) -> usize {
        self.failed_scenario_count() + self.problems.len()
    }

    /// The last line of a run, such as `12 passed, 1 failed, 2 known to fail`.
    pub fn totals(&self) -> String {
        let passed = self.results.iter().filter(|result| result.verdict == Verdict::Passed).count();
        let known = self.results.iter().filter(|result| result.is_known_failure()).count();

        let mut totals = format!("{passed} passed, {} failed", self.failure_count());
        if known > 0 {
            totals += &format!(", {known} known to fail");
        }
        totals
    }
}
