//! The little that braid needs from git. None of it is required: outside a
//! checkout, or with no git installed, each answer is `None`.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub fn user_name(folder: &Path) -> Option<String> {
    let mut git = Command::new("git");
    let output = git.args(["config", "user.name"]).current_dir(folder).stdin(Stdio::null()).output().ok()?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned()).filter(|name| !name.is_empty())
}

/// The main worktree, if `folder` is the top of a linked one.
pub fn main_worktree(folder: &Path) -> Option<PathBuf> {
    let shared = common_folder(&linked_folder(folder)?)?;
    shared.parent().filter(|_| shared.ends_with(".git")).map(Path::to_owned)
}

/// Has the checkout around `folder` ignore files of this name, without touching
/// anything that is committed. Returns the file that says so.
pub fn exclude(folder: &Path, name: &str) -> io::Result<Option<PathBuf>> {
    let own = |top: &Path| Some(top.join(".git")).filter(|git| git.is_dir()).or_else(|| linked_folder(top));
    let Some(own) = folder.ancestors().find_map(own) else { return Ok(None) };
    let info = common_folder(&own).unwrap_or(own).join("info");
    fs::create_dir_all(&info)?;
    let path = info.join("exclude");
    let mut file = OpenOptions::new().append(true).create(true).open(&path)?;
    let present = fs::read(&path)?;
    if !present.split(|&byte| byte == b'\n').any(|line| line.trim_ascii() == name.as_bytes()) {
        let gap = if present.is_empty() || present.ends_with(b"\n") { "" } else { "\n" };
        writeln!(file, "{gap}{name}")?;
    }
    Ok(Some(path))
}

/// Where the `.git` file of a linked worktree or a submodule points.
fn linked_folder(top: &Path) -> Option<PathBuf> {
    Some(top.join(fs::read_to_string(top.join(".git")).ok()?.strip_prefix("gitdir:")?.trim()))
}

fn common_folder(own: &Path) -> Option<PathBuf> {
    own.join(fs::read_to_string(own.join("commondir")).ok()?.trim()).canonicalize().ok()
}
