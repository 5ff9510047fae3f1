//! A scenario as a report knows it: its name, its place and its tags.

use std::fmt;

use cucumber::gherkin::{self, Feature, Rule};

pub const PROFILES: [&str; 4] = ["core", "sync", "sharing", "extended"];

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Scenario {
    pub file: String,
    pub line: usize,
    pub title: String,
    /// For an outline, the cells of its example.
    example: Option<String>,
    /// With those that it inherits.
    pub tags: Vec<String>,
}

impl Scenario {
    pub fn new(feature: &Feature, rule: Option<&Rule>, scenario: &gherkin::Scenario) -> Self {
        let path = feature.path.as_deref().expect("features come from files");
        let inherited = feature.tags.iter().chain(rule.iter().flat_map(|r| &r.tags));
        // When cucumber expands an outline, it leaves each scenario with only its own row.
        let row = scenario.examples.first().and_then(|examples| examples.table.as_ref()?.rows.last());
        Self {
            file: path.file_name().unwrap_or_default().display().to_string(),
            line: scenario.position.line,
            title: scenario.name.clone(),
            example: row.map(|cells| cells.join(" | ").replace('\n', "\\n")),
            tags: inherited.chain(&scenario.tags).cloned().collect(),
        }
    }

    /// Tells it from the others in its file, and outlasts changes that only move it.
    pub fn name(&self) -> String {
        self.example.as_ref().map_or(self.title.clone(), |cells| format!("{} [{cells}]", self.title))
    }

    pub fn profiles(&self) -> Vec<&str> {
        self.tags.iter().map(String::as_str).filter(|tag| PROFILES.contains(tag)).collect()
    }

    pub fn requirements(&self) -> Vec<&str> {
        self.tags.iter().map(String::as_str).filter(|tag| !PROFILES.contains(tag)).collect()
    }

    pub fn has(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }
}

impl fmt::Display for Scenario {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.name())
    }
}
