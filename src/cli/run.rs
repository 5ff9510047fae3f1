//! One run of the program: parse the command line, run the command, and turn any failure into an exit code.

use std::error::Error as _;
use std::panic;
use std::process::ExitCode;

use braid_base::error::{FailureKind, Result, UserError};
use braid_tracker::config::host_of_shell;

use super::args::{Cli, Command};
use super::commands;
use super::context::{CommandContext, Exit};
use super::output::{print_labelled_line, print_to_stderr};
use super::text::diff_with_changed_words;
use crate::logging;

/// Runs the command that the process was started with.
///
/// The exit code is 0 for success, 1 for a refusal, 2 for bad usage, 3 for something that has not happened yet, and 4
/// for a write that `--require-sync` wanted confirmed.
pub fn main() -> ExitCode {
    // The default hook would print the message as it is, and it could quote a doc id.
    panic::set_hook(Box::new(|panic| print_labelled_line("error", &format!("internal error: {panic}"))));
    logging::install(print_labelled_line);

    let exit = match Cli::from_process() {
        Ok(cli) => run(cli),
        Err(error) => report_parse_error(&error),
    };
    exit.into()
}

fn run(cli: Cli) -> Exit {
    let mut context = CommandContext::new(cli.global_options);
    let outcome = dispatch(&mut context, cli.command).and_then(|()| context.out.flush());

    match outcome {
        Ok(()) => context.exit,
        // The program that reads stdout, such as `head`, has closed it. That is not a failure of the command, so the
        // command's own exit code stands.
        Err(error) if error.kind == FailureKind::ClosedPipe => context.exit,
        Err(error) => report_refusal(&error),
    }
}

fn dispatch(context: &mut CommandContext, command: Command) -> Result<()> {
    match command {
        Command::Init(request) => commands::init::run(context, request),
        Command::Create(args) => commands::create::run(context, args),
        Command::Show(args) => commands::show::run(context, args),
        Command::List(args) => commands::list::run(context, args),
        Command::Ready(args) => commands::ready::run(context, args),
        Command::Blocked(args) => commands::blocked::run(context, args),
        Command::Find(args) => commands::find::run(context, args),
        Command::Search(args) => commands::search::run(context, args),
        Command::Log(request) => commands::log::run(context, request),
        Command::Labels(request) => commands::labels::run(context, request),
        Command::Update(args) => commands::update::run(context, args),
        Command::Claim(request) => commands::claim::run(context, request),
        Command::Release(request) => commands::release::run(context, request),
        Command::Close(args) => commands::close::run(context, args),
        Command::Reopen(args) => commands::reopen::run(context, args),
        Command::Defer(request) => commands::defer::run(context, request),
        Command::Undefer(request) => commands::undefer::run(context, request),
        Command::Delete(request) => commands::delete::run(context, request),
        Command::Comment(args) => commands::comment::run(context, args),
        Command::Dep(command) => commands::dep::run(context, command),
        Command::Plan(args) => commands::plan::run(context, args),
        Command::History(request) => commands::history::run(context, request),
        Command::Restore(request) => commands::restore::run(context, request),
        Command::Wait(args) => commands::wait::run(context, args),
        Command::Prime(args) => commands::prime::run(context, args),
        Command::Remember(args) => commands::remember::run(context, args),
        Command::Forget(request) => commands::forget::run(context, request),
        Command::Why(request) => commands::why::run(context, request),
        Command::Stats(request) => commands::stats::run(context, request),
        Command::Graph(args) => commands::graph::run(context, args),
        Command::Import(args) => commands::import::run(context, args),
        Command::Export(args) => commands::export::run(context, args),
        Command::Stores => commands::stores::run(context),
        Command::Sync(request) => commands::sync::run(context, request),
        Command::Rotate(request) => commands::rotate::run(context, request),
        Command::Secret => commands::secret::run(context),
        Command::Config => commands::config::run(context),
        Command::Doctor(request) => commands::doctor::run(context, request),
        Command::Setup(args) => commands::setup::run(context, args),
        Command::AgentsInfo(args) => commands::agents_info::run(context, args),
        Command::Mcp(args) => commands::mcp::run(context, args),
        Command::Ui(args) => commands::ui::run(context, args),
        Command::Node(command) => commands::node::run(context, command),
        Command::Contact(command) => commands::contact::run(context, command),
        Command::Capability(command) => commands::capability::run(context, command),
        Command::Share(command) => commands::share::run(context, command),
        Command::Offers => commands::offers::run(context),
        Command::Call(args) => commands::call::run(context, args),
        Command::Request(command) => commands::request::run(context, command),
        Command::Audit(args) => commands::audit::run(context, args),
        Command::Relay(args) => commands::relay::run(context, args),
        Command::Completions(args) => commands::completions::run(context, args, Cli::whole_definition()),
    }
}

fn report_refusal(error: &UserError) -> Exit {
    print_labelled_line("error", &error.message);
    if let Some(detail) = &error.detail {
        print_to_stderr(&diff_with_changed_words(detail));
    }
    if let Some(hint) = &error.hint {
        print_labelled_line("hint", &with_host_named(hint));
    }
    Exit::Failure
}

/// Completes a hint's `braid setup HOST`, if a host ran this command. The layers that write hints know of no hosts.
fn with_host_named(hint: &str) -> String {
    match host_of_shell() {
        Some(host) => hint.replace("braid setup HOST", &format!("braid setup {host}")),
        None => hint.to_owned(),
    }
}

/// Prints what clap returned in place of a parsed command line, and gives the exit code for it.
///
/// clap returns an error for bad usage, and also for `--help` and `--version`, which are successes.
fn report_parse_error(error: &clap::Error) -> Exit {
    // One of braid's own value parsers may have rejected an argument. That is reported as a refusal, not as bad usage.
    let refusal = error.source().and_then(|source| source.downcast_ref::<UserError>());
    if let Some(refusal) = refusal {
        return report_refusal(refusal);
    }

    if error.use_stderr() {
        print_to_stderr(&error.to_string());
        return Exit::BadUsage;
    }

    // Printing help into a closed pipe is no failure.
    error.print().ok();
    Exit::Success
}
