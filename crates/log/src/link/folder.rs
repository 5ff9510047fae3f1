//! The link's files in a store's folder. Each name starts with the messages' format and a hash of the relay's URL, so
//! only processes whose settings name the same relay meet.
//!
//! | Ending | Is |
//! |---|---|
//! | `lock` | Locked by the holder |
//! | `standby` | Has a shared lock from each process that would take over from the holder |
//! | `stalled` | Made by a follower that got no answer, and removed by the holder as soon as it runs again |
//! | `ID.ask`, `ID.answer` | One exchange. Whoever reads either file removes it |
//!
//! A sandboxed command may put anything here, such as a symbolic link to a file outside its sandbox. So nothing is
//! written through an existing name: a message is written to a new file, and renamed into place.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use braid_system::files::{age, lock_within, move_into_place, private_file};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::messages::{Answer, Ask, FORMAT};

const LOCK: &str = "lock";
const STANDBY: &str = "standby";
const STALLED: &str = "stalled";
const ASK: &str = ".ask";
const ANSWER: &str = ".answer";

/// How many hex digits of the URL's hash go in a name.
const URL_HASH_DIGITS: usize = 16;
/// No real message comes near this size.
const MAX_MESSAGE_BYTES: u64 = 1 << 20;
/// How long to wait for the lock when it seems free. A process that only looks at it has it for an instant.
const LOCK_TIMEOUT: Duration = Duration::from_millis(10);
/// A message that has lain unread for this long was left by a process that has gone.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// The files of the link between one store and one relay.
pub(super) struct LinkFolder {
    folder: PathBuf,
    prefix: String,
}

/// A lock on one of the files. Dropping it, or the end of the process, gives it up.
pub(super) struct LinkLock {
    _file: File,
}

/// An ask that has been posted. Dropping it takes away whatever is left of the exchange.
pub(super) struct PostedAsk {
    ask_file: PathBuf,
    answer_file: PathBuf,
}

/// What all users of the link do.
impl LinkFolder {
    pub(super) fn new(store_folder: &Path, relay_url: &str) -> Self {
        let url_hash = blake3::hash(relay_url.as_bytes()).to_hex();
        let prefix = format!("link{FORMAT}-{}.", &url_hash[..URL_HASH_DIGITS]);
        Self { folder: store_folder.to_owned(), prefix }
    }

    /// Whether some process holds the link. It may be suspended.
    pub(super) fn is_held(&self) -> bool {
        // The attempt is for a shared lock, so that two processes that look at once do not take each other for holders.
        self.is_refused(LOCK, File::try_lock_shared)
    }

    /// Whether some process holds the link, and has not been found to be stalled.
    pub(super) fn has_working_holder(&self) -> bool {
        self.is_held() && !self.is_stalled()
    }

    /// Whether some long-running process is following the holder, or is trying to connect.
    pub(super) fn has_standby(&self) -> bool {
        self.is_refused(STANDBY, File::try_lock)
    }

    /// Whether another process's lock makes this attempt to lock a file fail.
    fn is_refused(&self, ending: &str, try_lock: fn(&File) -> Result<(), TryLockError>) -> bool {
        let path = self.path(ending);
        is_plain_file(&path)
            && File::open(path).is_ok_and(|file| matches!(try_lock(&file), Err(TryLockError::WouldBlock)))
    }

    /// Whether the holder has left an ask unanswered, and has not run since.
    pub(super) fn is_stalled(&self) -> bool {
        is_plain_file(&self.path(STALLED))
    }

    fn path(&self, ending: &str) -> PathBuf {
        self.folder.join(format!("{}{ending}", self.prefix))
    }

    fn write_message(&self, path: &Path, message: &impl Serialize) -> io::Result<()> {
        let mut draft = tempfile::Builder::new().prefix(&self.prefix).tempfile_in(&self.folder)?;
        draft.write_all(&serde_json::to_vec(message)?)?;
        move_into_place(draft, path)
    }
}

/// What a follower does.
impl LinkFolder {
    pub(super) fn post(&self, ask: &Ask) -> io::Result<PostedAsk> {
        let id = format!("{:016x}", rand::random::<u64>());
        let ask_file = self.path(&format!("{id}{ASK}"));
        self.write_message(&ask_file, ask)?;
        Ok(PostedAsk { ask_file, answer_file: self.path(&format!("{id}{ANSWER}")) })
    }

    /// Tells later followers not to count on the holder, and other connected processes to answer in its place.
    pub(super) fn mark_stalled(&self) -> io::Result<()> {
        private_file(&self.path(STALLED)).map(drop)
    }
}

impl PostedAsk {
    /// The answer, if it has come.
    pub(super) fn take_answer(&self) -> Option<Answer> {
        take_message(&self.answer_file)
    }
}

impl Drop for PostedAsk {
    fn drop(&mut self) {
        // Usually both are gone already.
        fs::remove_file(&self.ask_file).ok();
        fs::remove_file(&self.answer_file).ok();
    }
}

/// What the holder does. It passes over failures, since a follower that gets no answer connects for itself.
impl LinkFolder {
    /// Takes the link, unless another process has it.
    pub(super) fn try_hold(&self) -> Option<LinkLock> {
        if self.is_held() {
            return None;
        }
        let file = private_file(&self.path(LOCK)).ok()?;
        let locked = lock_within(file, LOCK_TIMEOUT).ok()??;
        Some(LinkLock { _file: locked })
    }

    /// Shows that this process will take the link if it becomes free, and if it can connect.
    pub(super) fn stand_by(&self) -> Option<LinkLock> {
        let file = private_file(&self.path(STANDBY)).ok()?;
        file.try_lock_shared().ok()?;
        Some(LinkLock { _file: file })
    }

    pub(super) fn clear_stalled(&self) {
        fs::remove_file(self.path(STALLED)).ok();
    }

    /// Answers each ask that is waiting.
    pub(super) fn answer_asks(&self, mut answer: impl FnMut(Ask) -> Answer) {
        for ending in self.endings() {
            if let Some(id) = ending.strip_suffix(ASK)
                && let Some(ask) = take_message(&self.path(&ending))
            {
                self.write_message(&self.path(&format!("{id}{ANSWER}")), &answer(ask)).ok();
            }
        }
    }

    /// Removes the messages and drafts of processes that were killed.
    pub(super) fn remove_abandoned_messages(&self) {
        for ending in self.endings() {
            let path = self.path(&ending);
            let is_message = ![LOCK, STANDBY, STALLED].contains(&ending.as_str());
            if is_message && age(fs::symlink_metadata(&path)).is_some_and(|age| age > ABANDONED_AFTER) {
                fs::remove_file(path).ok();
            }
        }
    }

    /// The names of this link's files, without their common prefix.
    fn endings(&self) -> Vec<String> {
        let Ok(entries) = fs::read_dir(&self.folder) else {
            return Vec::new();
        };
        let mut endings = Vec::new();
        for entry in entries.flatten() {
            if let Some(ending) = entry.file_name().to_string_lossy().strip_prefix(&self.prefix) {
                endings.push(ending.to_owned());
            }
        }
        endings
    }
}

/// Reads a message and removes its file. `None` if there is no such file, or if it does not hold a message.
fn take_message<T: DeserializeOwned>(path: &Path) -> Option<T> {
    if !is_plain_file(path) {
        return None;
    }
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_MESSAGE_BYTES).read_to_end(&mut bytes).ok()?;
    fs::remove_file(path).ok()?;
    serde_json::from_slice(&bytes).ok()
}

/// Whether the path is a file, and not a symbolic link, or a pipe that would block whoever opened it.
fn is_plain_file(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_file())
}
