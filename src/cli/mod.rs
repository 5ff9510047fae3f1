//! The command-line door: parse, run an operation, print.
//!
//! Results go to stdout and all else to stderr. The exit code is 0, 1 for a
//! refusal, 2 for bad usage, 3 for what has not happened yet, or 4 for a write that `--require-sync` wanted confirmed.

mod args;
mod browser;
mod graph;
mod guide;
mod import;
mod init;
mod input;
mod listing;
mod output;
mod relay;
mod render;
mod schemas;
mod serve;
mod settings;
mod setup;
mod share;
mod stores;
mod sync;
mod team;
mod ui;

use std::error::Error as _;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use braid_base::error::{FailureKind, Result, UserError};
use braid_core::Strand;
use braid_log::WarningSink;
use braid_tracker::config::{self, Config};
use braid_tracker::ops::edit::AddComment;
use braid_tracker::ops::{Mutation, Query, Saved, Session, SessionMode, SyncStatus};
use clap::{CommandFactory, Parser};
use schemars::JsonSchema;
use serde::Serialize;

use args::{Cli, Command, Dep};
use input::Input;
use output::{Output, diagnose};
use render::Render;
pub use schemas::result_schemas;

const NOT_YET: u8 = 3;
const UNCONFIRMED: u8 = 4;

pub fn main() -> ExitCode {
    std::panic::set_hook(Box::new(|panic| diagnose("error", &format!("internal error: {panic}"))));
    crate::logging::install(diagnose);
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return usage(&error),
    };
    let mut shell = Shell {
        project: cli.project,
        require_sync: cli.require_sync,
        out: Output::new(cli.json),
        exit: ExitCode::SUCCESS,
    };
    match shell.run(cli.command).and_then(|()| shell.out.flush()) {
        Err(error) if error.kind != FailureKind::ClosedPipe => refuse(&error),
        _ => shell.exit,
    }
}

fn refuse(error: &UserError) -> ExitCode {
    diagnose("error", &error.message);
    error.detail.iter().for_each(|lines| output::to_stderr(lines));
    error.hint.iter().for_each(|hint| diagnose("hint", hint));
    ExitCode::FAILURE
}

fn usage(error: &clap::Error) -> ExitCode {
    // A value that one of our own rules turned down is a refusal like any other.
    if let Some(refusal) = error.source().and_then(|source| source.downcast_ref()) {
        return refuse(refusal);
    }
    if error.use_stderr() {
        output::to_stderr(&error.to_string());
        return ExitCode::from(2);
    }
    // Help into a closed pipe is no failure.
    error.print().ok();
    ExitCode::SUCCESS
}

/// One run of the program.
struct Shell {
    project: Option<PathBuf>,
    require_sync: bool,
    out: Output,
    exit: ExitCode,
}

