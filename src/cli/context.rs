//! The [`CommandContext`] that every command runs in, with the [`GlobalOptions`] and the [`Exit`] code.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use braid_base::error::Result;
use braid_tracker::config::{self, Config};
use braid_tracker::ops::{Mutation, Query, Saved, Session, SessionMode, SyncStatus, settings};
use clap::Args;

use super::output::{Output, OutputFormat, warn, warn_each, warning_sink};
use super::sharing::count_awaited_approvals;

/// The options that every command takes.
#[derive(Args)]
pub struct GlobalOptions {
    /// Work as if started in this folder
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    project: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true, help_heading = "Global options")]
    json: bool,
    /// Exit 4 if a change is saved but no sync server has confirmed it
    #[arg(long, global = true, help_heading = "Global options")]
    require_sync: bool,
}

/// How the process ends. The numbers are its exit codes.
#[derive(Clone, Copy)]
pub enum Exit {
    Success = 0,
    /// The request was refused, or its result is bad news.
    Failure = 1,
    /// The command line could not be parsed.
    BadUsage = 2,
    /// What was asked for has not happened yet, so it is worth asking again.
    NotYet = 3,
    /// A change is saved, but `--require-sync` wanted a sync server to confirm it.
    Unconfirmed = 4,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// What every command is given. It opens the project's skein, and holds the output and the exit code.
pub struct CommandContext {
    /// Where the result goes.
    pub out: Output,
    /// How the process will end, unless the command returns an error.
    pub exit: Exit,
    options: GlobalOptions,
}

impl CommandContext {
    pub fn new(options: GlobalOptions) -> Self {
        let format = if options.json { OutputFormat::Json } else { OutputFormat::Text };
        Self { out: Output::new(format), exit: Exit::Success, options }
    }

    /// Whether `--project` was given.
    pub fn has_project_flag(&self) -> bool {
        self.options.project.is_some()
    }

    /// The folder that the command works from.
    pub fn project_folder(&self) -> Result<PathBuf> {
        Ok(config::project_folder(self.options.project.as_deref())?)
    }

    /// Loads the project's settings, and from then on keeps its doc id out of the output.
    pub fn load_config(&mut self) -> Result<Config> {
        let mut config = load_config_and_warn(&self.project_folder()?)?;
        config.requires_sync = self.options.require_sync;
        self.out.redact(config.doc_id.value.clone());
        Ok(config)
    }

    /// Opens the project's skein for one operation.
    pub fn open_session(&mut self) -> Result<Session> {
        let config = self.load_config()?;
        Session::open(config, SessionMode::Command, warning_sink())
    }

    /// Runs a query on the project's skein, and prints its warnings.
    pub fn query<Q: Query>(&mut self, request: Q) -> Result<Q::Output> {
        let session = self.open_session()?;
        let answer = session.query(request)?;
        warn_each(&answer.warnings);
        Ok(answer.result)
    }

    /// Runs a mutation on the project's skein, waits for the relay to confirm it, and prints its warnings.
    pub fn mutate<M: Mutation>(&mut self, request: M) -> Result<Saved<M::Output>> {
        let mut session = self.open_session()?;
        let saved = session.mutate(request)?.confirm()?;

        warn_each(&saved.warnings);
        self.enforce_require_sync(saved.sync);
        Ok(saved)
    }

    /// With `--require-sync`, warns and sets the exit code if a change has not been confirmed.
    pub fn enforce_require_sync(&mut self, status: SyncStatus) {
        if self.options.require_sync && status != SyncStatus::Confirmed {
            warn("the change is saved here, but not confirmed by a sync server; do not repeat it");
            self.exit = Exit::Unconfirmed;
        }
    }
}

/// Loads a folder's settings, and prints their warnings.
///
/// Unlike [`CommandContext::load_config`], it does not keep the doc id out of the output.
pub fn load_config_and_warn(project: &Path) -> Result<Config> {
    let mut config = settings::load(project)?;
    config.count_awaited_approvals = count_awaited_approvals;

    warn_each(&config.warnings);
    if let Some(warning) = config.withheld_token_warning() {
        warn(&warning);
    }
    Ok(config)
}
