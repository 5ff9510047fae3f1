//! The [`Settings`] of a run, with every default filled in, and its [`Selection`] of scenarios.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use cucumber::gherkin::tagexpr::TagOperation;
use cucumber::tag::Ext as _;

use super::scenario::Scenario;

/// What a run is to do.
pub struct Settings {
    /// How this process was started. The self-check starts its own runs in the same way.
    pub launcher: Launcher,
    /// The braid under test.
    pub binary: PathBuf,
    /// The braid that the self-check wraps in faults, which must have none of its own.
    pub sound_binary: PathBuf,
    /// A command line that replaces the words `braid relay`.
    pub relay_command: Option<OsString>,
    /// The folder that holds `features` and `spec`. `None` means the embedded copy.
    pub suite_folder: Option<PathBuf>,
    /// Which scenarios run.
    pub selection: Selection,
    /// Whether a run with no scenario may pass.
    pub allows_empty_selection: bool,
    /// Whether the suite checks itself.
    pub self_check: SelfCheck,
    /// How many scenarios run at once.
    pub concurrency: NonZeroUsize,
    /// The list of scenarios that are expected to fail.
    pub known_failures_file: Option<PathBuf>,
    /// Where the JUnit XML goes, if anywhere.
    pub junit_file: Option<PathBuf>,
}

impl Settings {
    /// Whether `scenario` is to run.
    pub fn selects(&self, scenario: &Scenario) -> bool {
        self.self_check != SelfCheck::Only && self.selection.contains(scenario)
    }
}

/// The two ways to start the runner.
#[derive(Clone, Copy)]
pub enum Launcher {
    /// `braid-conformance`, whose first argument is the binary.
    Program,
    /// `cargo test --test conformance`, which takes another binary from `BRAID_UNDER_TEST`.
    CargoTest,
}

/// Whether a run checks that the suite catches a faulty braid.
#[derive(Clone, Copy, PartialEq)]
pub enum SelfCheck {
    Skip,
    AfterScenarios,
    /// No scenarios run but those that the checks start.
    Only,
}

/// A choice of scenarios, by parts of their names and by tags.
pub struct Selection {
    /// A scenario's name must contain one of these, unless there are none.
    pub included: Vec<String>,
    /// A scenario's name must contain none of these.
    pub skipped: Vec<String>,
    /// An expression that a scenario's tags must satisfy.
    pub tags: Option<TagOperation>,
}

impl Selection {
    /// Whether any scenario may be left out for its name.
    pub fn filters_by_name(&self) -> bool {
        !self.included.is_empty() || !self.skipped.is_empty()
    }

    /// The names and tags that were given, and that no scenario has. They are probably mistyped.
    pub fn filters_that_match_nothing(&self, scenarios: &[Scenario]) -> Vec<String> {
        let mut unmatched = Vec::new();
        for part in &self.included {
            if !scenarios.iter().any(|scenario| scenario.to_string().contains(part)) {
                unmatched.push(format!("the name {part:?}"));
            }
        }
        for tag in self.tags.iter().flat_map(tags_in) {
            if !scenarios.iter().any(|scenario| scenario.has_tag(tag)) {
                unmatched.push(format!("the tag @{tag}"));
            }
        }
        unmatched
    }

    fn contains(&self, scenario: &Scenario) -> bool {
        let full_name = scenario.to_string();
        let is_included = self.included.is_empty() || self.included.iter().any(|part| full_name.contains(part));
        let is_skipped = self.skipped.iter().any(|part| full_name.contains(part));
        let has_the_tags = self.tags.as_ref().is_none_or(|expression| expression.eval(&scenario.tags));

        is_included && !is_skipped && has_the_tags
    }
}

/// Every tag that an expression names, without its `@`.
fn tags_in(expression: &TagOperation) -> Vec<&str> {
    match expression {
        TagOperation::Tag(tag) => vec![tag],
        TagOperation::Not(inner) => tags_in(inner),
        TagOperation::And(left, right) | TagOperation::Or(left, right) => [tags_in(left), tags_in(right)].concat(),
    }
}
