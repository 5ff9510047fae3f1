//! What the doctor reports: a [`Diagnosis`], which has a [`Check`] for each thing that it looked at.
//!
//! The doc comments of these types would be part of a published schema, so an empty `description` keeps them out of it.

use braid_base::error::Result;
use schemars::JsonSchema;
use serde::Serialize;

/// How the detail of a check starts when the check could not be made.
pub(super) const NOT_CHECKED: &str = "not checked";

/// The hint for a problem that the doctor can repair.
pub(super) const RUN_WITH_FIX: &str = "run `braid doctor --fix`";

/// What a check does about a problem that it could repair.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnProblem {
    Report,
    Repair,
}

/// The results of all the checks.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Diagnosis {
    /// Whether every check passed.
    #[schemars(description = "")]
    pub ok: bool,
    /// The checks, in the order in which they were made.
    #[schemars(description = "")]
    pub checks: Vec<Check>,
}

impl Diagnosis {
    pub(super) fn new(checks: Vec<Check>) -> Self {
        Self { ok: checks.iter().all(|check| check.ok), checks }
    }

    /// Adds a check that a door has made for itself.
    pub fn add(&mut self, check: Check) {
        self.ok &= check.ok;
        self.checks.push(check);
    }
}

/// The result of one check.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Check {
    /// What was checked, in a word.
    #[schemars(description = "")]
    pub name: &'static str,
    /// Whether it passed.
    #[schemars(description = "")]
    pub ok: bool,
    /// What was found.
    #[schemars(description = "")]
    pub detail: String,
    /// What to do about a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(description = "")]
    pub fix: Option<String>,
}

impl Check {
    /// A check that passed with this detail, or failed with this error, whose hint is the fix.
    pub fn new(name: &'static str, outcome: Result<String>) -> Self {
        match outcome {
            Ok(detail) => Self { name, ok: true, detail, fix: None },
            Err(error) => Self { name, ok: false, detail: error.message, fix: error.hint },
        }
    }
}
