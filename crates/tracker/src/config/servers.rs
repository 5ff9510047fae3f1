//! The sync servers that this user has chosen. Only those are sent the user's relay token.
//!
//! A `.braid.toml` may have come with a cloned folder, so naming a server there is not choosing it. Each choice is
//! recorded as an empty file in the data folder.

use std::fs::File;
use std::path::PathBuf;

use braid_system::environment;
use braid_system::files::create_private_folder;

/// Whether the user has ever chosen the server at this URL.
pub fn is_chosen(url: &str) -> bool {
    markers_folder().is_some_and(|folder| folder.join(marker_name(url)).exists())
}

/// Records that the user chose this server.
///
/// A failure is no error: the token is then withheld, with a warning that says how to send it.
pub fn record_choice(url: &str) {
    if is_chosen(url) {
        return;
    }
    let Some(folder) = markers_folder() else { return };

    create_private_folder(&folder).ok();
    File::create(folder.join(marker_name(url))).ok();
}

fn markers_folder() -> Option<PathBuf> {
    environment::data_path("chosen-servers").ok()
}

/// The name of the empty file that records the choice of this server. It is a hash, because a URL may hold a password.
fn marker_name(url: &str) -> String {
    blake3::hash(url.trim().as_bytes()).to_hex().to_string()
}
