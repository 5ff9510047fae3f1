//! The settings that come from the environment alone: variables, and the user's folders.

use std::env;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use braid_base::error::{Context, Result, UserError};

use crate::platform::{HOME_VARIABLE, UserFolders, replace_process};

/// The variable that says how long to wait for a relay while nothing is moving.
pub const SYNC_TIMEOUT_VARIABLE: &str = "BRAID_SYNC_TIMEOUT";
/// How long to wait for a relay if [`SYNC_TIMEOUT_VARIABLE`] is not set.
pub const DEFAULT_SYNC_TIMEOUT: Duration = Duration::from_secs(5);
/// A longer wait is cut to this, so that adding it to a clock cannot overflow.
const MAX_WAIT: Duration = Duration::from_hours(365 * 24);

/// A variable's value, trimmed. An empty one counts as unset.
///
/// So does one that only refers to itself. Those are the two things that a host gives a server when its settings pass
/// on a variable that is not set.
pub fn variable(name: &str) -> Option<String> {
    let value = env::var_os(name)?;
    let trimmed = value.to_string_lossy().trim().to_owned();
    if trimmed.is_empty() || refers_to(name, &trimmed) { None } else { Some(trimmed) }
}

/// The names of the variables that are set, but that [`variable`] takes for unset. Other programs would not.
pub fn blank_variables() -> Vec<String> {
    let names = env::vars_os().filter_map(|(name, _value)| name.into_string().ok());
    names.filter(|name| variable(name).is_none()).collect()
}

/// Whether `value` is just a reference to the variable `name`. Letter case is ignored, since on Windows `https_proxy`
/// and `HTTPS_PROXY` are one variable.
fn refers_to(name: &str, value: &str) -> bool {
    let references = [format!("${name}"), format!("${{{name}}}"), format!("${{env:{name}}}")];
    references.iter().any(|reference| reference.eq_ignore_ascii_case(value))
}

/// Makes sure that no variable for TLS certificates is set in name only, as a host may leave it. The TLS library reads
/// those for itself, and would take one for a file that has no certificates.
///
/// A process cannot safely change its own environment, so if there is such a variable this starts the program again
/// without it, and does not return.
pub fn drop_blank_certificate_variables() -> Result<()> {
    let is_blank = |name: &&str| env::var_os(name).is_some() && variable(name).is_none();
    let blank: Vec<_> = ["SSL_CERT_FILE", "SSL_CERT_DIR"].into_iter().filter(is_blank).collect();
    if blank.is_empty() {
        return Ok(());
    }

    let mut command = Command::new(env::current_exe()?);
    command.args(env::args_os().skip(1));
    for name in blank {
        command.env_remove(name);
    }
    Err(replace_process(command)).context("cannot start again without an empty SSL_CERT_FILE or SSL_CERT_DIR")
}

/// The user's folders for settings, data and state, by this system's convention.
pub fn user_folders() -> Result<UserFolders> {
    UserFolders::find().ok_or_else(|| {
        UserError::new("cannot find the home folder").hint(format!("set {HOME_VARIABLE}, or BRAID_DATA_DIR"))
    })
}

/// The folders that hold every store on this machine.
pub struct DataFolders {
    /// Where new things go.
    pub current: PathBuf,
    /// Where earlier releases put things on this system, if that was somewhere else.
    pub former: Option<PathBuf>,
}

impl DataFolders {
    /// The folder that `BRAID_DATA_DIR` names, or else braid's among the user's folders.
    pub fn find() -> Result<Self> {
        match env::var_os("BRAID_DATA_DIR") {
            Some(folder) if variable("BRAID_DATA_DIR").is_some() => {
                Ok(Self { current: path::absolute(folder)?, former: None })
            }
            _ => Ok(Self::among(&user_folders()?)),
        }
    }

    fn among(user_folders: &UserFolders) -> Self {
        let former = user_folders.former_data.as_ref().map(|folder| folder.join("braid"));
        Self { current: user_folders.data.join("braid"), former }
    }

    /// The full path of a file or folder. It is in the current folder, unless only the former one has it.
    ///
    /// Nothing is ever moved from the former folder, since an earlier release may have it open.
    pub fn locate(&self, relative_path: impl AsRef<Path>) -> PathBuf {
        let current = self.current.join(&relative_path);
        match self.former.as_ref().map(|folder| folder.join(&relative_path)) {
            Some(former) if !current.exists() && former.exists() => former,
            _ => current,
        }
    }
}

/// The full path of a file or folder of braid's data, which need not exist. See [`DataFolders::locate`].
pub fn data_path(relative_path: impl AsRef<Path>) -> Result<PathBuf> {
    Ok(DataFolders::find()?.locate(relative_path))
}

/// The folder of this installation's node, which shares tools.
pub fn node_folder() -> Result<PathBuf> {
    data_path("node")
}

/// The token that the user has set for their node's relay.
pub fn relay_token() -> Option<String> {
    variable("BRAID_RELAY_TOKEN")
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

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_reference_to_a_variable_may_be_in_either_letter_case() {
        assert!(refers_to("https_proxy", "${env:HTTPS_PROXY}"));
        assert!(refers_to("HTTPS_PROXY", "$https_proxy"));
        assert!(!refers_to("HTTPS_PROXY", "$HTTP_PROXY"));
    }

    #[test]
    fn on_windows_new_stores_are_local_and_those_in_the_roaming_folder_are_still_found() {
        let app_data = tempfile::tempdir().unwrap();
        let full = |path: &str| app_data.path().join(path);
        for folder in ["Roaming/braid/node", "Roaming/braid/skeins/old", "Roaming/braid/skeins/both"] {
            fs::create_dir_all(full(folder)).unwrap();
        }
        fs::create_dir_all(full("Local/braid/skeins/both")).unwrap();

        let folders = DataFolders::among(&UserFolders::on_windows(&full("Roaming"), &full("Local")));

        assert_eq!(folders.locate("node"), full("Roaming/braid/node"));
        assert_eq!(folders.locate("skeins/old"), full("Roaming/braid/skeins/old"));
        assert_eq!(folders.locate("skeins/both"), full("Local/braid/skeins/both"));
        assert_eq!(folders.locate("skeins/new"), full("Local/braid/skeins/new"));
    }
}
