//! The entry of `--shared`, which has a host serve the tools that other people offer.
//!
//! Those tools can do anything, and other people describe them. So they get a server of their own, which no permission
//! for the tracker's tools covers.

use std::path::Path;

use braid_base::error::Result;
use serde_json::{Map, Value, json};

use super::edit::Addition;
use super::entry::{self, VARIABLES};
use super::host::Host;
use super::opencode_rules;
use super::plan::Plan;
use super::saved_file::saved_setting;

const SERVER: &str = "braid-shared";
const ARGUMENTS: [&str; 3] = ["mcp", "--shared", "--no-skein"];

/// The text of a settings file that holds only the entry.
pub(super) fn printed(host: Host, root: &Path) -> Result<String> {
    entry::as_settings_file(host, root, SERVER, new_entry(host)?)
}

/// Plans the entry, and nothing that permits one of its tools.
pub(super) fn plan(host: Host, root: &Path) -> Result<Plan> {
    let files = host.files(root)?;
    let mut plan = Plan::new(root);
    plan.want(files.servers, Addition::member(&[files.servers_key, SERVER], new_entry(host)?));
    if host == Host::Opencode {
        opencode_rules::plan_to_ask_about(&mut plan, files.servers, SERVER);
    }
    plan.step(format!("switch on the server {SERVER} when the host asks; it starts only where there is a node"));
    Ok(plan)
}

/// Whether the project has this entry for the host.
pub(super) fn exists(host: Host, root: &Path) -> bool {
    host.files(root).is_ok_and(|files| saved_setting(root, files.servers, &[files.servers_key, SERVER]).is_some())
}

/// The entry, with the variables that the host would otherwise strip.
fn new_entry(host: Host) -> Result<Value> {
    let mut new = entry::for_arguments(host, &ARGUMENTS)?;
    if host == Host::Codex {
        new["env_vars"] = json!(VARIABLES);
    }

    let mut variables = Map::new();
    for name in VARIABLES {
        if let Some(reference) = host.reference_to_variable(name) {
            variables.insert(name.to_owned(), reference.into());
        }
    }
    if !variables.is_empty() {
        new["env"] = variables.into();
    }
    Ok(new)
}
