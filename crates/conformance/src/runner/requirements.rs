//! The [`Requirements`] that the spec defines: where the scenarios disagree with them, and which a run has met.
//!
//! A *profile* is a part of the spec that an implementation may claim to meet, such as `core` or `sync`. Each
//! requirement and each scenario belongs to one. A scenario *cites* a requirement by having its id as a tag.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use super::report::{ScenarioResult, Verdict};
use super::scenario::{PROFILES, Scenario};

/// A row of a Markdown table whose first two cells are an id, such as `TIER-2`, and a profile.
static REQUIREMENT_ROW: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^\| *(?<id>[A-Z]+-\d+) *\| *(?<profile>\w*)(?<rest>.*)").unwrap());

/// For each scenario that ran, whether it passed.
type PassedByScenario<'a> = HashMap<&'a Scenario, bool>;

fn passed_by_scenario(results: &[ScenarioResult]) -> PassedByScenario<'_> {
    results.iter().map(|result| (&result.scenario, result.verdict == Verdict::Passed)).collect()
}

/// Every requirement of the spec, in the order of its pages.
#[derive(Default)]
pub struct Requirements(Vec<Requirement>);

struct Requirement {
    id: String,
    profile: String,
    /// What it requires, in the words of the spec.
    text: String,
}

/// What a run has shown of one requirement.
enum RequirementStatus {
    Met,
    NotMet,
    NotRun,
}

impl Requirement {
    /// Whether `scenario` cites this requirement and belongs to its profile.
    fn is_tested_by(&self, scenario: &Scenario) -> bool {
        scenario.has_tag(&self.id) && scenario.has_tag(&self.profile)
    }

    /// A requirement is met if every scenario that tests it has run and passed.
    fn status(&self, scenarios: &[Scenario], passed: &PassedByScenario) -> RequirementStatus {
        let tests: Vec<_> = scenarios.iter().filter(|scenario| self.is_tested_by(scenario)).collect();
        let has_failed = tests.iter().any(|test| passed.get(test) == Some(&false));
        let have_all_run = !tests.is_empty() && tests.iter().all(|test| passed.contains_key(test));

        if has_failed {
            RequirementStatus::NotMet
        } else if have_all_run {
            RequirementStatus::Met
        } else {
            RequirementStatus::NotRun
        }
    }
}

impl Requirements {
    /// Adds the requirements in the tables of one page of the spec.
    pub fn add_from_page(&mut self, markdown: &str) {
        for row in REQUIREMENT_ROW.captures_iter(markdown) {
            let text = row["rest"].trim_matches([' ', '|', '\r']).to_owned();
            self.0.push(Requirement { id: row["id"].to_owned(), profile: row["profile"].to_owned(), text });
        }
    }

    /// Whether the spec has a requirement with this id.
    pub fn defines(&self, id: &str) -> bool {
        self.0.iter().any(|requirement| requirement.id == id)
    }

    /// A paragraph for each requirement that the run has shown not to be met. An installed runner has no spec to read.
    pub fn unmet_in_full(&self, scenarios: &[Scenario], results: &[ScenarioResult]) -> String {
        let passed = passed_by_scenario(results);
        let mut paragraphs = String::new();
        for requirement in &self.0 {
            if let RequirementStatus::NotMet = requirement.status(scenarios, &passed) {
                paragraphs += &format!("{} requires: {}\n\n", requirement.id, requirement.text);
            }
        }
        paragraphs
    }

    /// A message for each way in which the spec and the scenarios disagree.
    pub fn disagreements_with(&self, scenarios: &[Scenario]) -> Vec<String> {
        let mut messages = self.faults_of_requirements(scenarios);

        let mut names_seen = HashSet::new();
        for scenario in scenarios {
            let is_new_name = names_seen.insert((&scenario.file, scenario.name()));
            if !is_new_name {
                messages.push(format!("{scenario}: has the name of another in its file"));
            }
            for fault in self.faults_of_tags(scenario) {
                messages.push(format!("{scenario}: {fault}"));
            }
        }
        messages
    }

    /// Each requirement must be defined once, and be tested by a scenario of its own profile.
    fn faults_of_requirements(&self, scenarios: &[Scenario]) -> Vec<String> {
        let mut faults = Vec::new();
        let mut ids_seen = HashSet::new();
        for requirement in &self.0 {
            let Requirement { id, profile, .. } = requirement;
            let is_new_id = ids_seen.insert(id);
            if !is_new_id {
                faults.push(format!("{id} is defined twice"));
            }

            let is_tested = scenarios.iter().any(|scenario| requirement.is_tested_by(scenario));
            if !is_tested || !PROFILES.contains(&profile.as_str()) {
                faults.push(format!("{id} has no @{profile} scenario"));
            }
        }
        faults
    }

    /// A scenario must have one profile and cite requirements of the spec. A core scenario may cite only core ones.
    fn faults_of_tags(&self, scenario: &Scenario) -> Vec<String> {
        let mut faults = Vec::new();
        if scenario.profiles().len() != 1 {
            faults.push("needs exactly one profile".to_owned());
        }
        if scenario.requirements().is_empty() {
            faults.push("names no requirement".to_owned());
        }

        for id in scenario.requirements() {
            let Some(requirement) = self.0.iter().find(|requirement| requirement.id == id) else {
                faults.push(format!("@{id} is not in the spec"));
                continue;
            };
            if scenario.has_tag("core") && requirement.profile != "core" {
                faults.push(format!("is core, but {id} is {}", requirement.profile));
            }
        }
        faults
    }

    /// The table that ends a run, with a row for each profile. `scenarios` includes those that did not run.
    pub fn summary_table(&self, scenarios: &[Scenario], results: &[ScenarioResult]) -> String {
        let passed = passed_by_scenario(results);

        let mut table = String::from("Profile   Scenarios passed  Requirements met  Not run  Not met\n");
        for profile in PROFILES {
            let scenario_column = scenarios_passed(profile, results);
            let requirement_columns = self.requirement_columns(profile, scenarios, &passed);
            table += &format!("{profile:<8}  {scenario_column:>16}  {requirement_columns}\n");
        }
        table
    }

    /// The last three columns of a profile's row: how many are met, how many did not run, and which are not met.
    fn requirement_columns(&self, profile: &str, scenarios: &[Scenario], passed: &PassedByScenario) -> String {
        let mut met_count = 0;
        let mut not_run_count = 0;
        let mut not_met_ids = Vec::new();
        for requirement in self.0.iter().filter(|requirement| requirement.profile == profile) {
            match requirement.status(scenarios, passed) {
                RequirementStatus::Met => met_count += 1,
                RequirementStatus::NotRun => not_run_count += 1,
                RequirementStatus::NotMet => not_met_ids.push(requirement.id.as_str()),
            }
        }

        let total = met_count + not_run_count + not_met_ids.len();
        let met = format!("{met_count} of {total}");
        let not_met = if not_met_ids.is_empty() { "none".to_owned() } else { not_met_ids.join(", ") };
        format!("{met:>16}  {not_run_count:>7}  {not_met}")
    }
}

/// How many of a profile's scenarios passed, of those that ran, such as `3 of 4`.
fn scenarios_passed(profile: &str, results: &[ScenarioResult]) -> String {
    let ran: Vec<_> = results.iter().filter(|result| result.scenario.has_tag(profile)).collect();
    let passed = ran.iter().filter(|result| result.verdict == Verdict::Passed).count();
    format!("{passed} of {}", ran.len())
}
