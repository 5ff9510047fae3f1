//! The [`Doctor`] request, which makes each check in turn.

use braid_base::error::Result;
use clap::Args;

use super::diagnosis::{Check, Diagnosis, OnProblem};
use super::relay_checks::{RelayState, check_clock, check_relay};
use super::settings_checks::{check_file_modes, check_secret_not_in_git, check_settings, check_spare_copy};
use super::store_checks::{check_deadlocks, check_index, check_store};
use crate::config::Config;

/// Checks the settings, the store and the relay.
#[derive(Args)]
pub struct Doctor {
    /// Rebuild the index and tighten file modes; nothing is deleted
    #[arg(long)]
    fix: bool,
}

impl Doctor {
    /// Makes every check. It takes the outcome of loading the settings, since a failure there is a finding too.
    pub fn run(self, config: Result<Config>) -> Diagnosis {
        let config = match config {
            Ok(config) => config,
            Err(error) => return Diagnosis::new(vec![Check::new("config", Err(error))]),
        };
        let on_problem = if self.fix { OnProblem::Repair } else { OnProblem::Report };

        let mut checks = vec![
            Check::new("config", check_settings(&config)),
            Check::new("modes", check_file_modes(&config, on_problem)),
            Check::new("secret", check_secret_not_in_git(&config)),
        ];

        // SQLite counts a damaged full-text index as damage to the file. So that is judged after any repair of the index.
        let index_check = Check::new("index", check_index(&config, on_problem));
        checks.push(Check::new("store", check_store(&config)));
        checks.push(index_check);

        // Syncing changes the store, so it comes after the checks of the store as it was found.
        let relay = RelayState::after_syncing(&config);
        checks.push(Check::new("relay", check_relay(&relay, &config)));
        checks.push(Check::new("clock", check_clock(&relay)));
        checks.push(Check::new("spare", check_spare_copy(&config)));
        checks.push(Check::new("deadlocks", check_deadlocks(&config)));
        Diagnosis::new(checks)
    }
}
