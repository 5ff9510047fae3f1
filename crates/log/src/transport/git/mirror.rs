//! A [`Mirror`] is this machine's copy of one log on one remote. It keeps its index in step with what is fetched and pushed.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use super::error::{GitError, Result};
use super::index::{Index, LogState, Update};
use super::layout::{CommitFile, FULL_COMMIT_BYTES};
use super::objects::CommitId;
use super::program::OnAdvance;
use super::remote::GitRemote;
use super::repository::{History, Repository};
use crate::wire::LogAddress;

/// The version of a mirror's files. It is part of the folder's name, so a release that differs in it makes its own.
const FORMAT: u32 = 1;
/// How many hex digits of a hash go in that name.
const HASH_DIGITS: usize = 24;
/// The repository is repacked after this many fetches and pushes.
const EXCHANGES_BETWEEN_REPACKS: u64 = 50;

pub(super) struct Mirror {
    pub folder: PathBuf,
    pub index: Index,
    repository: Repository,
}

impl Mirror {
    /// Opens the mirror of a log, and makes an empty one if there is none that can be used.
    pub(super) fn open(remote: &GitRemote, log: LogAddress) -> Result<Self> {
        let log_ref = remote.place.refs.ref_of(log);
        let object_format = remote.checkout.as_ref().map(|checkout| checkout.object_format).unwrap_or_default();
        let hash = blake3::hash(format!("{} {log_ref} {object_format:?}", remote.place.url).as_bytes()).to_hex();
        let folder = remote.mirrors_folder.join(format!("{FORMAT}-{}", &hash[..HASH_DIGITS]));

        let index = Index::open(&folder).or_else(|_| {
            fs::remove_dir_all(&folder).ok();
            Index::open(&folder)
        })?;
        let repository = Repository::open(folder.join("git"), remote.clone(), object_format, log_ref)?;
        Ok(Self { folder, index, repository })
    }

    /// Brings the mirror up to date with the remote, unless another process has done so since `wanted_at`.
    pub(super) async fn fetch(&mut self, wanted_at: SystemTime, on_advance: OnAdvance<'_>) -> Result<LogState> {
        loop {
            let known = self.index.state()?;
            let started = SystemTime::now();
            // A time that lies ahead was noted by a clock that has been put back since.
            if known.last_fetch().is_some_and(|time| wanted_at < time && time <= started) {
                return Ok(known);
            }

            let fetched = match self.repository.fetch(known.commit.as_deref(), on_advance).await {
                Ok(fetched) => fetched,
                Err(error) => return Err(self.damage_or(error, &known).await),
            };
            // If another process has changed the index meanwhile, there is no telling which of the two saw the later ref.
            if let Some(state) = self.read_into_index(known.commit, fetched, started, on_advance).await? {
                return Ok(state);
            }
        }
    }

    /// Takes the index from the commit `known` to `fetched`, a few megabytes at a time. `None` if another process
    /// changes it first.
    async fn read_into_index(
        &mut self,
        known: Option<CommitId>,
        fetched: Option<CommitId>,
        fetched_at: SystemTime,
        on_advance: OnAdvance<'_>,
    ) -> Result<Option<LogState>> {
        let history = match &fetched {
            _ if fetched == known => History::Continues(Vec::new()),
            None => History::StartsOver(Vec::new()),
            Some(fetched) => self.repository.history(known.as_deref(), fetched).await?,
        };
        let starts_over = matches!(history, History::StartsOver(_));
        let (History::Continues(commits) | History::StartsOver(commits)) = history;

        let mut update = Update { from: known, starts_over, ..Update::default() };
        if commits.is_empty() {
            return self.apply(&Update { to: fetched, fetched_at: Some(fetched_at), ..update });
        }

        let mut files = self.repository.read_files(&commits)?;
        let mut update_bytes = 0;
        for commit in commits {
            if update_bytes >= FULL_COMMIT_BYTES {
                if self.apply(&update)?.is_none() {
                    return Ok(None);
                }
                on_advance();
                update = Update { from: update.to, ..Update::default() };
                update_bytes = 0;
            }
            let file = files.next_file().await?;
            update_bytes += file.len();
            update.files.extend(CommitFile::decode(&file)?);
            update.to = Some(commit);
        }
        self.apply(&Update { to: fetched, fetched_at: Some(fetched_at), ..update })
    }

    /// Adds a commit to the remote, if the log there is still as `known` has it. Returns the state after it.
    pub(super) async fn push(
        &mut self,
        known: &LogState,
        file: CommitFile,
        on_advance: OnAdvance<'_>,
    ) -> Result<LogState> {
        let started = SystemTime::now();
        let commit = match self.repository.push(known.commit.as_deref(), &file.encode(), on_advance).await {
            Ok(commit) => commit,
            Err(error) => return Err(self.damage_or(error, known).await),
        };

        let from = known.commit.clone();
        let update =
            Update { from, to: Some(commit), starts_over: false, files: vec![file], fetched_at: Some(started) };
        match self.apply(&update)? {
            Some(state) => Ok(state),
            // Another process has fetched this commit already.
            None => self.index.state(),
        }
    }

    fn apply(&mut self, update: &Update) -> Result<Option<LogState>> {
        let state = self.index.apply(update)?;
        let is_repack_due = state.as_ref().is_some_and(|state| state.exchanges % EXCHANGES_BETWEEN_REPACKS == 0);
        if is_repack_due && update.to != update.from {
            self.repository.start_repacking();
        }
        Ok(state)
    }

    /// The true cause of a failure of git, which is not the remote if the repository has lost its last commit.
    async fn damage_or(&mut self, error: GitError, known: &LogState) -> GitError {
        match &known.commit {
            Some(commit) => self.repository.check_has(commit).await.err().unwrap_or(error),
            None => error,
        }
    }
}
