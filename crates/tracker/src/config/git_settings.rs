//! git's settings in the user's checkout: its remotes, and how git reaches them.
//!
//! Sync runs git on a repository of braid's own, which would not have the checkout's settings. A CI job's credentials are
//! among those, and so is whatever the user's file includes only for this folder.

use std::path::Path;

use braid_log::transport::git::{Checkout, ObjectFormat};

use super::git::{self, GitError};

/// The starts of the keys that say how to reach a remote. Others could change what is fetched or pushed.
const TRANSPORT_KEYS: [&str; 8] =
    ["http.", "credential.", "url.", "protocol.", "ssh.", "core.sshcommand", "core.askpass", "core.gitproxy"];
/// The remote that a clone has.
const USUAL_REMOTE: &str = "origin";

/// All the settings that git has in one folder, in the order in which it reads them.
pub(super) struct GitSettings(Vec<GitSetting>);

struct GitSetting {
    /// Whether it is the repository's own, and not the user's or the system's.
    is_local: bool,
    key: String,
    value: String,
}

impl GitSettings {
    pub(super) fn read(folder: &Path) -> Result<Self, GitError> {
        let listing = git::run(folder, &["config", "--list", "--show-scope", "-z"], "")?;
        let mut fields = listing.split_terminator('\0');

        let mut settings = Vec::new();
        while let (Some(scope), Some(setting)) = (fields.next(), fields.next()) {
            // What came from the environment will reach git in the same way again.
            if scope != "command" {
                let (key, value) = setting.split_once('\n').unwrap_or((setting, "true"));
                let is_local = matches!(scope, "local" | "worktree");
                settings.push(GitSetting { is_local, key: key.to_owned(), value: value.to_owned() });
            }
        }
        Ok(Self(settings))
    }

    fn first(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|setting| setting.key == key).map(|setting| setting.value.as_str())
    }

    /// Where a push to the remote of this name would go. The log is read from there too.
    pub(super) fn url_of(&self, remote: &str) -> Option<&str> {
        self.first(&format!("remote.{remote}.pushurl")).or_else(|| self.first(&format!("remote.{remote}.url")))
    }

    /// A URL after the rule of this kind, `insteadof` or `pushinsteadof`, that matches the most of it.
    pub(super) fn rewritten(&self, url: &str, kind: &str) -> String {
        let mut best: Option<(&str, &str)> = None;
        for GitSetting { key, value, .. } in &self.0 {
            if let Some((base, name)) = key.strip_prefix("url.").and_then(|key| key.rsplit_once('.'))
                && name == kind
                && let Some(rest) = url.strip_prefix(value.as_str())
                && best.is_none_or(|(_, best_rest)| rest.len() < best_rest.len())
            {
                best = Some((base, rest));
            }
        }
        best.map_or_else(|| url.to_owned(), |(base, rest)| format!("{base}{rest}"))
    }

    /// `origin`, or else the first remote, if there is one.
    pub(super) fn main_remote(&self) -> Option<&str> {
        let names = || self.0.iter().filter_map(|setting| setting.key.strip_prefix("remote.")?.strip_suffix(".url"));
        names().find(|name| *name == USUAL_REMOTE).or_else(|| names().next())
    }

    /// What the git transport needs of the checkout at `top`, to reach the remote of this name or any URL.
    pub(super) fn for_transport(&self, top: &Path, remote: Option<&str>) -> Checkout {
        // git will have read most of the user's settings for itself. The two that are lists must not get their items
        // twice, and an empty value empties such a list.
        let mut settings = vec![("credential.helper".to_owned(), String::new())];
        for GitSetting { is_local, key, .. } in &self.0 {
            if !is_local && key.starts_with("http.") && key.ends_with(".extraheader") {
                settings.push((key.clone(), String::new()));
            }
        }

        for GitSetting { key, value, .. } in &self.0 {
            if TRANSPORT_KEYS.iter().any(|start| key.starts_with(start)) {
                settings.push((key.clone(), value.clone()));
            }
        }
        let of_remote = |key: &str| self.first(&format!("remote.{}.{key}", remote?)).map(str::to_owned);
        if let Some(proxy) = of_remote("proxy") {
            settings.push(("http.proxy".to_owned(), proxy));
        }

        let uses_sha256 = remote.is_some() && self.first("extensions.objectformat") == Some("sha256");
        let object_format = if uses_sha256 { ObjectFormat::Sha256 } else { ObjectFormat::Sha1 };
        Checkout {
            folder: top.to_owned(),
            settings,
            upload_pack: of_remote("uploadpack"),
            receive_pack: of_remote("receivepack"),
            object_format,
        }
    }
}
