//! Remembers between commands when a store last had all that its git remote had, so that not each need ask.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use braid_system::files::private_file;

/// How many hex digits of a hash go in the file's name.
const HASH_DIGITS: usize = 16;

/// An empty file in the store's folder, whose modification time is that of the fetch.
///
/// A failure to read or write it is ignored. The next command then merely fetches again.
#[derive(Clone)]
pub struct FetchMarker(PathBuf);

impl FetchMarker {
    /// The marker for a store and a remote. `remote` is any text that tells it from the store's other remotes.
    pub fn new(store_folder: &Path, remote: &str) -> Self {
        let hash = blake3::hash(remote.as_bytes()).to_hex();
        Self(store_folder.join(format!("fetched-{}", &hash[..HASH_DIGITS])))
    }

    /// When the last fetch began, if there has been one.
    pub fn last_fetch(&self) -> Option<SystemTime> {
        fs::symlink_metadata(&self.0).ok()?.modified().ok()
    }

    /// Notes that the store has all that the remote had at this time.
    pub(crate) fn record(&self, time: SystemTime) {
        if let Ok(file) = private_file(&self.0) {
            file.set_modified(time).ok();
        }
    }
}
