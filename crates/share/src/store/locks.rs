//! The empty files in a node's folder that processes lock.

use std::fs::File;
use std::io;
use std::path::Path;

use braid_system::files;

/// The lock that a daemon holds for as long as it runs, to show that to other processes.
///
/// They test it by taking it for a moment. If it also served to keep out a second daemon, such a test could make a
/// starting daemon think that another was running.
pub(crate) const PRESENCE_LOCK: &str = "running";

pub(super) fn open_lock_file(folder: &Path, name: &str) -> io::Result<File> {
    files::private_file(&folder.join(format!("{name}.lock")))
}

/// Whether a daemon is running for the node in this folder.
pub(super) fn has_daemon(folder: &Path) -> bool {
    open_lock_file(folder, PRESENCE_LOCK).is_ok_and(|file| file.try_lock_shared().is_err())
}
