//! The mirror's bare repository, and the git commands that it takes: fetching, pushing and reading commits.
//!
//! It keeps no ref of its own, since the index knows the last commit. So any number of processes can use it at once, and
//! one that is killed leaves no lock behind.

use std::fs;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use braid_system::files::{age, move_into_place};
use tempfile::{NamedTempFile, TempDir};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStdout, Command};

use super::error::{GitError, Result};
use super::layout::{FILE_NAME, MAX_FILE_BYTES};
use super::objects::{CommitId, NewObjects};
use super::program::{OnAdvance, git, run_exchange};
use super::remote::{Checkout, GitRemote, ObjectFormat};

/// What has lain unfinished for this long was left by a process that was killed.
const ABANDONED_AFTER: Duration = Duration::from_hours(24);

pub(super) struct Repository {
    folder: PathBuf,
    remote: GitRemote,
    object_format: ObjectFormat,
    /// The full name of the log's ref on the remote.
    log_ref: String,
}

/// The commits that lead to one which was fetched, oldest first.
pub(super) enum History {
    /// These follow the last commit that was known.
    Continues(Vec<CommitId>),
    /// That commit is not among them, so these are the whole log.
    StartsOver(Vec<CommitId>),
}

impl Repository {
    /// Opens the repository, and makes it if need be.
    ///
    /// `git init` would take the format of refs and objects, and a template of hooks, from the user's settings.
    pub(super) fn open(
        folder: PathBuf,
        remote: GitRemote,
        object_format: ObjectFormat,
        log_ref: String,
    ) -> Result<Self> {
        if !folder.join("HEAD").exists() {
            fs::create_dir_all(folder.join("objects"))?;
            fs::create_dir_all(folder.join("refs"))?;
            if object_format == ObjectFormat::Sha256 {
                let settings = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n";
                write_whole(&folder, "config", settings)?;
            }
            write_whole(&folder, "HEAD", "ref: refs/heads/none\n")?;
        }
        Ok(Self { folder, remote, object_format, log_ref })
    }

    fn git(&self) -> Command {
        git(&self.folder, &self.remote)
    }

