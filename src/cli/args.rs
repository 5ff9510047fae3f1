//! The whole command line: [`Cli`], and a [`Command`] for each thing that it can do.
//!
//! The doc comments here are the text of `--help`.

use std::env;

use braid_tracker::ops::claim::{Claim, Release};
use braid_tracker::ops::doctor::Doctor;
use braid_tracker::ops::history::{History, Restore};
use braid_tracker::ops::init::Init;
use braid_tracker::ops::labels::Labels;
use braid_tracker::ops::lifecycle::{Close, Defer, Delete, Reopen, Undefer};
use braid_tracker::ops::listing::{Blocked, Find, List, Ready, Search};
use braid_tracker::ops::log::Log;
use braid_tracker::ops::memory::Forget;
use braid_tracker::ops::rotate::Rotate;
use braid_tracker::ops::stats::Stats;
use braid_tracker::ops::sync::SyncNow;
use braid_tracker::ops::why::Why;
use clap::builder::Resettable;
use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::commands::agents_info::AgentsInfoArgs;
use super::commands::audit::AuditArgs;
use super::commands::call::CallArgs;
use super::commands::capability::CapabilityCommand;
use super::commands::comment::CommentArgs;
use super::commands::completions::CompletionsArgs;
use super::commands::contact::ContactCommand;
use super::commands::create::CreateArgs;
use super::commands::dep::DepCommand;
use super::commands::export::ExportArgs;
use super::commands::graph::GraphArgs;
use super::commands::import::ImportArgs;
use super::commands::mcp::McpArgs;
use super::commands::node::NodeCommand;
use super::commands::plan::PlanArgs;
use super::commands::prime::PrimeArgs;
use super::commands::relay::RelayArgs;
use super::commands::remember::RememberArgs;
use super::commands::request::RequestCommand;
use super::commands::setup::SetupArgs;
use super::commands::share::ShareCommand;
use super::commands::show::ShowArgs;
use super::commands::ui::UiArgs;
use super::commands::update::UpdateArgs;
use super::commands::wait::WaitArgs;
use super::context::GlobalOptions;
use super::guesses;
use super::input::WithReasonFile;
use super::listing::ListingArgs;

/// A local-first issue tracker for coding agents
#[derive(Parser)]
#[command(name = "braid", version, after_help = "New here? Run `braid init`, then `braid agents-info`.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global_options: GlobalOptions,
}

impl Cli {
    /// Parses the process's arguments.
    pub fn from_process() -> Result<Self, clap::Error> {
        // The first try sets up only the command that was named, which saves a tenth of a small command's time. Help,
        // errors and guesses are for the second, since they need the whole definition.
        Self::try_parse().or_else(|_| {
            let matches = guesses::parse(Self::whole_definition(), env::args_os().collect())?;
            Self::from_arg_matches(&matches)
        })
    }

