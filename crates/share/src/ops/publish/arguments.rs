//! What the owner gives to `braid share tools`. The doc comments on its fields are that command's help.
//!
//! **This file enforces the 32-tool limit.** The command line and the web client both share through
//! [`check_count`], which counts the distinct tools before anything is published.

use std::collections::HashSet;

use braid_base::advice::advice;
use braid_base::error::{Result, UserError};
use clap::Args;

use crate::model::limits::MAX_TOOLS_AT_A_TIME;
use crate::model::pin::{Discovery, Pin};
use crate::ops::terms::TermChanges;

/// Which of a server's tools to share, and on what terms
#[derive(Args, Default)]
pub struct ShareTools {
    /// A capability of the server, set up and pinned
    pub id: String,
    /// The tools to share; with none, they are listed
    #[arg(value_name = "TOOL", group = "choice")]
    pub tools: Vec<String>,
    /// Share every tool of the latest discovery
    #[arg(long, group = "choice")]
    pub all: bool,
    /// The terms to set on each tool
    #[command(flatten)]
    pub settings: TermChanges,
    /// Which changed definitions to accept
    #[command(flatten)]
    pub acceptance: Acceptance,
    /// Whether `id` may have no tool yet. It then takes the first chosen tool that has no capability.
    #[arg(skip)]
    pub pins_as_needed: bool,
    /// The [version](crate::ops::servers::ToolView::version) of each tool that a page showed. No other is then shared.
    #[arg(skip)]
    pub shown_versions: Option<Vec<String>>,
}

/// The owner's consent to definitions that have changed since they were pinned.
#[derive(Args, Default)]
pub struct Acceptance {
    /// Accept the changed definitions that have these fingerprints, or with none, whatever has changed
    #[arg(long, value_name = "FINGERPRINT,…", num_args = 0..=1, require_equals = true, value_delimiter = ',')]
    pub accept_changes: Option<Vec<String>>,
}

impl Acceptance {
    /// Whether any change is accepted.
    pub(super) fn is_given(&self) -> bool {
        self.accept_changes.is_some()
    }

    /// Whether every change is accepted, whatever it is.
    pub(super) fn is_blanket(&self) -> bool {
        self.accept_changes.as_ref().is_some_and(Vec::is_empty)
    }

    /// Whether this very definition is accepted.
    pub(super) fn names(&self, definition: &Pin) -> bool {
        self.accept_changes.iter().flatten().any(|given| given.trim() == definition.fingerprint())
    }
}

impl ShareTools {
    /// Whether nothing but the capability was given, which asks for a list of the server's tools.
    pub fn only_lists(&self) -> bool {
        self.tools.is_empty() && !self.all && !self.acceptance.is_given() && self.settings.is_empty()
    }

    /// The names of the tools to share, each once. This fails if there are none, or too many.
    pub(super) fn chosen_tools<'a>(&'a self, discovery: &'a Discovery) -> Result<Vec<&'a str>> {
        let mut asked_for = Vec::new();
        if self.all {
            asked_for.extend(discovery.tools.iter().map(Pin::tool));
        }
        asked_for.extend(self.tools.iter().map(|tool| tool.trim()));
        check_count(without_repeats(asked_for))
    }
}

/// The names that a person typed, each once. This fails if there are none, or too many.
pub fn distinct_tools<'a>(names: impl Iterator<Item = &'a str>) -> Result<Vec<&'a str>> {
    check_count(without_repeats(names.map(str::trim).collect()))
}

fn check_count(tools: Vec<&str>) -> Result<Vec<&str>> {
    let count = tools.len();
    if count == 0 {
        let hint = advice(
            "name some of the server's tools, or give --all",
            "tick at least one by its name; a tool loses its tick if its definition or terms change",
        );
        return Err(UserError::new("there is no tool to share").hint(hint));
    }
    if count > MAX_TOOLS_AT_A_TIME {
        let choose = advice("name", "tick");
        return Err(UserError::new(format!("{count} tools are over the limit of {MAX_TOOLS_AT_A_TIME} at a time"))
            .hint(format!("nothing was shared; {choose} up to {MAX_TOOLS_AT_A_TIME}, then share the rest")));
    }
    Ok(tools)
}

/// Keeps the first of each name, in order.
fn without_repeats(names: Vec<&str>) -> Vec<&str> {
    let mut seen = HashSet::new();
    let mut distinct = Vec::new();
    for name in names {
        let is_first = seen.insert(name);
        if is_first {
            distinct.push(name);
        }
    }
    distinct
}
