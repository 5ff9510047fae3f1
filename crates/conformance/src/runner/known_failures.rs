//! [`KnownFailures`] are the scenarios that the file in `BRAID_KNOWN_FAILURES` expects to fail.

use std::fs;
use std::path::Path;

use regex::Regex;

use super::error::StartError;
use super::scenario::Scenario;

/// The list of scenarios that an implementation does not pass yet.
#[derive(Default)]
pub struct KnownFailures {
    /// Each has the form `FILE: NAME`.
    entries: Vec<String>,
}

impl KnownFailures {
    /// Reads a file with an entry on each line. Blank lines and those that begin with `#` are passed over.
    pub fn read(path: &Path) -> Result<Self, StartError> {
        let text = fs::read_to_string(path)
            .map_err(|source| StartError::UnreadableKnownFailures { path: path.to_owned(), source })?;

        // An entry that was pasted from a report has the form `FILE:LINE: NAME`. The line number is dropped, since it
        // changes whenever the feature file is edited.
        let file_and_line_number = Regex::new(r"^([^:]+):\d+:").unwrap();
        let mut entries = Vec::new();
        for line in text.lines().map(str::trim) {
            if !line.is_empty() && !line.starts_with('#') {
                entries.push(file_and_line_number.replace(line, "$1:").into_owned());
            }
        }
        Ok(Self { entries })
    }

    /// Whether `scenario` is expected to fail.
    pub fn contains(&self, scenario: &Scenario) -> bool {
        self.entries.iter().any(|entry| entry_names(entry, scenario))
    }

    /// A message for each entry that names none of `scenarios`.
    pub fn stale_entries(&self, scenarios: &[Scenario]) -> Vec<String> {
        let mut messages = Vec::new();
        for entry in &self.entries {
            if !scenarios.iter().any(|scenario| entry_names(entry, scenario)) {
                messages.push(format!("a known failure names no scenario: {entry}"));
            }
        }
        messages
    }
}

/// Whether `entry` refers to `scenario`. An entry with only the title of a scenario outline refers to all of that
/// outline's examples.
fn entry_names(entry: &str, scenario: &Scenario) -> bool {
    let Some((file, name)) = entry.split_once(": ") else {
        return false;
    };
    file == scenario.file && (name == scenario.title || name == scenario.name())
}
