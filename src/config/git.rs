//! The little that braid needs from git. None of it is required: outside a
//! checkout, or with no git installed, each answer is `None`.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub fn user_name(folder: &Path) -> Option<String> {
    Some(run(folder, &["config", "user.name"], "")?.trim().to_owned()).filter(|name| !name.is_empty())
}

/// Where git has a secret: in a tracked or staged file, or in any commit of a file of this name.
pub fn exposure(folder: &Path, secret: &str, name: &str) -> Option<String> {
    // The secret goes by stdin, since anyone can read a command line.
    let grep = |place: &[&str]| {
        let found = run(folder, &[&["grep", "-lFi", "--full-name", "-f", "-"], place].concat(), secret)?;
        found.lines().next().map(str::to_owned)
    };
    let named = format!(":(top,glob)**/{name}");
    let in_history = || {
        let commits = run(folder, &["log", "--all", "--format=%h", "--", &named], "")?;
        commits.lines().find_map(|commit| grep(&[commit, "--", &named]))
    };
    grep(&["--", ":/"])
        .or_else(|| grep(&["--cached", "--", ":/"]))
        .or_else(|| grep(&["HEAD", "--", ":/"]))
        .or_else(in_history)
}

fn run(folder: &Path, args: &[&str], input: &str) -> Option<String> {
    let mut git = Command::new("git");
    git.args(args).current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut git = git.spawn().ok()?;
    // It may have failed, and gone, already.
    git.stdin.take()?.write_all(input.as_bytes()).ok();
    String::from_utf8(git.wait_with_output().ok()?.stdout).ok()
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
