//! Files: reading one that a person saved, making private ones, locking, and replacing one safely.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use braid_base::error::Result;
use braid_base::text;
use tempfile::NamedTempFile;

/// How long [`lock_within`] sleeps between attempts.
const LOCK_RETRY_INTERVAL: Duration = Duration::from_millis(2);

/// Reads a text file that a person saved, with or without a byte-order mark.
pub fn read_text(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    text::decode_by_bom(File::open(path)?).read_to_end(&mut bytes)?;
    Ok(text::utf8(&bytes)?.to_owned())
}

/// Opens a file to read and append to, making it with mode 0600 if need be.
pub fn private_file(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true).open(path)
}

/// Makes a folder, and any missing above it, with mode 0700.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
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
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    // A symbolic link is followed, since it may be how several clones share one file.
    let Ok(target) = path.canonicalize() else {
        // There is no file yet, and so nothing to lose.
        return fs::write(path, text);
    };

    let folder = target.parent().unwrap_or(&target);
    let mut replacement = NamedTempFile::new_in(folder)?;
    replacement.write_all(text.as_bytes())?;
    replacement.as_file().set_permissions(target.metadata()?.permissions())?;
    replacement.as_file().sync_all()?;

    replacement.persist(target)?;
    Ok(())
}
