//! A sync server that is a git remote: `git+origin`, or `git+` and a URL.
//!
//! A remote's name leads somewhere else in a fork, or after `git remote set-url`. So the user's choice is recorded for the
//! URL that it leads to, and for one checkout, whose git settings are then trusted too.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use braid_base::error::{Result, UserError};
use braid_log::transport::RelayUrl;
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
    /// Where git will go for that repository, after any `insteadOf`. It has no password.
    pub destination: String,
    /// What git goes by in the checkout, if there is one.
    pub checkout: Option<Checkout>,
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

    /// Finds the repository that is meant. This runs git, but it does not use the network.
    pub fn resolve(&self) -> Result<ResolvedServer> {
        let (remote, refs) = RefFolder::split_from(&self.text)?;
        let name = is_name(remote).then_some(remote);
        let top = self.checkout.as_ref().map(|checkout| checkout.top.as_path());
        let settings = GitSettings::read(top.unwrap_or(&self.folder))?;

        // A log is read from where it is pushed.
        let parse = |url: &str, base: &Path| GitUrl::parse(&settings.rewritten(url, "pushinsteadof"), base);
        let url = match (name, top) {
            (None, _) => parse(remote, &self.folder)?,
            (Some(name), None) => return Err(no_such_remote(name, "this folder is not in a git checkout, so it")),
            (Some(name), Some(top)) => {
                let url = settings.url_of(name).ok_or_else(|| no_such_remote(name, "this checkout"))?;
                parse(url, top).map_err(|error| error.context(format_args!("the URL of {name}")))?
            }
        };

        let destination = without_password(&settings.rewritten(url.expose(), "insteadof"));
        Ok(ResolvedServer {
            choice: self.in_this_checkout(&format!("{}{destination}{refs}", GitPlace::PREFIX)),
            place: GitPlace { url, refs },
            destination,
            checkout: top.map(|top| settings.for_transport(top, name)),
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

/// A URL has a colon, and a path starts with a slash or a dot. What starts with a dash is left for [`GitUrl::parse`] to
/// refuse.
fn is_name(remote: &str) -> bool {
    !remote.is_empty() && !remote.starts_with(['-', '/', '.']) && !remote.contains([':', '\\'])
}

fn no_such_remote(name: &str, subject: &str) -> UserError {
    UserError::new(format!("{subject} has no git remote named {name:?}"))
        .hint("see `git remote -v`, or give `braid sync --server` git+ and a URL, or a path that starts with / or ./")
}

/// The `sync_server` for the main remote of the checkout around a folder, such as `git+origin`. `None` if it has none.
pub fn of_main_remote(folder: &Path) -> Option<String> {
    let settings = GitSettings::read(&git::Checkout::around(folder)?.top).ok()?;
    let name = settings.main_remote().filter(|name| is_name(name))?;
    Some(format!("{}{name}", GitPlace::PREFIX))
}

/// Records that the user chose a `sync_server` of either kind in this folder.
pub fn record_choice(sync_server: &str, folder: &Path) -> Result<()> {
    match GitServer::named(sync_server, folder) {
        Some(server) => server.resolve()?.record_choice(),
        None => servers::record_choice(sync_server),
    }
    Ok(())
}

/// A `sync_server` as it may be shown: a git remote loses any password.
pub fn shown(sync_server: &str) -> String {
    if sync_server.starts_with(GitPlace::PREFIX) { without_password(sync_server) } else { sync_server.to_owned() }
}

/// A `sync_server` as the user typed it in `folder`, checked and in the form to record. A git remote's relative path is
/// made full.
pub fn checked(typed: &str, folder: &Path) -> Result<String> {
    let Some(text) = typed.trim().strip_prefix(GitPlace::PREFIX) else {
        let hint = "for a git remote, put git+ before its name or URL, as in git+origin";
        RelayUrl::parse(typed.trim()).map_err(|error| UserError::from(error).hint(hint))?;
        return Ok(typed.to_owned());
    };
    let (remote, refs) = RefFolder::split_from(text)?;
    let remote = if is_name(remote) { remote.to_owned() } else { GitUrl::parse(remote, folder)?.expose().to_owned() };
    Ok(format!("{}{remote}{refs}", GitPlace::PREFIX))
}
