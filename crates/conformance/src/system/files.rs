//! Listing, reading and copying files.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tokio::process::Command;

/// Every file at or under `path`, in no particular order.
pub fn files_under(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return vec![path.to_owned()];
    }
    let Ok(entries) = fs::read_dir(path) else {
        return Vec::new();
    };
    entries.flatten().flat_map(|entry| files_under(&entry.path())).collect()
}

/// The text of a file that a process may still be writing, and so may end in half a character.
pub fn read_lossy(path: &Path) -> String {
    let bytes = fs::read(path).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The permissions of a file or folder for its owner, its group and others, such as `0o600`.
pub fn permission_bits(path: &Path) -> u32 {
    let metadata = fs::metadata(path).expect("the path");
    metadata.permissions().mode() & 0o777
}

/// Replaces the folder `destination`, if there is one, with a copy of `source` that has the same permissions.
pub async fn replace_with_copy(source: &Path, destination: &Path) {
    if destination.exists() {
        fs::remove_dir_all(destination).unwrap();
    }
    let status = Command::new("cp").arg("-Rp").args([source, destination]).status().await.unwrap();
    assert!(status.success(), "cannot copy {}", source.display());
}
