//! `braid agents-info` prints the usage guide for agents, or installs it as a skill: a `SKILL.md` file of
//! instructions that an agent's host loads.

use std::fs;
use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result, UserError};
use braid_system::files;
use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::context::CommandContext;
use crate::cli::text;

const GUIDE: &str = include_str!("agents_info.md");
/// In a skill file, the guide is between these two marks. The rest of the file is the user's.
const BEGIN_MARK: &str = "<!-- BEGIN BRAID";
const END_MARK: &str = "<!-- END BRAID -->";
/// What a new skill file starts with.
const FRONT_MATTER: &str = "---
name: braid
description: Track this project's work with the braid issue tracker. Use it to find what to work on, to file or update issues, and to record dependencies.
---

";

#[derive(Args)]
pub struct AgentsInfoArgs {
    /// Write the guide to DIR/SKILL.md instead
    #[arg(long, value_name = "DIR")]
    install: Option<PathBuf>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Guide {
    /// The guide, in Markdown.
    Guide(&'static str),
    /// The file that `--install` wrote.
    Installed(String),
}

pub fn run(context: &mut CommandContext, args: AgentsInfoArgs) -> Result<()> {
    let Some(folder) = args.install else {
        return context.out.print(&Guide::Guide(GUIDE), || GUIDE.trim_end().to_owned());
    };

    let file = folder.join("SKILL.md");
    let written = if file.exists() { update_skill_file(&file) } else { create_skill_file(&folder, &file) };
    written.context(file.display())?;

    let result = Guide::Installed(file.display().to_string());
    context.out.print(&result, || text::line(format!("wrote {}", file.display())))
}

fn create_skill_file(folder: &Path, file: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    fs::write(file, format!("{FRONT_MATTER}{}\n", marked_guide()))?;
    Ok(())
}

/// Replaces the text from [`BEGIN_MARK`] to [`END_MARK`] with the current guide, and keeps the rest of the file.
fn update_skill_file(file: &Path) -> Result<()> {
    let no_marks = || {
        UserError::new("the file has no block marked as braid's, so it was left alone").hint(format!(
            "choose another folder, or add the lines `{BEGIN_MARK} -->` and `{END_MARK}` where the guide should go"
        ))
    };

    let old_text = files::read_text(file)?;
    let (before, rest) = old_text.split_once(BEGIN_MARK).ok_or_else(no_marks)?;
    let (_old_guide, after) = rest.split_once(END_MARK).ok_or_else(no_marks)?;

    files::replace_file(file, format!("{before}{}{after}", marked_guide()))?;
    Ok(())
}

/// The guide between its two marks, which let a later `--install` find it and replace it.
fn marked_guide() -> String {
    format!("{BEGIN_MARK}: `braid agents-info --install` rewrites this block -->\n{GUIDE}{END_MARK}")
}
