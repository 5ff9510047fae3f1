//! The `Report` gives each scenario a `Verdict`, and prints each failure with its requirements and the last outcome.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use cucumber::{
    Event, Writer, cli,
    event::{self, Cucumber, Feature, Hook, Rule, Step, StepError},
    gherkin, parser, writer,
};

use crate::{known::KnownFailures, outcome::abridge, scenario::Scenario, world::World};

/// Steps compare what they found with what they expected, in that order.
const EQUALITY_WORDS: [(&str, &str); 3] =
    [("assertion `left == right` failed", "they differ"), ("\n  left:", "\n  found:"), ("\n right:", "\n  expected:")];

#[derive(PartialEq)]
pub enum Verdict {
    Passed,
    Failed(String),
    /// It failed, as the known failures say that it does.
    Known(String),
    /// It passed, though the known failures list it.
    Mended,
}

pub struct Case {
    pub scenario: Scenario,
    pub verdict: Verdict,
    pub time: Duration,
}

impl Case {
    /// Why it fails the run, if it does.
    pub fn complaint(&self) -> Option<&str> {
        match &self.verdict {
            Verdict::Failed(why) => Some(why),
            Verdict::Mended => Some("it passes, so take it out of the known failures"),
            Verdict::Passed | Verdict::Known(_) => None,
        }
    }
}

#[derive(Default)]
pub struct Report {
    pub known: KnownFailures,
    pub cases: Vec<Case>,
    /// What is wrong with the run as a whole. No known failure excuses these.
    pub problems: Vec<String>,
    /// When each began, and its first failure.
    running: HashMap<Scenario, (Instant, Option<String>)>,
}

impl Report {
    pub fn expecting(known: KnownFailures) -> Self {
        Self { known, ..Self::default() }
    }

    pub fn fail(&mut self, problem: String) {
        println!("FAILED {problem}\n");
        self.problems.push(problem);
    }

    pub fn failures(&self) -> usize {
        self.problems.len() + self.cases.iter().filter_map(Case::complaint).count()
    }

    pub fn totals(&self) -> String {
        let passed = self.cases.iter().filter(|case| case.verdict == Verdict::Passed).count();
        let known = self.cases.iter().filter(|case| matches!(case.verdict, Verdict::Known(_))).count();
        let known = if known > 0 { format!(", {known} known to fail") } else { String::new() };
        format!("{passed} passed, {} failed{known}", self.failures())
    }

    fn record(&mut self, scenario: Scenario, event: event::Scenario<World>) {
        let spelled = |step: &gherkin::Step| format!("{}{}", step.keyword, step.value);
        let (step, error, world) = match event {
            event::Scenario::Started => return drop(self.running.insert(scenario, (Instant::now(), None))),
            event::Scenario::Finished => return self.conclude(scenario),
            event::Scenario::Step(step, event) | event::Scenario::Background(step, event) => match event {
                Step::Started | Step::Passed(..) => return,
                Step::Skipped => (spelled(&step), StepError::NotFound, None),
                Step::Failed(.., world, error) => (spelled(&step), error, world),
            },
            event::Scenario::Hook(hook, Hook::Failed(world, panic)) => {
                (format!("{hook} the scenario"), StepError::Panic(panic), world)
            }
            _ => return,
        };
        if !matches!(error, StepError::Panic(_)) {
            self.fail(format!("{scenario}: needs exactly one definition of: {step}"));
        }
        let why = abridge(error.to_string().trim_start_matches("Step panicked. Captured output: "));
        let why = EQUALITY_WORDS.iter().fold(why, |why, (rust, plain)| why.replacen(rust, plain, 1));
        let last = world.map(|w| w.last.to_string()).unwrap_or_default();
        self.running.get_mut(&scenario).unwrap().1.get_or_insert(format!("{step}\n  {why}{last}"));
    }

    fn conclude(&mut self, scenario: Scenario) {
        let (start, failure) = self.running.remove(&scenario).unwrap();
        let verdict = match (failure, self.known.include(&scenario)) {
            (None, false) => Verdict::Passed,
            (None, true) => Verdict::Mended,
            (Some(why), false) => Verdict::Failed(why),
            (Some(why), true) => Verdict::Known(why),
        };
        let case = Case { scenario, verdict, time: start.elapsed() };
        if let Some(why) = case.complaint() {
            println!("FAILED {}\n  @{}\n  {why}\n", case.scenario, case.scenario.tags.join(" @"));
        }
        self.cases.push(case);
    }
}

impl Writer<World> for Report {
    type Cli = cli::Empty;

    async fn handle_event(&mut self, event: parser::Result<Event<Cucumber<World>>>, _: &Self::Cli) {
        match event.map(Event::into_inner) {
            Ok(Cucumber::Feature(feature, Feature::Scenario(scenario, event))) => {
                self.record(Scenario::new(&feature, None, &scenario), event.event);
            }
            Ok(Cucumber::Feature(feature, Feature::Rule(rule, Rule::Scenario(scenario, event)))) => {
                self.record(Scenario::new(&feature, Some(&rule), &scenario), event.event);
            }
            Ok(_) => {}
            Err(error) => self.fail(error.to_string()),
        }
    }
}

// Each failure is printed whole, so the events of different scenarios may arrive in any order.
impl writer::Normalized for Report {}
