//! Holds `spec/` and `features/` to each other: requirement ids, tags and profiles.

use std::{collections::BTreeMap, fs, path::Path};

use cucumber::gherkin::{Feature, Rule, Scenario};
use regex::Regex;

const PROFILES: [&str; 4] = ["core", "sync", "sharing", "extended"];

/// A scenario, with the tags that it inherits.
pub struct Tagged {
    /// `file:line: name`
    pub label: String,
    pub tags: Vec<String>,
}

impl Tagged {
    pub fn new(feature: &Feature, rule: Option<&Rule>, scenario: &Scenario) -> Self {
        let path = feature.path.as_deref().expect("features come from files");
        let file = path.file_name().unwrap_or_default().display();
        let inherited = feature.tags.iter().chain(rule.iter().flat_map(|r| &r.tags));
        Self {
            label: format!("{file}:{}: {}", scenario.position.line, scenario.name),
            tags: inherited.chain(&scenario.tags).cloned().collect(),
        }
    }
}

/// Every way in which the spec and the scenarios disagree.
pub fn gaps(spec: &Path, scenarios: &[Tagged]) -> Vec<String> {
    let mut gaps = Vec::new();
    let mut profile_of = BTreeMap::new();
    for (id, profile) in requirements(spec) {
        if profile_of.insert(id.clone(), profile).is_some() {
            gaps.push(format!("{id} is defined twice"));
        }
    }

    let mut unshown = profile_of.clone();
    for Tagged { label, tags } in scenarios {
        let (profiles, ids): (Vec<_>, Vec<_>) = tags.iter().partition(|t| PROFILES.contains(&t.as_str()));
        let [profile] = profiles[..] else {
            gaps.push(format!("{label}: needs exactly one profile"));
            continue;
        };
        if ids.is_empty() {
            gaps.push(format!("{label}: names no requirement"));
        }
        for id in ids {
            match profile_of.get(id) {
                None => gaps.push(format!("{label}: @{id} is not in the spec")),
                Some(required) if required == profile => drop(unshown.remove(id)),
                Some(required) if profile == "core" => {
                    gaps.push(format!("{label}: is core, but {id} is {required}"));
                }
                Some(_) => {}
            }
        }
    }
    let unshown = unshown.iter();
    gaps.extend(unshown.map(|(id, profile)| format!("{id} has no @{profile} scenario")));
    gaps
}

/// The id and profile of each table row that begins with an id.
fn requirements(spec: &Path) -> Vec<(String, String)> {
    let row = Regex::new(r"(?m)^\| *([A-Z]+-\d+) *\| *(\w*)").unwrap();
    let mut found = Vec::new();
    for entry in fs::read_dir(spec).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|e| e == "md") {
            let page = fs::read_to_string(path).unwrap();
            found.extend(row.captures_iter(&page).map(|c| (c[1].into(), c[2].into())));
        }
    }
    found
}
