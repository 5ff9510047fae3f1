//! Which sync server a process connects to.
//!
//! A command uses the one that its settings name. A long-running process or a host's hook may be outside a sandbox whose
//! commands can rewrite `.braid.toml`, and must not be their way to the network. So neither takes that file's word for a
//! change.

use braid_base::error::{Result, UserError};
use braid_log::{Destination, Endpoint, Remote};

use super::git_remote;
use crate::config::Config;
use crate::config::git_server::GitServer;
use crate::config::servers::{self, Followed};
use crate::ops::settings;

/// The sync server that the settings name, if they name one. It fails for a git remote that the user has not chosen.
pub(crate) fn remote_of(config: &Config) -> Result<Option<Remote>> {
    match config.git_server() {
        Some(server) => git_remote::chosen_remote(&server, config).map(Some),
        None => Ok(config.server_url().map(|url| relay_at(url, config))),
    }
}

/// The sync server that the user has just named, with the rest of the settings.
pub(crate) fn remote_at(url: &str, config: &Config) -> Result<Remote> {
    match GitServer::named(url, config.skein_folder()) {
        Some(server) => git_remote::remote_at(&server, server.resolve()?, config),
        None => Ok(relay_at(url, config)),
    }
}

fn relay_at(url: &str, config: &Config) -> Remote {
    let token = config.relay_token.as_ref().map(|token| token.value.clone());
    Remote { endpoint: Endpoint::Relay { url: url.to_owned(), token }, timeout: config.sync_timeout.value }
}

/// Where a process that runs one operation connects.
///
/// A hook runs in whichever folder the agent is in, which the agent may have made. So for a hook, a server that the user
/// never chose is allowed only if a long-running process has had it there.
pub(super) fn destination_of_command(config: &Config) -> Destination {
    if config.is_for_hook() && !config.is_server_chosen() && followed(config) != Followed::Same {
        return forbidden();
    }
    named_destination(config)
}

fn named_destination(config: &Config) -> Destination {
    match remote_of(config) {
        Ok(Some(remote)) => Destination::Server(remote),
        Ok(None) => Destination::NoServer,
        Err(cause) => Destination::Forbidden(UserError::new(cause.on_one_line())),
    }
}

fn forbidden() -> Destination {
    Destination::Forbidden(UserError::new(
        ".braid.toml names a new sync server that you did not choose; if you trust it, run `braid sync --server URL` once",
    ))
}

/// How the server in these settings compares with the one that long-running processes last had in their folder.
fn followed(config: &Config) -> Followed {
    servers::followed_in(&config.project_folder, config.server_url())
}

/// The settings of a long-running process. They are read again before each connection, so that it need not be restarted
/// after `braid sync --server`.
pub(super) struct LiveSettings {
    config: Config,
    /// Whether the process may connect to the server that `config` names.
    is_allowed: bool,
}

impl LiveSettings {
    /// A server that the user never chose is allowed if it is the first that such a process has had in this folder.
    /// That is a `.braid.toml` written by hand, or one that came with the folder.
    pub(super) fn new(config: Config) -> Self {
        let is_allowed = config.is_server_chosen() || followed(&config) != Followed::Another;
        Self { config, is_allowed }
    }

    /// Reads the settings again, and says where to connect now.
    pub(super) fn reload(&mut self) -> Destination {
        // Settings that cannot be read, or that are for another skein, are passed over.
        if let Ok(reloaded) = settings::load(&self.config.project_folder)
            && reloaded.store_folder == self.config.store_folder
        {
            self.consider(reloaded);
        }

        if !self.is_allowed {
            return forbidden();
        }
        servers::record_followed(&self.config.project_folder, self.config.server_url());
        named_destination(&self.config)
    }

    /// Takes on new settings, unless that would replace a server with one that the user did not choose.
    fn consider(&mut self, reloaded: Config) {
        if reloaded.is_server_chosen() {
            *self = Self { config: reloaded, is_allowed: true };
        } else if reloaded.server_url() == self.config.server_url() {
            self.config = reloaded;
        } else if self.config.server_url().is_none() || !self.is_allowed {
            // There is no server to stay with, so the process goes offline, unless the file has been put back.
            let was_followed = followed(&reloaded) == Followed::Same;
            *self = Self { config: reloaded, is_allowed: was_followed };
        }
    }
}
