//! The [`Recorder`] turns cucumber's events into a [`Report`], and keeps the progress up to date.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Instant;

use cucumber::event::{self, Cucumber, Feature, Hook, Rule, Step, StepError};
use cucumber::{Event, Writer, cli, gherkin, parser, writer};

use super::known_failures::KnownFailures;
use super::progress::Progress;
use super::report::{Report, ScenarioResult, Verdict};
use super::scenario::Scenario;
use crate::text::abridge;
use crate::world::World;

/// Plainer words for the parts of a failed `assert_eq!`. Steps give it what they found, then what they expected.
const ASSERT_EQ_REWORDINGS: [(&str, &str); 3] =
    [("assertion `left == right` failed", "they differ"), ("\n  left:", "\n  found:"), ("\n right:", "\n  expected:")];

/// Listens to cucumber while the scenarios run.
pub struct Recorder {
    report: Report,
    known_failures: KnownFailures,
    /// The run shares this, to make it tick.
    progress: Rc<RefCell<Progress>>,
    running: HashMap<Scenario, RunningScenario>,
}

struct RunningScenario {
    started_at: Instant,
    first_failure: Option<String>,
}

impl Recorder {
    /// A recorder with an empty report.
    pub fn new(known_failures: KnownFailures, progress: Rc<RefCell<Progress>>) -> Self {
        Self { report: Report::default(), known_failures, progress, running: HashMap::new() }
    }

    /// Ends the recording.
    pub fn into_report(self) -> Report {
        self.progress.borrow().erase();
        self.report
    }

    fn record(&mut self, scenario: Scenario, event: event::Scenario<World>) {
        match event {
            event::Scenario::Started => {
                self.running.insert(scenario, RunningScenario { started_at: Instant::now(), first_failure: None });
            }
            event::Scenario::Step(step, event) | event::Scenario::Background(step, event) => {
                self.record_step(&scenario, &step, event);
            }
            event::Scenario::Hook(hook, Hook::Failed(world, panic)) => {
                let place = format!("{hook} the scenario");
                self.record_failure(&scenario, &place, &StepError::Panic(panic), world.as_deref());
            }
            event::Scenario::Finished => self.record_end(scenario),
            _ => {}
        }
    }

    fn record_step(&mut self, scenario: &Scenario, step: &gherkin::Step, event: Step<World>) {
        let place = format!("{}{}", step.keyword, step.value);
        match event {
            Step::Started | Step::Passed(..) => {}
            // Cucumber skips a step for which it has no definition.
            Step::Skipped => self.record_failure(scenario, &place, &StepError::NotFound, None),
            Step::Failed(.., world, error) => self.record_failure(scenario, &place, &error, world.as_deref()),
        }
    }

    /// Keeps the reason for a failure, unless the scenario has already failed. `place` is the step or hook that failed.
    fn record_failure(&mut self, scenario: &Scenario, place: &str, error: &StepError, world: Option<&World>) {
        // A step that ran fails by panicking. Any other error means that the step has no definition, or several.
        let is_fault_of_suite = !matches!(error, StepError::Panic(_));
        if is_fault_of_suite {
            self.add_problem(format!("{scenario}: needs exactly one definition of: {place}"));
        }

        let reason = plain_reason(error);
        let last_outcome = world.map(|world| world.last.to_string()).unwrap_or_default();
        let running = self.running.get_mut(scenario).expect("a scenario starts before it fails");
        running.first_failure.get_or_insert(format!("{place}\n  {reason}{last_outcome}"));
    }

    /// Gives a finished scenario its verdict, and adds it to the report.
    fn record_end(&mut self, scenario: Scenario) {
        let running = self.running.remove(&scenario).expect("a scenario starts before it ends");
        let is_known_failure = self.known_failures.contains(&scenario);
        let verdict = match running.first_failure {
            None if is_known_failure => Verdict::UnexpectedPass,
            None => Verdict::Passed,
            Some(reason) if is_known_failure => Verdict::KnownFailure(reason),
            Some(reason) => Verdict::Failed(reason),
        };

        self.progress.borrow().erase();
        self.report.add_result(ScenarioResult { scenario, verdict, duration: running.started_at.elapsed() });
        self.progress.borrow_mut().advance(self.report.failed_scenario_count());
    }

    fn add_problem(&mut self, problem: String) {
        self.progress.borrow().erase();
        self.report.add_problem(problem);
    }
}

/// Why a step failed, without the words that only a Rust programmer would know.
fn plain_reason(error: &StepError) -> String {
    let mut reason = abridge(error.to_string().trim_start_matches("Step panicked. Captured output: "));
    for (rust_words, plain_words) in ASSERT_EQ_REWORDINGS {
        reason = reason.replacen(rust_words, plain_words, 1);
    }
    reason
}

impl Writer<World> for Recorder {
    type Cli = cli::Empty;

    async fn handle_event(&mut self, event: parser::Result<Event<Cucumber<World>>>, _: &Self::Cli) {
        match event.map(Event::into_inner) {
            Ok(Cucumber::Feature(feature, Feature::Scenario(scenario, attempt))) => {
                self.record(Scenario::new(&feature, None, &scenario), attempt.event);
            }
            Ok(Cucumber::Feature(feature, Feature::Rule(rule, Rule::Scenario(scenario, attempt)))) => {
                self.record(Scenario::new(&feature, Some(&rule), &scenario), attempt.event);
            }
            Ok(_) => {}
            Err(error) => self.add_problem(error.to_string()),
        }
    }
}

// Each failure is printed whole, so the events of different scenarios may arrive in any order.
impl writer::Normalized for Recorder {}
