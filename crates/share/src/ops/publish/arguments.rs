//! What the owner gives to `braid share tools`. The doc comments on its fields are that command's help.
//!
//! **This file enforces the 32-tool limit.** The command line and the web client both share through
//! [`ShareTools::chosen_tools`], which counts the distinct tools before anything is published.

use std::collections::HashSet;

use braid_base::error::{Result, UserError};
use clap::Args;

use crate::model::limits::MAX_TOOLS_AT_A_TIME;
use crate::model::pin::{Discovery, Pin};
use crate::ops::terms::TermChanges;

/// Which of a server's tools to share, and on what terms
#[derive(Args)]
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
    /// Share tools whose definitions have changed since they were pinned
    #[arg(long)]
    pub accept_changes: bool,
}

impl ShareTools {
    /// Whether nothing but the capability was given, which asks for a list of the server's tools.
    pub fn only_lists(&self) -> bool {
        self.tools.is_empty() && !self.all && !self.accept_changes && self.settings.is_empty()
    }

    /// The names of the tools to share, each once. This fails if there are none, or too many.
    pub(super) fn chosen_tools<'a>(&'a self, discovery: &'a Discovery) -> Result<Vec<&'a str>> {
        let mut asked_for = Vec::new();
        if self.all {
            asked_for.extend(discovery.tools.iter().map(Pin::tool));
        }
        asked_for.extend(self.tools.iter().map(|tool| tool.trim()));
        let tools = without_repeats(asked_for);

        let count = tools.len();
        if count == 0 {
            return Err(
                UserError::new("there is no tool to share").hint("name some of the server's tools, or give --all")
            );
        }
        if count > MAX_TOOLS_AT_A_TIME {
            return Err(UserError::new(format!("{count} tools are over the limit of {MAX_TOOLS_AT_A_TIME} at a time"))
                .hint(format!("nothing was shared; name up to {MAX_TOOLS_AT_A_TIME}, then share the rest")));
        }
        Ok(tools)
    }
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
