//! Names the *place* where an agent works: one worktree of one machine.

use std::path::Path;

use data_encoding::HEXLOWER;

use crate::config::folders::has_settings_file;
use crate::config::git;

/// How many bytes of a hash tell apart the places whose names are otherwise the same.
const HASH_BYTES: usize = 3;

/// The name of the place that has `folder`, such as `laptop:shop-3f9a1c`. `shorten` makes text fit for a name.
///
/// Teammates see the name, so it has a hash of the worktree's path, and not the path.
pub(super) fn name_of(folder: &Path, shorten: fn(&str) -> String) -> String {
    let host_name = whoami::hostname().unwrap_or_default();
    // The domain is left out, because it can change with the network.
    let machine = host_name.split('.').next().unwrap_or_default();
    let worktree = top_of(folder);

    let mut hasher = blake3::Hasher::new();
    hasher.update(machine.as_bytes()).update(b"\0").update(worktree.as_os_str().as_encoded_bytes());
    let hash = HEXLOWER.encode(&hasher.finalize().as_bytes()[..HASH_BYTES]);

    let folder_name = worktree.file_name().unwrap_or_default().to_string_lossy();
    format!("{}:{}-{hash}", shorten(machine), shorten(&folder_name))
}

/// The top of the worktree around `folder`. Outside git it is the folder with the project's settings, if there is one.
fn top_of(folder: &Path) -> &Path {
    let worktree = folder.ancestors().find(|ancestor| git::is_top_of_worktree(ancestor));
    worktree.or_else(|| folder.ancestors().find(|ancestor| has_settings_file(ancestor))).unwrap_or(folder)
}
