//! The little that braid needs from git. None of it is required: outside a checkout, each answer is empty.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use braid_base::error::{Context, Result, UserError};

pub fn user_name(folder: &Path) -> Option<String> {
    let name = run(folder, &["config", "user.name"], "").ok()?;
    Some(name.trim().to_owned()).filter(|name| !name.is_empty())
}

pub fn is_in_checkout(folder: &Path) -> bool {
    folder.ancestors().any(|top| top.join(".git").exists())
}

/// Where git has a secret: in a tracked or staged file, or in any commit of a file of this name.
pub fn find_exposed_secret(folder: &Path, secret: &str, name: &str) -> Result<Option<String>> {
    let named = format!(":(top,glob)**/{name}");
    let has_commits = !run(folder, &["rev-parse", "--quiet", "--verify", "HEAD"], "")?.is_empty();
    let commits = run(folder, &["log", "--all", "--format=%h", "--", &named], "")?;

    let mut places = vec![vec!["--", ":/"], vec!["--cached", "--", ":/"]];
    places.extend(has_commits.then(|| vec!["HEAD", "--", ":/"]));
    places.extend(commits.lines().map(|commit| vec![commit, "--", &named]));
    for place in places {
        // The secret goes by stdin, since anyone can read a command line.
        let found = run(folder, &[&["grep", "-lFi", "--full-name", "-f", "-"], &place[..]].concat(), secret)?;
        if let Some(file) = found.lines().next() {
            return Ok(Some(file.to_owned()));
        }
    }
    Ok(None)
}

/// The output of a git command. Exit code 1 with no complaint is git's way to say that it found nothing.
fn run(folder: &Path, args: &[&str], input: &str) -> Result<String> {
    let mut git = Command::new("git");
    git.args(args).current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut git = git.spawn().context("cannot run git")?;
    if let Some(mut stdin) = git.stdin.take() {
        // It may have failed, and gone, already.
        stdin.write_all(input.as_bytes()).ok();
    }
    let output = git.wait_with_output()?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    let complaint = stderr.lines().find(|line| !line.starts_with("warning:"));
    match (output.status.code(), complaint) {
        (Some(0), _) | (Some(1), None) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        (_, Some(complaint)) => Err(UserError::new(format!("git failed: {complaint}"))),
        (_, None) => Err(UserError::new(format!("git failed: {}", output.status))),
    }
}

/// The main worktree, if `folder` is the top of a linked one.
pub fn main_worktree(folder: &Path) -> Option<PathBuf> {
    let repository = common_folder(&linked_folder(folder)?)?;
    if repository.ends_with(".git") {
        return repository.parent().map(Path::to_owned);
    }
    // A submodule's repository is inside its superproject's, and says where its files are.
    repository.join(setting(&repository, "core.worktree")?).canonicalize().ok()
}

/// The other worktrees, if `folder` is the top of one whose repository is bare, and so has no main one.
pub fn sibling_worktrees(folder: &Path) -> Vec<PathBuf> {
    let repository = linked_folder(folder).and_then(|own| common_folder(&own));
    let bare = repository.filter(|repository| setting(repository, "core.bare").as_deref() == Some("true"));
    let entries = bare.and_then(|repository| fs::read_dir(repository.join("worktrees")).ok());
    let top_of = |own: PathBuf| {
        let link = own.join(fs::read_to_string(own.join("gitdir")).ok()?.trim());
        link.parent()?.canonicalize().ok()
    };
    let mut tops: Vec<_> = entries.into_iter().flatten().flatten().filter_map(|entry| top_of(entry.path())).collect();
    tops.retain(|top| top != folder);
    tops.sort();
    tops
}

fn setting(repository: &Path, key: &str) -> Option<String> {
    let value = run(repository, &["config", "--file", "config", key], "").ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// A name for a folder that is the same in every worktree: its repository, then its path in the checkout.
pub fn place_in_repository(folder: &Path) -> Option<PathBuf> {
    let (top, repository) = checkout_around(folder)?;
    Some(repository.join(folder.strip_prefix(top).ok()?))
}

/// The top of the checkout that a folder is in, and the repository that all its worktrees share.
fn checkout_around(folder: &Path) -> Option<(&Path, PathBuf)> {
    folder.ancestors().find_map(|top| {
        let own = Some(top.join(".git")).filter(|git| git.is_dir()).or_else(|| linked_folder(top))?;
        Some((top, common_folder(&own).or_else(|| own.canonicalize().ok())?))
    })
}

/// Has the checkout around `folder` ignore files of this name, without touching
/// anything that is committed. Returns the file that says so.
pub fn add_to_exclude_file(folder: &Path, name: &str) -> io::Result<Option<PathBuf>> {
    let Some((_, repository)) = checkout_around(folder) else { return Ok(None) };
    let info = repository.join("info");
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