    /// Fetches the commits that come after `known`, and returns the last. `None` if the remote lacks the log's ref.
    pub(super) async fn fetch(&self, known: Option<&str>, on_advance: OnAdvance<'_>) -> Result<Option<CommitId>> {
        // git needs a ref to know what is here already, and one to put the result in.
        let own_refs = TempDir::with_prefix_in("fetch-", self.folder.join("refs"))?;
        let own_name = own_refs.path().file_name().unwrap_or_default().display();
        if let Some(known) = known {
            // It is written outside `refs`, where another git could meet it half done.
            write_whole(&self.folder, &format!("refs/{own_name}/known"), &format!("{known}\n"))?;
        }

        // With a pattern, it is no error if the remote has no such ref.
        let refspec = format!("+{}*:refs/{own_name}/fetched*", self.log_ref);
        let mut command = self.git();
        command.args(["fetch", "--progress", "--no-tags", "--no-recurse-submodules", "--no-auto-gc"]);
        if let Some(Checkout { upload_pack: Some(program), .. }) = &self.remote.checkout {
            command.arg(format!("--upload-pack={program}"));
        }
        command.args(["--no-write-fetch-head", "--", self.remote.place.url.expose(), &refspec]);
        run_exchange(command, &self.remote, 0, on_advance).await?;

        match fs::read_to_string(own_refs.path().join("fetched")) {
            Ok(commit) => Ok(Some(commit.trim().to_owned())),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Commits a file on top of `parent`, and pushes that if the remote's ref is still at `parent`.
    pub(super) async fn push(&self, parent: Option<&str>, file: &[u8], on_advance: OnAdvance<'_>) -> Result<CommitId> {
        let mut objects = NewObjects::beside(&self.folder, self.object_format)?;
        let commit = objects.write_commit(parent, file)?;

        // The push is always a fast-forward. The lease makes it fail on a ref that was deleted or rewound, too.
        let lease = format!("--force-with-lease={}:{}", self.log_ref, parent.unwrap_or_default());
        let mut command = self.git();
        command.env("GIT_OBJECT_DIRECTORY", objects.folder());
        command.args(["push", "--progress", "--no-verify", "--no-signed", "--no-follow-tags", "--no-thin"]);
        if let Some(Checkout { receive_pack: Some(program), .. }) = &self.remote.checkout {
            command.arg(format!("--receive-pack={program}"));
        }
        command.args(["--no-recurse-submodules", &lease, "--", self.remote.place.url.expose()]);
        command.arg(format!("{commit}:{}", self.log_ref));
        run_exchange(command, &self.remote, file.len(), on_advance).await?;

        objects.move_into(&self.folder)?;
        Ok(commit)
    }

    /// How the log gets from `known` to `fetched`.
    pub(super) async fn history(&self, known: Option<&str>, fetched: &str) -> Result<History> {
        if let Some(known) = known {
            let newer = self.commits_and_parents(&format!("{known}..{fetched}")).await?;
            if newer.first().is_some_and(|(_, parent)| parent == known) {
                return Ok(History::Continues(newer.into_iter().map(|(commit, _)| commit).collect()));
            }
        }
        let all = self.commits_and_parents(fetched).await?;
        Ok(History::StartsOver(all.into_iter().map(|(commit, _)| commit).collect()))
    }

    /// The commits of a range along first parents, oldest first. Each comes with that parent, which may be empty.
    async fn commits_and_parents(&self, range: &str) -> Result<Vec<(CommitId, CommitId)>> {
        let listing = self.output(&["rev-list", "--first-parent", "--reverse", "--parents", range, "--"]).await?;
        let mut commits = Vec::new();
        for line in listing.lines() {
            let mut names = line.split(' ').map(str::to_owned);
            commits.push((names.next().unwrap_or_default(), names.next().unwrap_or_default()));
        }
        Ok(commits)
    }

    /// Fails unless a commit and its file can be read. Objects are not synced to the disk, so a power cut may lose some.
    pub(super) async fn check_has(&self, commit: &str) -> Result<()> {
        self.output(&["rev-list", "--objects", "--max-count=1", commit, "--"]).await?;
        Ok(())
    }

    /// Runs a command that only reads the repository, and so can fail only if that is damaged.
    async fn output(&self, arguments: &[&str]) -> Result<String> {
        let output = self.git().args(arguments).kill_on_drop(true).output().await.map_err(GitError::NotStarted)?;
        if !output.status.success() {
            return Err(GitError::MirrorDamaged);
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Starts to read the file of each of these commits.
    pub(super) fn read_files(&self, commits: &[CommitId]) -> Result<FileReader> {
        let names: String = commits.iter().map(|commit| format!("{commit}:{FILE_NAME}\n")).collect();
        let mut input = tempfile::tempfile_in(&self.folder)?;
        input.write_all(names.as_bytes())?;
        input.rewind()?;

        let mut command = self.git();
        command.args(["cat-file", "--batch", "--buffer"]).stdin(input).stdout(Stdio::piped()).kill_on_drop(true);
        let mut process = command.spawn().map_err(GitError::NotStarted)?;
        let output = BufReader::new(process.stdout.take().expect("stdout is piped"));
        Ok(FileReader { output, _process: process })
    }

    /// Starts to gather the small files that fetches and pushes leave into a few packs. It drops no object, and goes on
    /// after this process has ended. A failure costs only space.
    pub(super) fn start_repacking(&self) {
        for download in abandoned_in(&self.folder.join("objects/pack")) {
            fs::remove_file(download).ok();
        }
        for unpushed_objects in abandoned_in(&self.folder) {
            fs::remove_dir_all(unpushed_objects).ok();
        }
        self.git().args(["repack", "-d", "-q", "-n", "--geometric=2"]).stdout(Stdio::null()).spawn().ok();
    }
}

/// The temporary files and folders in a folder that nobody will finish.
fn abandoned_in(folder: &Path) -> Vec<PathBuf> {
    let mut abandoned = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_temporary = entry.file_name().to_string_lossy().starts_with("tmp_");
        if is_temporary && age(entry.metadata()).is_some_and(|age| age > ABANDONED_AFTER) {
            abandoned.push(entry.path());
        }
    }
    abandoned
}

/// Writes a file of the repository, so that no other process sees a part of it.
fn write_whole(git_folder: &Path, name: &str, text: &str) -> io::Result<()> {
    let mut draft = NamedTempFile::new_in(git_folder)?;
    draft.write_all(text.as_bytes())?;
    move_into_place(draft, &git_folder.join(name))
}

/// The output of `git cat-file --batch`.
pub(super) struct FileReader {
    output: BufReader<ChildStdout>,
    _process: Child,
}

impl FileReader {
    /// The next commit's file. It is empty if the commit has none, or has one that is too large.
    pub(super) async fn next_file(&mut self) -> Result<Vec<u8>> {
        let mut header = String::new();
        self.output.read_line(&mut header).await?;
        let size: u64 = match header.split_whitespace().collect::<Vec<_>>()[..] {
            [_name, _kind, size] => size.parse().map_err(|_| GitError::MirrorDamaged)?,
            [_name, "missing" | "submodule"] => return Ok(Vec::new()),
            _ => return Err(GitError::MirrorDamaged),
        };

        let mut file = Vec::new();
        let mut content = (&mut self.output).take(size);
        if size > MAX_FILE_BYTES {
            tokio::io::copy(&mut content, &mut tokio::io::sink()).await?;
        } else {
            content.read_to_end(&mut file).await?;
        }
        // A newline follows the content, so this also fails if that was cut short.
        self.output.read_u8().await.map_err(|_| GitError::MirrorDamaged)?;
        Ok(file)
    }
}
