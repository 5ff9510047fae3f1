//! The sync servers that this user has chosen. Only those are sent the user's relay token, and only to those will a
//! long-running process change over.
//!
//! A `.braid.toml` may have come with a cloned folder, or have been rewritten from inside a sandbox, so naming a server
//! there is not choosing it. The records are small files in the data folder, which no sandbox is given.
//!
//! A failure to write one is no error. It can only lead to a warning, which says how to choose the server.

use std::fs;
use std::path::{Path, PathBuf};

use braid_system::environment;
use braid_system::files::create_private_folder;

/// Has an empty file for each server that was chosen.
const CHOSEN: &str = "chosen-servers";
/// Has a file for each folder in which a long-running process has run. It holds the hash of that process's server, or
/// nothing if there was none.
const FOLLOWED: &str = "followed-servers";
/// Has an empty file for each store that has been used since these records were first kept.
const KNOWN_STORES: &str = "known-stores";

/// Whether the user has ever chosen the server at this URL.
pub fn is_chosen(url: &str) -> bool {
    read_record(CHOSEN, &url_hash(url)).is_some()
}

/// Records that the user chose this server.
pub fn record_choice(url: &str) {
    write_record(CHOSEN, &url_hash(url), "");
}

/// How a server compares with the one that long-running processes last had in some folder.
#[derive(PartialEq)]
pub enum Followed {
    /// No such process has run there.
    Unknown,
    /// It is the same server.
    Same,
    /// They had another server, or none.
    Another,
}

/// Compares `url` with what [`record_followed`] last recorded for this folder.
pub fn followed_in(project_folder: &Path, url: Option<&str>) -> Followed {
    match read_record(FOLLOWED, &folder_hash(project_folder)) {
        None => Followed::Unknown,
        Some(recorded) if recorded == url.map(url_hash).unwrap_or_default() => Followed::Same,
        Some(_) => Followed::Another,
    }
}

/// Records which server a long-running process has in this folder, or that it has none.
pub fn record_followed(project_folder: &Path, url: Option<&str>) {
    write_record(FOLLOWED, &folder_hash(project_folder), &url.map(url_hash).unwrap_or_default());
}

/// Whether [`record_store`] has been called for this store.
pub fn is_store_known(store_name: &str) -> bool {
    read_record(KNOWN_STORES, store_name).is_some()
}

/// Records that a store has been used by a braid that keeps these records.
pub fn record_store(store_name: &str) {
    write_record(KNOWN_STORES, store_name, "");
}

fn read_record(kind: &str, name: &str) -> Option<String> {
    fs::read_to_string(records_folder(kind)?.join(name)).ok()
}

fn write_record(kind: &str, name: &str, content: &str) {
    if read_record(kind, name).as_deref() == Some(content) {
        return;
    }
    let Some(folder) = records_folder(kind) else { return };

    create_private_folder(&folder).ok();
    fs::write(folder.join(name), content).ok();
}

fn records_folder(kind: &str) -> Option<PathBuf> {
    environment::data_path(kind).ok()
}

/// A URL is recorded only as a hash, because it may hold a password.
fn url_hash(url: &str) -> String {
    blake3::hash(url.trim().as_bytes()).to_hex().to_string()
}

fn folder_hash(folder: &Path) -> String {
    blake3::hash(folder.as_os_str().as_encoded_bytes()).to_hex().to_string()
}
