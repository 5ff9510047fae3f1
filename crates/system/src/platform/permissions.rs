//! Keeping files from other users. On Unix that is done with modes. On Windows a new file gets the access control list
//! of its folder, which braid neither reads nor changes.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::Path;

use tempfile::TempDir;

#[cfg(unix)]
const OWNER_BITS: u32 = 0o700;

/// How much a file's mode says about who can read it.
#[derive(Clone, Copy, PartialEq)]
pub enum ModeCoverage {
    /// Everything. On Linux, an access control list shows in the mode's bits for the group.
    Complete,
    /// Not everything. On macOS, an access control list can admit someone whom the mode does not.
    Partial,
    /// Nothing, since Windows has no modes.
    Absent,
}

/// How much [`is_open_to_others`] can tell on this system.
pub const MODE_COVERAGE: ModeCoverage = cfg_select! {
    target_os = "linux" => ModeCoverage::Complete,
    unix => ModeCoverage::Partial,
    windows => ModeCoverage::Absent,
};

/// Options that give a new file mode 0600.
pub fn private_file_options() -> OpenOptions {
    cfg_select! {
        unix => {
            let mut options = OpenOptions::new();
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
            options
        }
        windows => { OpenOptions::new() }
    }
}

/// A builder that gives new folders mode 0700.
pub fn private_folder_builder() -> DirBuilder {
    cfg_select! {
        unix => {
            let mut builder = DirBuilder::new();
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, OWNER_BITS);
            builder
        }
        windows => { DirBuilder::new() }
    }
}

/// Makes a folder of mode 0700 with a hidden name, which is removed when it is dropped.
pub fn private_temporary_folder(parent: &Path) -> io::Result<TempDir> {
    cfg_select! {
        unix => {
            let permissions = std::os::unix::fs::PermissionsExt::from_mode(OWNER_BITS);
            tempfile::Builder::new().permissions(permissions).tempdir_in(parent)
        }
        windows => { TempDir::new_in(parent) }
    }
}

/// Whether the mode of a file or folder gives any access to other users. It fails on a system that has no modes.
pub fn is_open_to_others(path: &Path) -> io::Result<bool> {
    cfg_select! {
        unix => {
            use std::os::unix::fs::PermissionsExt;
            const GROUP_AND_OTHER_BITS: u32 = 0o077;

            Ok(path.metadata()?.permissions().mode() & GROUP_AND_OTHER_BITS != 0)
        }
        windows => { Err(has_no_mode(path)) }
    }
}

/// Takes other users' access out of the mode of a file or folder. It fails on a system that has no modes.
pub fn make_private(path: &Path) -> io::Result<()> {
    cfg_select! {
        unix => {
            use std::os::unix::fs::PermissionsExt;

            let mode = path.metadata()?.permissions().mode();
            std::fs::set_permissions(path, PermissionsExt::from_mode(mode & OWNER_BITS))
        }
        windows => { Err(has_no_mode(path)) }
    }
}

#[cfg(windows)]
fn has_no_mode(path: &Path) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, format!("{} has no mode", path.display()))
}
