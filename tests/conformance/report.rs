//! Counts scenarios, and prints each failure with its requirements and the last action's outcome.

use std::collections::HashSet;

use cucumber::{
    Event, Writer, cli,
    event::{Cucumber, Feature, Hook, Rule, Scenario, Step, StepError},
    gherkin, parser, writer,
};

use crate::{coverage::Tagged, outcome::abridge, world::World};

#[derive(Default)]
pub struct Report {
    pub passed: usize,
    pub failed: usize,
    failing: HashSet<String>,
}

impl Report {
    pub fn fail(&mut self, why: &str) {
        self.failed += 1;
        println!("FAILED {why}\n");
    }

    fn record(&mut self, Tagged { label, tags }: Tagged, event: Scenario<World>) {
        let (step, why, world) = match event {
            Scenario::Step(step, event) | Scenario::Background(step, event) => match event {
                Step::Started | Step::Passed(..) => return,
                Step::Skipped => (spelled(&step), "no such step".into(), None),
                Step::Failed(.., world, error) => (spelled(&step), error.to_string(), world),
            },
            Scenario::Hook(hook, Hook::Failed(world, panic)) => {
                let why = StepError::Panic(panic).to_string();
                (format!("{hook} the scenario"), why, world)
            }
            Scenario::Finished if !self.failing.contains(&label) => return self.passed += 1,
            _ => return,
        };
        if self.failing.insert(label.clone()) {
            let why = why.trim_start_matches("Step panicked. Captured output: ");
            let last = world.map(|w| w.last.to_string()).unwrap_or_default();
            let (tags, why) = (tags.join(" @"), abridge(why));
            self.fail(&format!("{label}\n  @{tags}\n  {step}\n  {why}{last}"));
        }
    }
}

fn spelled(step: &gherkin::Step) -> String {
    format!("{}{}", step.keyword, step.value)
}

impl Writer<World> for Report {
    type Cli = cli::Empty;

    async fn handle_event(&mut self, event: parser::Result<Event<Cucumber<World>>>, _: &Self::Cli) {
        match event.map(Event::into_inner) {
            Ok(Cucumber::Feature(feature, Feature::Scenario(scenario, event))) => {
                self.record(Tagged::new(&feature, None, &scenario), event.event);
            }
            Ok(Cucumber::Feature(feature, Feature::Rule(rule, Rule::Scenario(scenario, event)))) => {
                self.record(Tagged::new(&feature, Some(&rule), &scenario), event.event);
            }
            Ok(_) => {}
            Err(error) => self.fail(&error.to_string()),
        }
    }
}

// Each failure is printed whole, so events may arrive in any order.
impl writer::Normalized for Report {}
