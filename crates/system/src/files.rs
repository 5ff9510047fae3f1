//! Files: reading one that a person saved, making private ones, locking, and replacing one safely.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use braid_base::error::Result;
use braid_base::text;
use tempfile::NamedTempFile;

use crate::platform;

/// How long [`lock_within`] sleeps between attempts.
const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(2);

/// Reads a text file that a person saved, with or without a byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    decode_text(File::open(path)?)
}

/// As [`read_text`], for a file that is already open or read.
pub fn decode_text(saved: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    text::decode_by_bom(saved).read_to_end(&mut bytes)?;
    Ok(text::utf8(&bytes)?.to_owned())
}

/// Opens a file to read and write, from its start, making it with mode 0600 if need be.
///
/// It is not opened to append, because Windows could not then truncate it. A symbolic link is not followed: the
/// file may be in a store's folder, where a sandboxed command could leave a link to a file outside its sandbox.
pub fn private_file(path: &Path) -> io::Result<File> {
    let mut options = platform::private_file_options();
    platform::never_follow_link(&mut options);
    options.read(true).write(true).create(true).truncate(false).open(path)
}

/// Opens a file only to append to, making it with mode 0600 if need be.
pub fn append_to_private_file(path: &Path) -> io::Result<File> {
    platform::private_file_options().append(true).create(true).open(path)
}

/// Makes a folder, and any missing above it, with mode 0700.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    platform::private_folder_builder().recursive(true).create(path)
}

/// How long ago a file was last modified, given the result of asking for its metadata. `None` if that is not known, or
/// if the time is in the future.
pub fn age(metadata: io::Result<fs::Metadata>) -> Option<Duration> {
    metadata.ok()?.modified().ok()?.elapsed().ok()
}

/// Locks a file and gives it back, or gives `None` if another process keeps the lock for all of `timeout`.
///
/// There is no waiting without a limit, because a process that is suspended, as by Ctrl-Z, keeps its locks.
pub fn lock_within(file: File, timeout: Duration) -> io::Result<Option<File>> {
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if started.elapsed() >= timeout => return Ok(None),
            Err(TryLockError::WouldBlock) => thread::sleep(LOCK_RETRY_INTERVAL),
        }
    }
}

/// Replaces a file's text, and keeps its mode. The file may hold someone's own writing, so the new text is written to a
/// temporary file and renamed into place: a failure leaves the old text whole.
pub fn replace_file(path: &Path, text: impl AsRef<[u8]>) -> io::Result<()> {
    // A symbolic link is followed, since it may be how several clones share one file.
    let Ok(target) = platform::canonicalize(path) else {
        // There is no file yet, and so nothing to lose.
        return fs::write(path, text);
    };

    let folder = target.parent().unwrap_or(&target);
    let mut replacement = NamedTempFile::new_in(folder)?;
    replacement.write_all(text.as_ref())?;
    replacement.as_file().set_permissions(target.metadata()?.permissions())?;
    replacement.as_file().sync_all()?;

    move_into_place(replacement, &target)
}

/// Gives a temporary file its lasting name, and replaces any file of that name. If that fails, it is removed.
///
/// `NamedTempFile::persist` would not do: on Windows it fails if any process is reading the old file.
pub fn move_into_place(temporary: NamedTempFile, target: &Path) -> io::Result<()> {
    let path = temporary.into_temp_path().keep()?;
    platform::rename(&path, target).inspect_err(|_| {
        fs::remove_file(&path).ok();
    })
}

#[cfg(test)]
mod tests {
    use std::io::Seek;

    use super::*;

    #[test]
    fn a_private_file_keeps_its_text_and_is_not_opened_to_append() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        fs::write(&path, "old text").unwrap();

        let mut file = private_file(&path).unwrap();
        file.rewind().unwrap();
        file.write_all(b"new").unwrap();

        assert_eq!(fs::read_to_string(&path).unwrap(), "new text");
    }

    #[test]
    fn a_temporary_file_that_cannot_be_moved_into_place_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let temporary = NamedTempFile::new_in(&folder).unwrap();

        move_into_place(temporary, &folder.path().join("missing/file")).unwrap_err();

        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}
