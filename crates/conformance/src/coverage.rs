//! The `Spec` is the requirements in `spec/`. It finds where `features/` disagrees with them, and which a run has met.

use std::{
    collections::{HashMap, HashSet},
    fs,
    path::Path,
};

use regex::Regex;

use crate::{
    machine,
    report::{Case, Verdict},
    scenario::{PROFILES, Scenario},
};

/// The id and profile of each table row that begins with an id.
pub struct Spec(Vec<(String, String)>);

impl Spec {
    pub fn read(folder: &Path) -> Self {
        let row = Regex::new(r"(?m)^\| *([A-Z]+-\d+) *\| *(\w*)").unwrap();
        let mut pages = machine::files(folder);
        pages.sort();
        let text: String = pages.iter().map(|page| fs::read_to_string(page).unwrap()).collect();
        Self(row.captures_iter(&text).map(|c| (c[1].into(), c[2].into())).collect())
    }

    /// Every way in which the spec and the scenarios disagree.
    pub fn gaps(&self, scenarios: &[Scenario]) -> Vec<String> {
        let (mut gaps, mut profile_of, mut names) = (Vec::new(), HashMap::new(), HashSet::new());
        for (id, profile) in &self.0 {
            if profile_of.insert(id.as_str(), profile).is_some() {
                gaps.push(format!("{id} is defined twice"));
            }
            if !PROFILES.contains(&profile.as_str()) || !scenarios.iter().any(|s| s.has(id) && s.has(profile)) {
                gaps.push(format!("{id} has no @{profile} scenario"));
            }
        }
        for scenario in scenarios {
            let mut require = |holds: bool, gap: &str| gaps.extend((!holds).then(|| format!("{scenario}: {gap}")));
            require(names.insert((&scenario.file, scenario.name())), "has the name of another in its file");
            require(scenario.profiles().len() == 1, "needs exactly one profile");
            require(!scenario.requirements().is_empty(), "names no requirement");
            for id in scenario.requirements() {
                match profile_of.get(id) {
                    Some(of) => require(*of == "core" || !scenario.has("core"), &format!("is core, but {id} is {of}")),
                    None => require(false, &format!("@{id} is not in the spec")),
                }
            }
        }
        gaps
    }

    /// A requirement is met if every scenario of its own profile that cites it has run and passed.
    pub fn table(&self, scenarios: &[Scenario], cases: &[Case]) -> String {
        let passed: HashMap<_, _> =
            cases.iter().map(|case| (&case.scenario, case.verdict == Verdict::Passed)).collect();
        let mut table = String::from("Profile   Scenarios passed  Requirements met  Not run  Not met\n");
        for profile in PROFILES {
            let results = |tag: &str| -> Vec<Option<bool>> {
                scenarios.iter().filter(|s| s.has(profile) && s.has(tag)).map(|s| passed.get(s).copied()).collect()
            };
            let (mut met, mut not_run, mut not_met) = (0, 0, Vec::new());
            for (id, _) in self.0.iter().filter(|(_, own)| own == profile) {
                match results(id) {
                    results if results.contains(&Some(false)) => not_met.push(id.as_str()),
                    results if results.is_empty() || results.contains(&None) => not_run += 1,
                    _ => met += 1,
                }
            }
            let ran: Vec<_> = results(profile).into_iter().flatten().collect();
            let passes = format!("{} of {}", ran.iter().filter(|passed| **passed).count(), ran.len());
            let met = format!("{met} of {}", met + not_run + not_met.len());
            let not_met = if not_met.is_empty() { "none".into() } else { not_met.join(", ") };
            table += &format!("{profile:<8}  {passes:>16}  {met:>16}  {not_run:>7}  {not_met}\n");
        }
        table
    }
}
