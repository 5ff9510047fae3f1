//! `KnownFailures` are the scenarios that the file in `BRAID_KNOWN_FAILURES` expects to fail.

use std::{fs, io};

use regex::Regex;

use crate::{machine::setting, scenario::Scenario};

/// Each entry is `FILE: NAME`.
#[derive(Default)]
pub struct KnownFailures(Vec<String>);

impl KnownFailures {
    pub fn read() -> io::Result<Self> {
        let text = setting("BRAID_KNOWN_FAILURES").map_or(Ok(String::new()), fs::read_to_string)?;
        // An entry may be pasted from a report, with a line number that will go stale.
        let line_number = Regex::new(r"^([^:]+):\d+:").unwrap();
        let entries = text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
        Ok(Self(entries.map(|entry| line_number.replace(entry, "$1:").into()).collect()))
    }

    pub fn include(&self, scenario: &Scenario) -> bool {
        self.0.iter().any(|entry| names(entry, scenario))
    }

    pub fn strays(&self, scenarios: &[Scenario]) -> Vec<String> {
        let strays = self.0.iter().filter(|entry| !scenarios.iter().any(|scenario| names(entry, scenario)));
        strays.map(|entry| format!("a known failure names no scenario: {entry}")).collect()
    }
}

/// An outline's title alone names each of its rows.
fn names(entry: &str, scenario: &Scenario) -> bool {
    let entry = entry.split_once(": ");
    entry.is_some_and(|(file, name)| file == scenario.file && (name == scenario.title || name == scenario.name()))
}
