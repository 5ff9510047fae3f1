//! The little that braid needs from git: the user's name, the layout of worktrees, and keeping the doc id out of it.
//!
//! braid does not require git. Outside a checkout, each answer here is empty. Every command has to look for worktrees,
//! so that is done by reading git's files, which is much faster than running git.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use braid_base::error::UserError;
use braid_system::platform::canonicalize;

/// The pathspec for a whole checkout, from any folder in it.
const WHOLE_CHECKOUT: &str = ":/";

/// A failure to get an answer from the `git` program.
#[derive(Debug, thiserror::Error)]
pub enum GitError {
    /// It could not be started, most likely because it is not installed.
    #[error("cannot run git: {0}")]
    NotStarted(#[source] io::Error),
    /// Its output could not be read.
    #[error(transparent)]
    OutputLost(io::Error),
    /// It failed, and printed this line on stderr.
    #[error("git failed: {0}")]
    Reported(String),
    /// It failed, and did not say why.
    #[error("git failed: {0}")]
    Exited(ExitStatus),
}

impl From<GitError> for UserError {
    fn from(error: GitError) -> Self {
        Self::new(error.to_string())
    }
}

/// The `user.name` that git would use in this folder.
pub(super) fn user_name(folder: &Path) -> Option<String> {
    read_setting(folder, &["config", "user.name"])
}

/// Whether this folder, or any above it, is the top of a checkout.
pub fn is_in_checkout(folder: &Path) -> bool {
    folder.ancestors().any(|ancestor| ancestor.join(".git").exists())
}

/// Whether this folder is the top of a main or linked worktree. The top of a submodule is not.
pub(super) fn is_top_of_worktree(folder: &Path) -> bool {
    // A sandbox may put an empty `.git` where there is none, to keep one from being made.
    folder.join(".git/HEAD").exists() || repository_of_linked_worktree(folder).is_some()
}

/// Names a place where git has the secret, if there is one.
///
/// It searches every file that is tracked, staged or in `HEAD`. In older commits it searches only the files called
/// `file_name`, because searching all of history would take too long.
pub fn find_secret(folder: &Path, secret: &str, file_name: &str) -> Result<Option<String>, GitError> {
    let files_of_that_name = format!(":(top,glob)**/{file_name}");
    let head = run(folder, &["rev-parse", "--quiet", "--verify", "HEAD"], "")?;
    let commits = run(folder, &["log", "--all", "--format=%h", "--", &files_of_that_name], "")?;

    // Each scope is the arguments that tell `git grep` where to look: first the working files, then the staged ones.
    let mut scopes = vec![vec!["--", WHOLE_CHECKOUT], vec!["--cached", "--", WHOLE_CHECKOUT]];
    if !head.is_empty() {
        scopes.push(vec!["HEAD", "--", WHOLE_CHECKOUT]);
    }
    for commit in commits.lines() {
        scopes.push(vec![commit, "--", &files_of_that_name]);
    }

    for scope in scopes {
        // `-lFi` lists the files that contain a fixed string, in any letter case. The secret is passed on stdin (`-f
        // -`), because other users can read a command line.
        let mut arguments = vec!["grep", "-lFi", "--full-name", "-f", "-"];
        arguments.extend(scope);

        let matching_files = run(folder, &arguments, secret)?;
        if let Some(file) = matching_files.lines().next() {
            return Ok(Some(file.to_owned()));
        }
    }
    Ok(None)
}

/// The path of the `info/exclude` of the repository around `folder`, or `None` outside a checkout.
pub fn exclude_file(folder: &Path) -> Option<PathBuf> {
    Some(Checkout::around(folder)?.repository.join("info").join("exclude"))
}

/// The untracked files whose paths end in `name`, in all worktrees of the repository around `folder`. They are found
/// even if git ignores that name, but not in a folder that it ignores.
pub fn untracked_in_any_worktree(folder: &Path, name: &str) -> Vec<PathBuf> {
    let not_ignored = format!("--exclude=!**/{name}");
    let pathspec = format!(":(glob)**/{name}");
    let arguments = ["ls-files", "-z", "--others", "--exclude-standard", &not_ignored, "--", &pathspec];

    let worktrees = run(folder, &["worktree", "list", "--porcelain"], "").unwrap_or_default();
    let mut found = Vec::new();
    for top in worktrees.lines().filter_map(|line| line.strip_prefix("worktree ")).map(Path::new) {
        // This fails for a bare repository, and for a worktree that has been deleted. Neither has files.
        let files = run(top, &arguments, "").unwrap_or_default();
        found.extend(files.split_terminator('\0').map(|file| top.join(file)));
    }
    found
}

/// Makes git ignore files of this name in the checkout around `folder`. It uses the repository's `info/exclude`, so
/// that no committed file changes.
///
/// Returns the path of git's exclude file, or `None` outside a checkout.
pub fn add_to_exclude_file(folder: &Path, file_name: &str) -> io::Result<Option<PathBuf>> {
    let Some(path) = exclude_file(folder) else {
        return Ok(None);
    };
    fs::create_dir_all(path.parent().unwrap_or(folder))?;

    let mut file = OpenOptions::new().append(true).create(true).open(&path)?;
    let content = fs::read(&path)?;

    let is_listed = content.split(|&byte| byte == b'\n').any(|line| line.trim_ascii() == file_name.as_bytes());
    if !is_listed {
        let missing_line_end = if content.is_empty() || content.ends_with(b"\n") { "" } else { "\n" };
        writeln!(file, "{missing_line_end}{file_name}")?;
    }
    Ok(Some(path))
}

/// The top of the main worktree, if `folder` is the top of a *linked* worktree, which is one that `git worktree add`
/// made.
pub(super) fn main_worktree(folder: &Path) -> Option<PathBuf> {
    let repository = repository_of_linked_worktree(folder)?;
    if repository.ends_with(".git") {
        return repository.parent().map(Path::to_owned);
    }

    // A submodule's repository is inside its superproject's, and has a setting that says where its files are.
    let worktree = repository_setting(&repository, "core.worktree")?;
    canonicalize(&repository.join(worktree)).ok()
}

/// The tops of the other worktrees, sorted, if `folder` is the top of a worktree of a bare repository. Otherwise empty.
///
/// A linked worktree with no `.braid.toml` uses the main worktree's. A bare repository has no main worktree, so the
/// file is looked for in these.
pub(super) fn sibling_worktrees(folder: &Path) -> Vec<PathBuf> {
    let Some(repository) = repository_of_linked_worktree(folder) else {
        return Vec::new();
    };
    if repository_setting(&repository, "core.bare").as_deref() != Some("true") {
        return Vec::new();
    }
    let Ok(git_folders) = fs::read_dir(repository.join("worktrees")) else {
        return Vec::new();
    };

    let mut siblings: Vec<_> = git_folders.flatten().filter_map(|entry| top_of_worktree(&entry.path())).collect();
    siblings.retain(|sibling| sibling != folder);
    siblings.sort();
    siblings
}

/// A name for a folder that is the same in every worktree: the repository's path, followed by the folder's path within
/// its checkout.
pub(super) fn place_in_repository(folder: &Path) -> Option<PathBuf> {
    let checkout = Checkout::around(folder)?;
    let within_checkout = folder.strip_prefix(&checkout.top).ok()?;
    Some(checkout.repository.join(within_checkout))
}

/// A main or linked worktree.
pub(super) struct Checkout {
    pub top: PathBuf,
    /// The repository that all of the worktrees share.
    pub repository: PathBuf,
}

impl Checkout {
    /// The nearest checkout whose top is at or above `folder`.
    pub(super) fn around(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(Self::at)
    }