impl Shell {
    fn run(&mut self, command: Command) -> Result<()> {
        let mut input = Input::default();
        match command {
            Command::Init(init) => init.run(&self.folder()?, &mut self.out),
            Command::Create { mut request, files } => {
                files.read_into(&mut request.prose, &mut input)?;
                self.write_record(request)
            }
            Command::Update { mut request, files, append_notes_file } => {
                files.read_into(&mut request.prose, &mut input)?;
                request.append_notes = input.prose(request.append_notes, append_notes_file)?;
                self.write_record(request)
            }
            Command::Comment { id, text, file } => {
                self.write(AddComment { id, text: input.prose(text, file)?.unwrap_or_default() })
            }
            Command::Show(request) => self.read(request),
            Command::List(list) => listing::strands(&self.session()?, list, &mut self.out),
            Command::Ready(ready) => listing::strands(&self.session()?, ready, &mut self.out),
            Command::Search(search) => listing::strands(&self.session()?, search, &mut self.out),
            Command::Blocked(limit) => listing::blocked(&self.session()?, &limit, &mut self.out),
            Command::Export { store: None } => listing::export(&self.session()?, &mut self.out),
            Command::Export { store: Some(store) } => listing::export_store(&store, &mut self.out),
            Command::Stores => stores::run(&mut self.out),
            Command::Close(mut request) => {
                request.reason = input.prose(request.reason, None)?;
                self.write(request)
            }
            Command::Reopen(request) => self.write(request),
            Command::Defer(request) => self.write(request),
            Command::Undefer(request) => self.write(request),
            Command::Delete(request) => self.write(request),
            Command::Dep(Dep::Add(request)) => self.write(request),
            Command::Dep(Dep::Remove(request)) => {
                let saved = self.save(request)?;
                self.out.result(&saved, || render::line(&saved.result.id))
            }
            Command::Dep(Dep::List(request)) => self.read(request),
            Command::Dep(Dep::Tree(request)) => self.read(request),
            Command::Dep(Dep::Cycles(request)) => self.read(request),
            Command::Claim(request) => self.claim(request),
            Command::Release(request) => self.write(request),
            Command::Plan { file } => self.plan(&file),
            Command::History(request) => self.read(request),
            Command::Restore(request) => self.write_record(request),
            Command::Wait { request, timeout } => self.wait(request, timeout),
            Command::Prime(request) => self.read(request),
            Command::Why(request) => self.read(request),
            Command::Stats(request) => self.read(request),
            Command::Graph(graph) => graph.run(self),
            Command::Doctor(doctor) => self.doctor(doctor),
            Command::Setup(setup) => setup.run(&self.folder()?, &mut self.out),
            Command::Import { file, options } => import::run(self, &file, options),
            Command::Sync(request) => {
                request.record_server_choice();
                sync::sync(request, self.config()?, &mut self.out)
            }
            Command::Rotate(request) => sync::rotate(request, self.config()?, &mut self.out),
            // The one command that reads its settings without arming the guard on stdout.
            Command::Secret => settings::secret(&load(&self.folder()?)?, &mut self.out),
            Command::Config => settings::show(&self.config()?, &mut self.out),
            Command::AgentsInfo { install } => guide::run(install.as_deref(), &mut self.out),
            Command::Mcp(mcp) => mcp.run(self),
            Command::Sharing(command) => self.share(command),
            Command::Ui(ui) => ui.run(self),
            Command::Relay(relay) => relay.run(&mut self.out),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "braid", &mut script);
                let completions = Completions { script: String::from_utf8_lossy(&script).into_owned() };
                self.out.result(&completions, || completions.script.trim_end().to_owned())
            }
        }
    }

    fn folder(&self) -> Result<PathBuf> {
        config::project_folder(self.project.as_deref())
    }

    fn config(&mut self) -> Result<Config> {
        let config = load(&self.folder()?)?;
        self.out.guard(config.doc_id.value.clone());
        Ok(config)
    }

    fn session(&mut self) -> Result<Session> {
        Session::open(self.config()?, SessionMode::Command, warner())
    }

    fn read<Q: Query<Output: Render>>(&mut self, request: Q) -> Result<()> {
        let result = self.ask(request)?;
        self.print(&result)
    }

    fn ask<Q: Query>(&mut self, request: Q) -> Result<Q::Output> {
        Ok(self.session()?.query(request)?.emit_warnings(&warner()))
    }

    fn print(&mut self, result: &(impl Serialize + Render)) -> Result<()> {
        self.out.result(result, || result.render())
    }

    fn write<M: Mutation<Output: Render>>(&mut self, request: M) -> Result<()> {
        let saved = self.save(request)?;
        self.out.result(&saved, || saved.result.render())
    }

    /// The JSON is the bare record, so that it passes the strand schema.
    fn write_record(&mut self, request: impl Mutation<Output = Strand>) -> Result<()> {
        let strand = self.save(request)?.result;
        self.out.result(&strand, || render::line(&strand.id))
    }

    fn save<M: Mutation>(&mut self, request: M) -> Result<Saved<M::Output>> {
        let mut session = self.session()?;
        let saved = session.mutate(request)?.confirm()?;
        self.report(&saved);
        Ok(saved)
    }

    fn report<T>(&mut self, saved: &Saved<T>) {
        saved.warnings.iter().for_each(|warning| diagnose("warning", warning));
        if self.require_sync && saved.sync != SyncStatus::Confirmed {
            diagnose("warning", "the change is saved here, but not confirmed by a sync server; do not repeat it");
            self.exit = ExitCode::from(UNCONFIRMED);
        }
    }
}

fn warner() -> WarningSink {
    Arc::new(|warning| diagnose("warning", &warning))
}

fn load(project: &Path) -> Result<Config> {
    let config = braid_tracker::ops::settings::load(project)?;
    config.warnings.iter().chain(&config.withheld_token_warning()).for_each(|warning| diagnose("warning", warning));
    Ok(config)
}

#[derive(Serialize, JsonSchema)]
struct Completions {
    script: String,
}
