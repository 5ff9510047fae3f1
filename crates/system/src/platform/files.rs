//! Renaming, syncing and locking files.
//!
//! Three things hold on Windows that code elsewhere must allow for. A file that one handle has locked cannot be read
//! or written through another. A handle that was opened to append cannot truncate. A database that SQLite has open
//! cannot be removed or renamed, and nor can its folder.

use std::fs::{self, File, Metadata, OpenOptions};
use std::path::Path;
use std::time::Duration;
use std::{io, thread};

/// The name of SQLite's file layer that takes no locks.
pub const SQLITE_VFS_WITHOUT_LOCKS: &str = if cfg!(windows) { "win32-none" } else { "unix-none" };

/// Windows's `ERROR_ACCESS_DENIED` and `ERROR_SHARING_VIOLATION`, which a rename gives while a file is in use.
const FILE_IN_USE_CODES: [i32; 2] = [5, 32];
/// With the pause below, these come to about a second.
const RENAME_RETRIES: usize = 50;
const PAUSE_BETWEEN_RENAMES: Duration = Duration::from_millis(20);

/// Keeps a file from being opened through a symbolic link. Unix then fails, and Windows opens the link itself.
pub fn never_follow_link(options: &mut OpenOptions) -> &mut OpenOptions {
    cfg_select! {
        unix => {
            std::os::unix::fs::OpenOptionsExt::custom_flags(options, rustix::fs::OFlags::NOFOLLOW.bits().cast_signed())
        }
        windows => {
            const FILE_FLAG_OPEN_REPARSE_POINT: u32 = 0x0020_0000;
            std::os::windows::fs::OpenOptionsExt::custom_flags(options, FILE_FLAG_OPEN_REPARSE_POINT)
        }
    }
}

/// Renames a file or folder, and replaces any file that has the new name.
///
/// Windows refuses while another program has either of them open, as a virus scanner does for a moment with each new
/// file. So there it tries again.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    if cfg!(windows) { retry_while_in_use(|| fs::rename(from, to)) } else { fs::rename(from, to) }
}

fn retry_while_in_use(mut attempt: impl FnMut() -> io::Result<()>) -> io::Result<()> {
    let is_in_use = |error: &io::Error| error.raw_os_error().is_some_and(|code| FILE_IN_USE_CODES.contains(&code));
    for _ in 0..RENAME_RETRIES {
        match attempt() {
            Err(error) if is_in_use(&error) => thread::sleep(PAUSE_BETWEEN_RENAMES),
            outcome => return outcome,
        }
    }
    attempt()
}

/// Waits until the names in a folder are on the disk. It does nothing on Windows, where a folder cannot be opened as a
/// file.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(windows) { Ok(()) } else { File::open(folder)?.sync_all() }
}

/// A number that changes if another file takes the place of an open database: its inode.
///
/// It is always 0 on Windows, where an open database cannot be replaced.
pub fn file_identity(metadata: &Metadata) -> u64 {
    cfg_select! {
        unix => { std::os::unix::fs::MetadataExt::ino(metadata) }
        windows => {
            let _ = metadata;
            0
        }
    }
}

/// Takes the shared lock that a reader of an SQLite database holds, until the file is closed. Returns `false` if a
/// writer is in the way.
///
/// On Windows it takes none, since a lock there would make the writers' writes fail. So the caller must check
/// afterwards that the database did not change.
pub fn try_lock_as_sqlite_reader(database: &File) -> bool {
    cfg_select! {
        unix => { rustix::fs::fcntl_lock(database, rustix::fs::FlockOperation::NonBlockingLockShared).is_ok() }
        windows => {
            let _ = database;
            true
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether the retries end well, and how many attempts they make, if the attempts fail with these codes in turn.
    fn outcome_after(mut codes: impl Iterator<Item = i32>) -> (bool, usize) {
        let mut attempts = 0;
        let outcome = retry_while_in_use(|| {
            attempts += 1;
            codes.next().map_or(Ok(()), |code| Err(io::Error::from_raw_os_error(code)))
        });
        (outcome.is_ok(), attempts)
    }

    #[test]
    fn a_rename_is_tried_again_only_while_the_file_is_in_use_and_not_for_ever() {
        const FILE_NOT_FOUND: i32 = 2;

        assert_eq!(outcome_after(FILE_IN_USE_CODES.into_iter()), (true, 3));
        assert_eq!(outcome_after([FILE_NOT_FOUND].into_iter()), (false, 1));
        assert_eq!(outcome_after(FILE_IN_USE_CODES.into_iter().cycle()), (false, RENAME_RETRIES + 1));
    }
}
