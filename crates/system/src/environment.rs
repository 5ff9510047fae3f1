//! The settings that come from the environment alone: variables, and the user's folders.

use std::env;
use std::path::{self, PathBuf};
use std::time::Duration;

use braid_base::error::{Context, Result, UserError};
use etcetera::BaseStrategy;

/// The variable that says how long to wait for a relay while nothing is moving.
pub const SYNC_TIMEOUT_VARIABLE: &str = "BRAID_SYNC_TIMEOUT";
/// How long to wait for a relay if [`SYNC_TIMEOUT_VARIABLE`] is not set.
pub const DEFAULT_SYNC_TIMEOUT: Duration = Duration::from_secs(5);
/// A longer wait is cut to this, so that adding it to a clock cannot overflow.
const MAX_WAIT: Duration = Duration::from_hours(365 * 24);

/// A variable's value, trimmed. An empty one counts as unset.
pub fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name)?;
    let trimmed = value.to_string_lossy().trim().to_owned();
    if trimmed.is_empty() { None } else { Some(trimmed) }
}

/// The user's folders for settings, data and state, by this system's convention.
pub fn user_folders() -> Result<impl BaseStrategy> {
    etcetera::choose_base_strategy()
        .map_err(|_| UserError::new("cannot find the home folder").hint("set HOME, or BRAID_DATA_DIR"))
}

/// The folder that holds every store on this machine.
pub fn data_folder() -> Result<PathBuf> {
    match env::var_os("BRAID_DATA_DIR") {
        Some(folder) if !folder.is_empty() => Ok(path::absolute(folder)?),
        _ => Ok(user_folders()?.data_dir().join("braid")),
    }
}

/// The folder of this installation's node, which shares tools.
pub fn node_folder() -> Result<PathBuf> {
    Ok(data_folder()?.join("node"))
}

/// The value of [`SYNC_TIMEOUT_VARIABLE`], if it is set.
pub fn sync_timeout() -> Result<Option<Duration>> {
    let Some(text) = variable(SYNC_TIMEOUT_VARIABLE) else {
        return Ok(None);
    };
    let timeout = parse_seconds(&text).context(SYNC_TIMEOUT_VARIABLE)?;
    Ok(Some(timeout))
}

/// Parses a time to wait, given as a number of seconds such as `5` or `0.5`.
pub fn parse_seconds(text: &str) -> Result<Duration> {
    let not_seconds = || UserError::new(format!("{text:?} is not a number of seconds")).hint("try 5 or 0.5");
    let number: f64 = text.parse().map_err(|_| not_seconds())?;
    let wait = Duration::try_from_secs_f64(number).map_err(|_| not_seconds())?;
    Ok(wait.min(MAX_WAIT))
}