    /// The checkout whose top is exactly this folder, if there is one.
    fn at(top: &Path) -> Option<Self> {
        let dot_git = top.join(".git");
        let git_folder = if dot_git.is_dir() { dot_git } else { linked_git_folder(top)? };

        let repository = match shared_repository(&git_folder) {
            Some(repository) => repository,
            None => canonicalize(&git_folder).ok()?,
        };
        Some(Self { top: top.to_owned(), repository })
    }
}

fn repository_of_linked_worktree(top: &Path) -> Option<PathBuf> {
    shared_repository(&linked_git_folder(top)?)
}

/// The git folder of a linked worktree or a submodule. There, `.git` is a file that gives the folder's path.
fn linked_git_folder(top: &Path) -> Option<PathBuf> {
    let text = fs::read_to_string(top.join(".git")).ok()?;
    let target = text.strip_prefix("gitdir:")?.trim();
    Some(top.join(target))
}

/// The repository that a linked worktree's git folder names in its `commondir` file. `None` for any other git folder.
fn shared_repository(git_folder: &Path) -> Option<PathBuf> {
    let text = fs::read_to_string(git_folder.join("commondir")).ok()?;
    canonicalize(&git_folder.join(text.trim())).ok()
}

/// The top of the linked worktree that has this git folder. The folder's `gitdir` file gives the path of the `.git`
/// file at that top.
fn top_of_worktree(git_folder: &Path) -> Option<PathBuf> {
    let text = fs::read_to_string(git_folder.join("gitdir")).ok()?;
    let dot_git = git_folder.join(text.trim());
    canonicalize(dot_git.parent()?).ok()
}

/// A value from the repository's own `config` file.
fn repository_setting(repository: &Path, key: &str) -> Option<String> {
    read_setting(repository, &["config", "--file", "config", key])
}

/// Runs a `git config` command. `None` if it fails, or if the value is blank.
fn read_setting(folder: &Path, arguments: &[&str]) -> Option<String> {
    let output = run(folder, arguments, "").ok()?;
    let value = output.trim();
    if value.is_empty() { None } else { Some(value.to_owned()) }
}

/// Runs git in a folder with `input` on its stdin, and returns its stdout.
pub(super) fn run(folder: &Path, arguments: &[&str], input: &str) -> Result<String, GitError> {
    let mut command = Command::new("git");
    command.args(arguments).current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(GitError::NotStarted)?;

    if let Some(mut stdin) = child.stdin.take() {
        // This fails if git has exited already, and then its status says why.
        stdin.write_all(input.as_bytes()).ok();
    }
    let output = child.wait_with_output().map_err(GitError::OutputLost)?;

    let stderr = String::from_utf8_lossy(&output.stderr);
    let error_line = stderr.lines().find(|line| !line.starts_with("warning:"));
    // Exit code 1 with no message is git's way to say that it found nothing.
    let found_nothing = output.status.code() == Some(1) && error_line.is_none();
    if output.status.success() || found_nothing {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }

    match error_line {
        Some(line) => Err(GitError::Reported(line.to_owned())),
        None => Err(GitError::Exited(output.status)),
    }
}
