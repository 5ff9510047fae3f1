//! Which sync server a process connects to.
//!
//! A command uses the one that its settings name. A long-running process may be outside a sandbox whose commands can
//! rewrite `.braid.toml`, and must not be their way to the network. So it does not take that file's word for a change.

use braid_base::error::UserError;
use braid_log::{Destination, Endpoint, Remote};

use crate::config::Config;
use crate::config::servers::{self, Followed};
use crate::ops::settings;

/// The sync server that the settings name, if they name one.
pub(crate) fn remote_of(config: &Config) -> Option<Remote> {
    Some(remote_at(config.server_url()?, config))
}

/// The sync server at `url`, with the token and the timeout that the settings give.
pub(crate) fn remote_at(url: &str, config: &Config) -> Remote {
    let token = config.relay_token.as_ref().map(|token| token.value.clone());
    Remote { endpoint: Endpoint { url: url.to_owned(), token }, timeout: config.sync_timeout.value }
}

pub(super) fn destination_of(config: &Config) -> Destination {
    remote_of(config).map_or(Destination::NoServer, Destination::Server)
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
        let has_changed = servers::followed_in(&config.project_folder, config.server_url()) == Followed::Another;
        let is_allowed = config.is_server_chosen() || !has_changed;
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
            return Destination::Forbidden(UserError::new(
                "the sync server in .braid.toml has changed to one that you did not choose; \
                 if you trust it, run `braid sync --server URL` once",
            ));
        }
        servers::record_followed(&self.config.project_folder, self.config.server_url());
        destination_of(&self.config)
    }

    /// Takes on new settings, unless that would replace a server with one that the user did not choose.
    fn consider(&mut self, reloaded: Config) {
        if reloaded.is_server_chosen() {
            *self = Self { config: reloaded, is_allowed: true };
        } else if reloaded.server_url() == self.config.server_url() {
            self.config = reloaded;
        } else if self.config.server_url().is_none() || !self.is_allowed {
            // There is no server to stay with, so the process goes offline, unless the file has been put back.
            let was_followed = servers::followed_in(&reloaded.project_folder, reloaded.server_url()) == Followed::Same;
            *self = Self { config: reloaded, is_allowed: was_followed };
        }
    }
}
