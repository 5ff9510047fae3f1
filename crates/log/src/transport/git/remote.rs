//! All that the git transport is told: where the log is, how git gets there, and where to keep its mirror.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use braid_base::error::{Result, UserError};

use super::fetch_marker::FetchMarker;
use super::url::GitUrl;
use crate::wire::LogAddress;

/// A remote is not polled more often than this, whatever the fetch interval.
const SHORTEST_POLL_INTERVAL: Duration = Duration::from_secs(1);
/// The folder of the logs' refs, under `refs/` or `refs/heads/`, unless the user names another.
const DEFAULT_FOLDER: &str = "braid";

/// A git remote, and how to use it.
#[derive(Clone)]
pub struct GitRemote {
    /// Where the log is.
    pub place: GitPlace,
    /// The project's checkout, if it has one.
    pub checkout: Option<Checkout>,
    /// The folder that has a mirror of each log.
    pub mirrors_folder: PathBuf,
    /// How long what was fetched may be taken for the whole log.
    pub fetch_interval: Duration,
    /// Where the time of the store's last fetch is noted.
    pub fetch_marker: FetchMarker,
    /// How long a wait may last while nothing advances.
    pub timeout: Duration,
}

impl GitRemote {
    /// How often an open connection fetches.
    pub(crate) fn poll_interval(&self) -> Duration {
        self.fetch_interval.max(SHORTEST_POLL_INTERVAL)
    }
}

/// What git would go by in the user's checkout, though it runs on the mirror.
#[derive(Clone)]
pub struct Checkout {
    /// The top of the worktree, which relative paths in its settings start from.
    pub folder: PathBuf,
    /// Those of git's settings there that say how to reach a remote, in the order in which git read them.
    pub settings: Vec<(String, String)>,
    /// The program that serves a fetch at the host, if the remote's settings name one.
    pub upload_pack: Option<String>,
    /// The same for a push.
    pub receive_pack: Option<String>,
    /// How the remote names its objects, as far as the checkout shows.
    pub object_format: ObjectFormat,
}

/// The hash by which a repository names its objects. Two that differ in it cannot exchange any.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ObjectFormat {
    /// What nearly all repositories use.
    #[default]
    Sha1,
    /// What `git init --object-format=sha256` gives.
    Sha256,
}

/// A repository, and the part of its refs that has logs. It is displayed as a value for `sync_server`.
#[derive(Clone)]
pub struct GitPlace {
    /// The repository.
    pub url: GitUrl,
    /// Where its logs' refs are.
    pub refs: RefFolder,
}

impl GitPlace {
    /// What a `sync_server` starts with if it is a git remote.
    pub const PREFIX: &str = "git+";
}

impl fmt::Display for GitPlace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}{}", Self::PREFIX, self.url, self.refs)
    }
}

/// Where a repository has the refs of logs. It is displayed as the ending of a `sync_server`.
#[derive(Clone, Default)]
pub enum RefFolder {
    /// In `refs/braid/`, which a clone does not fetch, and which sets off nothing at a host.
    #[default]
    Hidden,
    /// In this folder of branches.
    Branches(String),
}

impl RefFolder {
    /// What `#branch` stands for.
    pub fn default_branches() -> Self {
        Self::Branches(DEFAULT_FOLDER.to_owned())
    }

    /// Takes any `#branch` or `#branch=FOLDER` off the end of a remote, and returns both parts.
    pub fn split_from(text: &str) -> Result<(&str, Self)> {
        // A password may have a `#` too, and is followed by an `@`.
        let Some((remote, option)) = text.rsplit_once('#').filter(|(_, option)| !option.contains('@')) else {
            return Ok((text, Self::Hidden));
        };
        match option.split_once('=') {
            None if option == "branch" => Ok((remote, Self::default_branches())),
            Some(("branch", folder)) if folder.split('/').all(is_plain_name) => {
                Ok((remote, Self::Branches(folder.to_owned())))
            }
            _ => Err(UserError::new("a git remote may end only in #branch or #branch=FOLDER")
                .hint("FOLDER may have letters, digits, `-`, `_` and `/`")),
        }
    }

    /// The full name of a log's ref.
    pub(super) fn ref_of(&self, log: LogAddress) -> String {
        match self {
            Self::Hidden => format!("refs/{DEFAULT_FOLDER}/{log}"),
            Self::Branches(folder) => format!("refs/heads/{folder}/{log}"),
        }
    }
}

/// Whether a part of a ref's name has nothing that means something in a refspec.
fn is_plain_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|character| character.is_ascii_alphanumeric() || "-_".contains(character))
}

impl fmt::Display for RefFolder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Hidden => Ok(()),
            Self::Branches(folder) if folder == DEFAULT_FOLDER => formatter.write_str("#branch"),
            Self::Branches(folder) => write!(formatter, "#branch={folder}"),
        }
    }
}
