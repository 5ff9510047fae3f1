//! Notices when a database's file is no longer the one that a connection has open.
//!
//! On Unix a file that is removed or replaced stays usable by whoever has it open. A server
//! would go on writing to it, and those writes would be lost when it stopped.

use std::fs::{self, Metadata};
use std::io::ErrorKind;
use std::path::PathBuf;

use super::database::of_store;
use crate::error::Result;

pub struct OpenFile {
    path: PathBuf,
    inode: u64,
}

impl OpenFile {
    /// Call this once the file is open for writing. In a container, opening it may give it another inode.
    pub fn at(path: PathBuf) -> Result<Self> {
        Ok(Self { inode: inode(&fs::metadata(&path)?), path })
    }

    pub fn check_in_place(&self) -> Result<()> {
        let is_gone = match fs::metadata(&self.path) {
            Ok(metadata) => inode(&metadata) != self.inode,
            Err(error) => error.kind() == ErrorKind::NotFound,
        };
        if is_gone {
            return Err(of_store("the store was removed or replaced while this process had it open".to_owned())
                .hint("nothing was changed; restart this braid process, which for an MCP server its host does"));
        }
        Ok(())
    }
}

#[cfg(unix)]
fn inode(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

/// Windows lets nobody remove a file that SQLite has open.
#[cfg(not(unix))]
fn inode(_: &Metadata) -> u64 {
    0
}
