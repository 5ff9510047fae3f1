//! What the fuzz targets share.

use std::path::PathBuf;

/// Makes a temporary folder, in memory if the system allows. A fuzzer never returns, so the folder is never removed.
pub fn scratch() -> PathBuf {
    let folder = match tempfile::tempdir_in("/dev/shm") {
        Ok(in_memory) => in_memory,
        Err(_) => tempfile::tempdir().unwrap(),
    };
    folder.keep()
}
