//! What the targets share.

use std::path::PathBuf;

/// A new folder, in memory where that can be had. A fuzzer never returns, so it is not removed.
pub fn scratch() -> PathBuf {
    tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap().keep()
}
