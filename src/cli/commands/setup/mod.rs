//! `braid setup` prints the settings that give an MCP host braid's tools, or merges them into the host's file.

mod host;
mod merge;

use std::fs;
use std::path::Path;

use braid_base::error::{Context, Result, UserError};
use braid_system::files;
use braid_tracker::config;
use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::context::CommandContext;
use crate::cli::output::note;
use crate::cli::text;
use host::Host;

#[derive(Args)]
pub struct SetupArgs {
    /// The MCP host
    host: Host,
    /// Merge the settings into the project's settings file, keeping what is there
    #[arg(long)]
    write: bool,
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
}

pub fn run(context: &mut CommandContext, args: SetupArgs) -> Result<()> {
    let project = context.project_folder()?;
    let root = config::project_root(&project);
    let file = args.host.settings_file().map(|relative| root.join(relative));
    let own_settings = args.host.add_braid("", root)?;

    match &file {
        Some(file) if args.write => {
            merge_into_file(args.host, file, root).context(format_args!("{} was left alone", file.display()))?;
        }
        Some(file) => note(&format!("this goes in {}, where --write puts it", file.display())),
        None if args.write => {
            return Err(UserError::new("Claude Desktop's settings are per user, so braid only prints them")
                .hint("leave out --write, and add them under Settings, Developer, Edit Config"));
        }
        None => note("this goes in claude_desktop_config.json: Settings, Developer, Edit Config"),
    }

    let file = file.map(|file| file.display().to_string());
    let result = HostSettings { host: args.host, file, settings: own_settings, written: args.write };
    context.out.print(&result, || result.to_text())
}

impl HostSettings {
    fn to_text(&self) -> String {
        match &self.file {
            Some(file) if self.written => text::line(format!("wrote {file}")),
            _ => self.settings.trim_end().to_owned(),
        }
    }
}

/// Adds braid to a host's file, which need not exist. A file with Windows line ends keeps them.
fn merge_into_file(host: Host, file: &Path, project_root: &Path) -> Result<()> {
    let old_text = if file.exists() { files::read_text(file)? } else { String::new() };
    let merged = host
        .add_braid(&old_text, project_root)
        .map_err(|error| error.hint("run `braid setup` without --write, and add what it prints yourself"))?;

    let mut new_text = merged.replace("\r\n", "\n");
    if old_text.contains("\r\n") {
        new_text = new_text.replace('\n', "\r\n");
    }

    if let Some(folder) = file.parent() {
        fs::create_dir_all(folder)?;
    }
    files::replace_file(file, &new_text)?;
    Ok(())
}
