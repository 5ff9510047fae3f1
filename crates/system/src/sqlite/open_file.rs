//! Notices when a database's file is no longer the one that a connection has open.
//!
//! On Unix a file that is removed or replaced stays usable by whoever has it open. A server
//! would go on writing to it, and those writes would be lost when it stopped.

use std::fs;
use std::io;
use std::path::PathBuf;

use super::error::DatabaseError;
use crate::platform::file_identity;

/// A path, and which file was there when the database was opened.
pub struct OpenFile {
    path: PathBuf,
    identity: u64,
}

impl OpenFile {
    /// Notes which file is at the path. Call this once the file is open for writing: in a container, opening it may
    /// give it another inode.
    pub fn at(path: PathBuf) -> io::Result<Self> {
        let identity = file_identity(&fs::metadata(&path)?);
        Ok(Self { path, identity })
    }

    /// Fails if the file has been removed, or another has taken its place.
    pub fn check_in_place(&self) -> Result<(), DatabaseError> {
        let is_gone = match fs::metadata(&self.path) {
            Ok(metadata) => file_identity(&metadata) != self.identity,
            Err(error) => error.kind() == io::ErrorKind::NotFound,
        };
        if is_gone { Err(DatabaseError::Replaced) } else { Ok(()) }
    }
}
