//! Where the binary and the repository's files are.

use std::path::{Path, PathBuf};

/// The binary under test.
pub const BRAID: &str = env!("CARGO_BIN_EXE_braid");

/// The full form of a path that starts at the top of the repository.
pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in `tests/clients`, where `tests/clients/install` puts other people's clients and servers.
pub fn in_clients_folder(path: &str) -> PathBuf {
    in_repository("tests/clients").join(path)
}
