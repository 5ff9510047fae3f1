//! What several parts need from the operating system: the clock, a runtime, signals and private files.

use std::fs::{File, OpenOptions, TryLockError};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;
use tokio_util::sync::CancellationToken;

/// The time since 1970 began.
pub fn now() -> jiff::SignedDuration {
    jiff::Timestamp::now().as_duration()
}

/// A runtime that works on whichever thread waits on it.
pub fn runtime() -> io::Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

/// Fires on SIGTERM or Ctrl-C, which from now on no longer end the process.
pub fn stop_token() -> io::Result<CancellationToken> {
    let (runtime, token) = (runtime()?, CancellationToken::new());
    let (mut terminate, mut interrupt) = {
        let _inside = runtime.enter();
        #[cfg(unix)]
        use tokio::signal::unix::{SignalKind, signal};
        #[cfg(unix)]
        let signals = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        #[cfg(windows)]
        let signals = (tokio::signal::windows::ctrl_close()?, tokio::signal::windows::ctrl_c()?);
        signals
    };
    let stop = token.clone().drop_guard();
    std::thread::Builder::new().name("signals".into()).spawn(move || {
        runtime.block_on(async {
            tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
        });
        drop(stop);
    })?;
    Ok(token)
}

/// Opens a file to read and add to, making it with mode 0600 if need be.
pub fn private_file(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).append(true).create(true).open(path)
}

/// Locks a file, or gives `None` if another process keeps it for too long. One that has been
/// suspended, as by Ctrl-Z, would keep it for ever.
pub fn lock_within(file: File, timeout: Duration) -> io::Result<Option<File>> {
    let started = Instant::now();
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(Some(file)),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if started.elapsed() >= timeout => return Ok(None),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
        }
    }
}

/// Makes a folder, and any missing above it, with mode 0700.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Writes a file whole or not at all, and keeps its mode. It may hold someone's own writing.
pub fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    // Through a symbolic link, which may be how several clones share one file.
    let Ok(file) = path.canonicalize() else { return std::fs::write(path, text) };
    let mut aside = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(&file))?;
    io::Write::write_all(&mut aside, text.as_bytes())?;
    aside.as_file().set_permissions(file.metadata()?.permissions())?;
    aside.as_file().sync_all()?;
    aside.persist(file).map(drop).map_err(|failure| failure.error)
}
