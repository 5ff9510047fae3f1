//! The sync servers that this user has chosen. Only those are sent the user's relay token.
//!
//! A `.braid.toml` may have come with a cloned folder, so naming a server there is not choosing it.

use std::fs::File;
use std::path::PathBuf;

use braid_base::error::Result;
use braid_system::files::create_private_folder;

use super::data_folder;

pub fn is_chosen(url: &str) -> bool {
    marker_of(url).is_ok_and(|marker| marker.exists())
}

/// A failure is no error: the token is then held back, with a warning that says how to send it.
pub fn record_choice(url: &str) {
    let Ok(marker) = marker_of(url) else { return };
    if !marker.exists() && marker.parent().is_some_and(|folder| create_private_folder(folder).is_ok()) {
        File::create(marker).ok();
    }
}

/// An empty file, named by a hash since a URL may hold a password.
fn marker_of(url: &str) -> Result<PathBuf> {
    let hash = blake3::hash(url.trim().as_bytes());
    Ok(data_folder()?.join("chosen-servers").join(hash.to_hex().as_str()))
}
