//! A sync server that is a git remote: `git+origin`, or `git+` and a URL.
//!
//! A remote's name leads somewhere else in a fork, or after `git remote set-url`. So the user's choice is recorded for the
//! URL that it leads to, and for one checkout, whose git settings are then trusted too.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use braid_base::error::{Result, UserError};
use braid_log::transport::git::{Checkout, FetchMarker, GitPlace, GitUrl, RefFolder, without_password};

use super::git_settings::GitSettings;
use super::{git, servers};

/// A `sync_server` that starts with `git+`, as it is meant in one folder.
pub struct GitServer {
    /// The name of a remote, or a URL, with any `#branch` after it.
    text: String,
    folder: PathBuf,
    checkout: Option<git::Checkout>,
}

/// Where a [`GitServer`] leads now.
pub struct ResolvedServer {
    /// The repository and its refs.
    pub place: GitPlace,
    /// What git goes by in the checkout, if there is one.
    pub checkout: Option<Checkout>,
    /// Whether the setting has a remote's name, and not a URL.
    pub is_by_name: bool,
    /// What the record of choosing it is kept under.
    choice: String,
}

impl GitServer {
    /// `None` if this `sync_server` is not a git remote.
    pub fn named(sync_server: &str, folder: &Path) -> Option<Self> {
        let text = sync_server.trim().strip_prefix(GitPlace::PREFIX)?.to_owned();
        Some(Self { text, folder: folder.to_owned(), checkout: git::Checkout::around(folder) })
    }

    /// Whether it has a remote's name, and so means nothing outside a checkout.
    pub fn is_by_name(&self) -> bool {
        RefFolder::split_from(&self.text).is_ok_and(|(remote, _refs)| is_name(remote))
    }

    /// Finds the repository that is meant. In a checkout this runs git, but it does not use the network.
    pub fn resolve(&self) -> Result<ResolvedServer> {
        let (remote, refs) = RefFolder::split_from(&self.text)?;
        let name = is_name(remote).then_some(remote);
        let top = self.checkout.as_ref().map(|checkout| checkout.top.as_path());
        let settings = top.map(GitSettings::read).transpose()?;

        let url = match (name, top.zip(settings.as_ref())) {
            (None, _) => GitUrl::parse(remote, &self.folder)?,
            (Some(name), None) => return Err(no_such_remote(name, "this folder is not in a git checkout, so it")),
            (Some(name), Some((top, settings))) => {
                let url = settings.url_of(name).ok_or_else(|| no_such_remote(name, "this checkout"))?;
                GitUrl::parse(url, top).map_err(|error| error.context(format_args!("the URL of {name}")))?
            }
        };

        let place = GitPlace { url, refs };
        Ok(ResolvedServer {
            choice: self.in_this_checkout(&place.to_string()),
            place,
            checkout: top.zip(settings).map(|(top, settings)| settings.for_transport(top, name)),
            is_by_name: name.is_some(),
        })
    }

    /// Where the time of the last fetch into a store is noted. Finding it does not run git.
    pub fn fetch_marker(&self, store_folder: &Path) -> FetchMarker {
        FetchMarker::new(store_folder, &self.in_this_checkout(&self.text))
    }

    /// Whether a store's last fetch is younger than `interval`. One from before git's settings last changed is not, since
    /// the remote's name may now lead elsewhere.
    pub fn has_fetched_within(&self, interval: Duration, store_folder: &Path) -> bool {
        let Some(last_fetch) = self.fetch_marker(store_folder).last_fetch() else {
            return false;
        };
        let is_recent = last_fetch.elapsed().is_ok_and(|age| age < interval);
        is_recent && self.settings_changed_at().is_none_or(|changed_at| changed_at < last_fetch)
    }

    fn settings_changed_at(&self) -> Option<SystemTime> {
        fs::metadata(self.checkout.as_ref()?.repository.join("config")).ok()?.modified().ok()
    }

    /// A text that stands for `remote` in all the worktrees of this repository, and nowhere else.
    fn in_this_checkout(&self, remote: &str) -> String {
        let repository = self.checkout.as_ref().map_or(Path::new(""), |checkout| &checkout.repository);
        format!("{remote}\n{}", repository.display())
    }
}

impl ResolvedServer {
    /// Whether the user has chosen this repository in this checkout.
    pub fn is_chosen(&self) -> bool {
        servers::is_chosen(&self.choice)
    }

    /// Records that they have.
    pub fn record_choice(&self) {
        servers::record_choice(&self.choice);
    }
}

/// A URL or a path has a colon or a slash. What starts with a dash is left for [`GitUrl::parse`] to refuse.
fn is_name(remote: &str) -> bool {
    !remote.is_empty() && !remote.starts_with('-') && !remote.contains([':', '/', '\\'])
}

fn no_such_remote(name: &str, subject: &str) -> UserError {
    UserError::new(format!("{subject} has no git remote named {name:?}"))
        .hint("see `git remote -v`, or give `braid sync --server` git+ and a URL, or a path that has a slash")
}

/// The `sync_server` for the main remote of the checkout around a folder, such as `git+origin`. `None` if it has none.
pub fn of_main_remote(folder: &Path) -> Option<String> {
    let settings = GitSettings::read(&git::Checkout::around(folder)?.top).ok()?;
    let name = settings.main_remote().filter(|name| is_name(name))?;
    Some(format!("{}{name}", GitPlace::PREFIX))
}

/// A `sync_server` as it may be shown: a git remote loses any password.
pub fn shown(sync_server: &str) -> String {
    if sync_server.starts_with(GitPlace::PREFIX) { without_password(sync_server) } else { sync_server.to_owned() }
}

/// A `sync_server` as the user typed it in `folder`, in the form to record. A git remote's relative path is made full.
pub fn with_full_path(typed: &str, folder: &Path) -> Result<String> {
    let Some(text) = typed.trim().strip_prefix(GitPlace::PREFIX) else {
        return Ok(typed.to_owned());
    };
    let (remote, refs) = RefFolder::split_from(text)?;
    let remote = if is_name(remote) { remote.to_owned() } else { GitUrl::parse(remote, folder)?.expose().to_owned() };
    Ok(format!("{}{remote}{refs}", GitPlace::PREFIX))
}
