//! `braid setup` prints a host's server entry, or puts all that the host needs in the project's files.
//!
//! [`recipes`] makes a [`plan`] of what each file should have. [`changes`] compares that with the files, and keeps a
//! [`record`] of what it added, so that `--remove` takes out that and nothing else.

mod changes;
mod check;
mod edit;
mod entry;
mod file_edit;
mod host;
mod instructions;
mod opencode_rules;
mod permissions;
mod plan;
mod recipes;
mod record;
mod sandbox;
mod saved_file;
mod shared_entry;
mod switches;

use std::path::Path;
use std::sync::Arc;

use braid_base::error::{FailureKind, Result};
use braid_tracker::config::{self, Config};
use braid_tracker::ops::{Session, SessionMode};
use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::context::CommandContext;
use crate::cli::output::{note, warn};
use crate::cli::text;
use changes::Changes;
pub use check::check_hosts;
pub use host::Host;
use sandbox::StoreLocation;

#[derive(Args)]
pub struct SetupArgs {
    /// The MCP host
    host: Host,
    /// Add the server, a briefing hook, instructions and permissions to the project's files, keeping what is there
    #[arg(long)]
    write: bool,
    /// Write only the server entry
    #[arg(long)]
    mcp_only: bool,
    /// Write only a second entry, for the tools that others offer you; none is permitted in advance
    #[arg(long, conflicts_with = "mcp_only")]
    shared: bool,
    /// Take out what --write and --shared added
    #[arg(long, conflicts_with_all = ["write", "mcp_only", "shared"])]
    remove: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct HostSettings {
    host: Host,
    /// Absent for a host whose file is not in the project.
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    /// braid's own part, as the file would have it.
    settings: String,
    written: bool,
    /// Each file that was made, changed or removed. Absent if the settings were only printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    changed: Option<Vec<String>>,
    /// What only the user can do. Absent if the settings were only printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<Vec<String>>,
}

pub fn run(context: &mut CommandContext, args: SetupArgs) -> Result<()> {
    let project = context.project_folder()?;
    let root = config::project_root(&project);
    let host = args.host;

    let file = host.files(root).ok().map(|files| root.join(files.servers).display().to_string());
    let settings = if args.shared { shared_entry::printed(host, root)? } else { entry::printed(host, root)? };
    // A host with no file in the project has its shared entry printed, unless `--write` asks for what cannot be done.
    let writes_shared_entry = args.shared && (args.write || file.is_some());
    let written = args.write || args.mcp_only || writes_shared_entry;
    let mut result = HostSettings { host, file, settings, written, changed: None, steps: None };

    let mut changes = if args.remove {
        let store = find_config(context).map_or(StoreLocation::Unknown, |config| StoreLocation::of(&config));
        Changes::to_remove(host, root, &store)?
    } else if writes_shared_entry {
        Changes::to_write_entry(host, shared_entry::plan(host, root)?)?
    } else if args.mcp_only {
        Changes::to_write_entry(host, recipes::entry_only(host, root)?)?
    } else if args.write {
        let store = find_config(context).map_or(StoreLocation::Unknown, |config| locate_after_syncing(&config));
        Changes::to_write(host, root, &store)?
    } else {
        note(&host.where_settings_go(root));
        return context.out.print(&result, || result.settings.trim_end().to_owned());
    };
    changes.make()?;
    if args.remove {
        changes.steps = leftovers(host, root)?;
    } else if args.shared {
        result.written = shared_entry::exists(host, root);
    } else {
        for switch in switches::turned_off(host, root) {
            changes.steps.push(format!("{}; change that if you want it on", switch.describe()));
        }
        result.written = entry::exists(host, root);
    }

    result.changed = Some(changes.files.iter().map(|change| change.path.display().to_string()).collect());
    result.steps = Some(changes.steps.clone());
    context.out.print(&result, || to_text(&changes))
}

/// The project's settings. A host can be set up before there is a skein, so having none is no error.
fn find_config(context: &mut CommandContext) -> Option<Config> {
    match context.load_config() {
        Ok(config) => Some(config),
        Err(error) => {
            if error.kind != FailureKind::NotFound {
                warn(&error.on_one_line());
            }
            None
        }
    }
}

/// Finds the store once the relay has been asked, since only that tells of a teammate's rotation.
fn locate_after_syncing(config: &Config) -> StoreLocation {
    if config.sync_server.is_some() {
        // A read syncs first. A host can be set up offline too, so a failure does not matter.
        let session = Session::open(config.clone(), SessionMode::Command, Arc::new(drop));
        session.and_then(|session| session.read(|_view| Ok(()))).ok();
    }
    StoreLocation::of(config)
}

/// A step for each part that would still have the host run braid after `--remove`.
fn leftovers(host: Host, root: &Path) -> Result<Vec<String>> {
    let files = host.files(root)?;
    let step = |part: &str, file: &str| {
        format!(
            "{file} still has {part}, since it is yours, was edited, or serves another host; take it out if you wish"
        )
    };

    let mut steps = Vec::new();
    if entry::exists(host, root) {
        steps.push(step("an entry for braid", files.servers));
    }
    if shared_entry::exists(host, root) {
        steps.push(step("an entry for shared tools", files.servers));
    }
    if host.is_set_up(root) {
        steps.push(step("a hook for braid", files.hooks));
    }
    Ok(steps)
}

fn to_text(changes: &Changes) -> String {
    let mut lines = Vec::new();
    for change in &changes.files {
        let verb = if change.new_bytes.is_some() { "wrote" } else { "removed" };
        lines.push(text::line(format!("{verb} {}", change.path.display())));
    }
    if lines.is_empty() {
        lines.push("nothing to change".to_owned());
    }
    for step in &changes.steps {
        lines.push(text::line(format!("to do: {step}")));
    }
    lines.join("\n")
}