    /// The command line, with every command set up.
    pub fn whole_definition() -> clap::Command {
        let outline = Self::command();
        let mut whole = outline.clone();
        whole.build();

        // Setting up a deferred command replaces its summary with the doc comment of its arguments' type.
        whole.mut_subcommands(|command| match outline.find_subcommand(command.get_name()) {
            Some(original) => command
                .about(Resettable::from(original.get_about().cloned()))
                .long_about(Resettable::from(original.get_long_about().cloned())),
            None => command,
        })
    }
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Start a skein for this project, or join one
    Init(Init),
    /// Create a strand, and print its id
    Create(CreateArgs),
    /// Show strands in full, with their children and dependents
    Show(ShowArgs),
    /// List strands, closed ones only if asked; --stuck shows who is stuck
    List(ListingArgs<List>),
    /// List the strands that can be worked on now
    Ready(ListingArgs<Ready>),
    /// List the strands that wait on another
    Blocked(ListingArgs<Blocked>),
    /// List the 20 strands that best match some words, closed ones too: is it filed already?
    Find(ListingArgs<Find>),
    /// List the strands that hold some exact text, closed ones too
    Search(ListingArgs<Search>),
    /// List who changed what in the whole skein, newest first
    Log(Log),
    /// Count the strands that have each label
    Labels(Labels),
    /// Change strands, all or none; an empty string clears an optional field
    Update(UpdateArgs),
    /// Take a strand so that nobody else does, and print its id; exits 3 if none is free
    Claim(Claim),
    /// Give claimed strands back
    Release(Release),
    /// Close strands
    Close(WithReasonFile<Close>),
    /// Set strands back to open
    Reopen(WithReasonFile<Reopen>),
    /// Take strands out of the ready queue for a time
    Defer(Defer),
    /// Wake deferred strands now
    Undefer(Undefer),
    /// Delete strands for good
    Delete(Delete),
    /// Comment on a strand, and print the comment's id
    Comment(CommentArgs),
    /// Add, remove and inspect dependencies
    #[command(subcommand)]
    Dep(DepCommand),
    /// Create many strands with their edges, all or nothing
    Plan(PlanArgs),
    /// Show each change to a strand
    History(History),
    /// Put a strand's fields back as they were
    Restore(Restore),
    /// Wait until strands are closed, or until something is claimable; exits 3 on a timeout
    Wait(WaitArgs),
    /// Brief an agent: its claims, the next work, the sync state
    Prime(PrimeArgs),
    /// Keep a fact for later agents, which `prime` shows them
    Remember(RememberArgs),
    /// End memories
    Forget(Forget),
    /// Explain why a strand is not ready or claimable, and what closing it frees
    Why(Why),
    /// Count strands, and show the progress of epics and stale work
    Stats(Stats),
    /// Print the dependency graph
    Graph(GraphArgs),
    /// Import issues from braid, beads, GitHub, Task Master or Backlog.md, all or nothing
    Import(ImportArgs),
    /// Print every strand as JSONL, sorted by id
    Export(ExportArgs),
    /// List the skeins that are stored on this machine
    Stores,
    /// Exchange changes with the sync server now, or move to another
    Sync(SyncNow),
    /// Give the skein a new doc id, or follow one that it was given
    Rotate(Rotate),
    /// Print the doc id, which grants read/write access
    Secret,
    /// Show each setting and where it came from
    Config,
    /// Check the settings, the store, the relay and the hosts; exits 1 on a problem
    Doctor(Doctor),
    /// Set up an agent's host to use braid, or print its server entry
    Setup(SetupArgs),
    /// Print a usage guide for agents
    AgentsInfo(AgentsInfoArgs),
    /// Serve the skein to an MCP host; or, with a subcommand, set up a server to share
    Mcp(McpArgs),
    /// Open the board, the graph and the sharing pages in a browser
    Ui(UiArgs),
    /// This installation's identity for sharing tools, and the process that answers calls
    #[command(subcommand)]
    Node(NodeCommand),
    /// The people that you share tools with
    #[command(subcommand)]
    Contact(ContactCommand),
    /// Connect MCP servers, and manage the tools that you share
    #[command(subcommand)]
    Capability(CapabilityCommand),
    /// Offer a server's tools to others, or withdraw them
    #[command(subcommand)]
    Share(ShareCommand),
    /// List the tools that others offer you
    Offers,
    /// Call a tool that is offered to you; exits 3 if it is still pending
    Call(CallArgs),
    /// See, approve and deny calls
    #[command(subcommand)]
    Request(RequestCommand),
    /// List who called what, when, and how it ended
    Audit(AuditArgs),
    /// Run a sync server, which cannot read what it keeps
    Relay(RelayArgs),
    /// Print a completion script for a shell
    Completions(CompletionsArgs),
}

#[cfg(test)]
mod tests {
    use super::Cli;

    #[test]
    fn every_command_is_well_formed() {
        Cli::whole_definition().debug_assert();
    }
}
