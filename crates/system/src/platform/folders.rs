//! Where a user's settings and data are kept: in the XDG folders on Linux and macOS, and under `AppData` on Windows.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

/// The variable that names the user's home folder.
pub const HOME_VARIABLE: &str = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
/// The variable that moves [`UserFolders::state`].
pub const STATE_FOLDER_VARIABLE: &str = if cfg!(windows) { "APPDATA" } else { "XDG_STATE_HOME" };

/// The folders in which programs keep one user's files.
pub struct UserFolders {
    /// For settings that the user writes.
    pub settings: PathBuf,
    /// For small files that a program writes. Windows has no such folder, so there it is the one for settings.
    pub state: PathBuf,
    /// For databases.
    pub data: PathBuf,
    /// Where earlier releases of braid put databases, if that was somewhere else.
    pub former_data: Option<PathBuf>,
    /// Where PostgreSQL's own client looks for certificates.
    pub postgres: PathBuf,
}

impl UserFolders {
    /// Finds the folders from the environment. `None` if the user has no home folder.
    pub fn find() -> Option<Self> {
        let base = etcetera::choose_base_strategy().ok()?;
        if cfg!(windows) {
            // These two are etcetera's names for `%APPDATA%` and `%LOCALAPPDATA%`.
            return Some(Self::on_windows(&base.config_dir(), &base.cache_dir()));
        }
        Some(Self {
            settings: base.config_dir(),
            state: base.state_dir()?,
            data: base.data_dir(),
            former_data: None,
            postgres: base.home_dir().join(".postgresql"),
        })
    }

    /// The roaming folder may be copied between machines, or be on a file server, where SQLite's locks do not hold. So
    /// databases go in the local one.
    pub(crate) fn on_windows(roaming: &Path, local: &Path) -> Self {
        Self {
            settings: roaming.to_owned(),
            state: roaming.to_owned(),
            data: local.to_owned(),
            former_data: Some(roaming.to_owned()),
            postgres: roaming.join("postgresql"),
        }
    }
}
