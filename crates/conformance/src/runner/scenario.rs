//! A [`Scenario`] as a report knows it: its name, its place and its tags.

use std::fmt;

use cucumber::gherkin::{self, Feature, Rule};

use super::git_twins::MARKERS;

/// The tags that name a *profile*, which is a part of the spec that an implementation may claim to meet. Every other
/// tag is the id of a requirement, but for the two [`MARKERS`].
pub const PROFILES: [&str; 5] = ["core", "sync", "git", "sharing", "extended"];

/// A scenario, or one example of an outline. It is displayed as `FILE:LINE: NAME`.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Scenario {
    /// The name of its feature file, without the folder.
    pub file: String,
    pub line: usize,
    /// The words after `Scenario:`, which all the examples of an outline share.
    pub title: String,
    /// For an outline, the cells of this example.
    example: Option<String>,
    /// Its own tags and those that it inherits, without the `@`.
    pub tags: Vec<String>,
}

impl Scenario {
    /// Describes one of cucumber's scenarios.
    pub fn new(feature: &Feature, rule: Option<&Rule>, scenario: &gherkin::Scenario) -> Self {
        let path = feature.path.as_deref().expect("features come from files");

        let mut tags = feature.tags.clone();
        if let Some(rule) = rule {
            tags.extend_from_slice(&rule.tags);
        }
        tags.extend_from_slice(&scenario.tags);

        Self {
            file: path.file_name().unwrap_or_default().display().to_string(),
            line: scenario.position.line,
            title: scenario.name.clone(),
            example: example_cells(scenario),
            tags,
        }
    }

    /// Every scenario of these features.
    pub fn all_in(features: &[Feature]) -> Vec<Self> {
        let mut scenarios = Vec::new();
        for feature in features {
            for scenario in &feature.scenarios {
                scenarios.push(Self::new(feature, None, scenario));
            }
            for rule in &feature.rules {
                for scenario in &rule.scenarios {
                    scenarios.push(Self::new(feature, Some(rule), scenario));
                }
            }
        }
        scenarios
    }

    /// The title, with the example if there is one. It is unique in the file, and stays the same if the scenario moves.
    pub fn name(&self) -> String {
        match &self.example {
            Some(cells) => format!("{} [{cells}]", self.title),
            None => self.title.clone(),
        }
    }

    /// The profiles among its tags. A well-formed scenario has one.
    pub fn profiles(&self) -> Vec<&str> {
        self.tags.iter().map(String::as_str).filter(|tag| PROFILES.contains(tag)).collect()
    }

    /// The ids of the requirements that it cites.
    pub fn requirements(&self) -> Vec<&str> {
        self.tags.iter().map(String::as_str).filter(|tag| !PROFILES.contains(tag) && !MARKERS.contains(tag)).collect()
    }

    /// Whether it has this profile or cites this requirement.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }
}

/// For an example of an outline, its cells joined on one line. `None` for an ordinary scenario.
///
/// When cucumber expands an outline, it leaves each scenario a table whose last row is that scenario's example.
fn example_cells(scenario: &gherkin::Scenario) -> Option<String> {
    let table = scenario.examples.first()?.table.as_ref()?;
    let cells = table.rows.last()?;
    Some(cells.join(" | ").replace('\n', "\\n"))
}

impl fmt::Display for Scenario {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:{}: {}", self.file, self.line, self.name())
    }
}
