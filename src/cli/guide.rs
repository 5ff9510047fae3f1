//! `braid agents-info`: the guide for agents, printed or installed as a skill.

use std::fs;
use std::path::Path;

use braid_base::error::{Context, Result, UserError};
use braid_system::files;
use schemars::JsonSchema;
use serde::Serialize;

use super::output::Output;
use super::render::line;

const GUIDE: &str = include_str!("guide.md");
const BEGIN: &str = "<!-- BEGIN BRAID";
const END: &str = "<!-- END BRAID -->";
const FRONT_MATTER: &str = "---
name: braid
description: Track this project's work with the braid issue tracker. Use it to find what to work on, to file or update issues, and to record dependencies.
---

";

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Guide {
    /// The guide, in Markdown.
    Guide(&'static str),
    /// The file that `--install` wrote.
    Installed(String),
}

pub fn run(install: Option<&Path>, out: &mut Output) -> Result<()> {
    let Some(folder) = install else {
        return out.result(&Guide::Guide(GUIDE), || GUIDE.trim_end().to_owned());
    };
    let file = folder.join("SKILL.md");
    write_skill(folder, &file).context(file.display())?;
    out.result(&Guide::Installed(file.display().to_string()), || line(format_args!("wrote {}", file.display())))
}

fn write_skill(folder: &Path, file: &Path) -> Result<()> {
    let block = format!("{BEGIN}: `braid agents-info --install` rewrites this block -->\n{GUIDE}{END}");
    if !file.exists() {
        fs::create_dir_all(folder)?;
        return Ok(fs::write(file, format!("{FRONT_MATTER}{block}\n"))?);
    }
    let present = files::read_text(file)?;
    let around = present.split_once(BEGIN).and_then(|(before, rest)| Some((before, rest.split_once(END)?.1)));
    let (before, after) = around.ok_or_else(|| {
        UserError::new("the file has no block marked as braid's, so it was left alone").hint(format!(
            "choose another folder, or add the lines `{BEGIN} -->` and `{END}` where the guide should go"
        ))
    })?;
    Ok(braid_system::files::replace_file(file, &format!("{before}{block}{after}"))?)
}
