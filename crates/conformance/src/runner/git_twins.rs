//! Makes a *twin* of each scenario that must also hold when a git remote stands in for the relay.

use cucumber::gherkin::{Feature, Scenario};

/// Marks a scenario of the `sync` profile that is about the relay itself, and so has no twin.
const RELAY_ONLY: &str = "relay-only";
/// Marks a scenario of another profile that has a twin.
const GIT_TOO: &str = "git-too";
/// These tags are neither a profile nor a requirement.
pub const MARKERS: [&str; 2] = [RELAY_ONLY, GIT_TOO];
/// The requirement that every twin cites, and no other scenario.
pub const TWIN_REQUIREMENT: &str = "GIT-1";

/// Whether a scenario's relays are to be git remotes.
pub fn is_twin(scenario: &Scenario) -> bool {
    scenario.tags.iter().any(|tag| tag == TWIN_REQUIREMENT)
}

/// A copy of the feature that has only twins, with no tags but their own. `None` if it would be empty.
pub fn twin_feature(original: &Feature) -> Option<Feature> {
    let mut feature = original.clone();
    let feature_tags = std::mem::take(&mut feature.tags);
    keep_twins(&mut feature.scenarios, &feature_tags);
    for rule in &mut feature.rules {
        let inherited_tags = [feature_tags.clone(), std::mem::take(&mut rule.tags)].concat();
        keep_twins(&mut rule.scenarios, &inherited_tags);
    }

    feature.rules.retain(|rule| !rule.scenarios.is_empty());
    let has_twins = !feature.scenarios.is_empty() || !feature.rules.is_empty();
    has_twins.then_some(feature)
}

fn keep_twins(scenarios: &mut Vec<Scenario>, inherited_tags: &[String]) {
    scenarios.retain(|scenario| {
        let has_tag = |wanted: &str| inherited_tags.iter().chain(&scenario.tags).any(|tag| tag == wanted);
        (has_tag("sync") || has_tag(GIT_TOO)) && !has_tag(RELAY_ONLY)
    });
    for scenario in scenarios {
        scenario.name += ", over git";
        scenario.tags = vec!["git".to_owned(), TWIN_REQUIREMENT.to_owned()];
    }
}
