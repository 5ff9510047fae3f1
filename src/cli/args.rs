//! The command line. A command's own flags come from its operation's request type.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use braid_base::error::{Result, UserError};
use braid_tracker::ops::claim::{Claim, Release};
use braid_tracker::ops::deps::{DepAdd, DepCycles, DepList, DepRemove};
use braid_tracker::ops::doctor::Doctor;
use braid_tracker::ops::edit::{Create, Show, Update};
use braid_tracker::ops::history::{History, Restore};
use braid_tracker::ops::import::ImportOptions;
use braid_tracker::ops::lifecycle::{Close, Defer, Delete, Reopen, Undefer};
use braid_tracker::ops::listing::{List, Ready, Search};
use braid_tracker::ops::prime::Prime;
use braid_tracker::ops::rotate::Rotate;
use braid_tracker::ops::stats::Stats;
use braid_tracker::ops::sync::SyncNow;
use braid_tracker::ops::tree::DepTree;
use braid_tracker::ops::wait::Wait;
use braid_tracker::ops::why::Why;
use clap::{Args, Parser, Subcommand};

use super::graph::Graph;
use super::init::Init;
use super::input::ProseFiles;
use super::relay::Relay;
use super::serve::Mcp;
use super::setup::Setup;
use super::share::args::Sharing;
use super::ui::Ui;

/// A local-first issue tracker for coding agents
#[derive(Parser)]
#[command(name = "braid", version, after_help = "New here? Run `braid init`, then `braid agents-info`.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Work as if started in this folder
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    pub project: Option<PathBuf>,
    /// Print the result as JSON
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
    /// Exit 4 if a change is saved but no sync server has confirmed it
    #[arg(long, global = true, help_heading = "Global options")]
    pub require_sync: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Start a skein for this project, or join one
    Init(Init),
    /// Create a strand, and print its id
    #[group(skip)]
    Create {
        #[command(flatten)]
        request: Create,
        #[command(flatten)]
        files: ProseFiles,
    },
    /// Show one strand in full
    Show(Show),
    /// List strands; closed ones only if asked
    List(Limited<List>),
    /// List the strands that can be worked on now
    Ready(Limited<Ready>),
    /// List the strands that wait on another
    Blocked(Limit),
    /// Find text in any strand, closed ones too
    Search(Limited<Search>),
    /// Change a strand; an empty string clears an optional field
    #[group(skip)]
    Update {
        #[command(flatten)]
        request: Update,
        #[command(flatten)]
        files: ProseFiles,
        /// Read --append-notes from a file, or - for stdin
        #[arg(long, value_name = "FILE", conflicts_with = "append_notes")]
        append_notes_file: Option<PathBuf>,
    },
    /// Take a strand so that nobody else does, and print its id; exits 3 if none is free
    Claim(Claim),
    /// Give claimed strands back
    Release(Release),
    /// Close strands
    Close(Close),
    /// Set strands back to open
    Reopen(Reopen),
    /// Take strands out of the ready queue for a time
    Defer(Defer),
    /// Wake deferred strands now
    Undefer(Undefer),
    /// Delete strands for good
    Delete(Delete),
    /// Comment on a strand, and print the comment's id
    Comment {
        /// Strand id
        id: String,
        /// The comment (Markdown)
        #[arg(required_unless_present = "file")]
        text: Option<String>,
        /// Read the comment from a file, or - for stdin
        #[arg(long, conflicts_with = "text")]
        file: Option<PathBuf>,
    },
    /// Add, remove and inspect dependencies
    #[command(subcommand)]
    Dep(Dep),
    /// Create many strands with their edges, all or nothing
    Plan {
        /// JSON of the form {"strands": [{"key": …, "title": …, "blocked_by": [KEY]}]}, or - for stdin
        file: PathBuf,
    },
    /// Show each change to a strand
    History(History),
    /// Put a strand's fields back as they were
    Restore(Restore),
    /// Wait until strands are closed, or until something is claimable; exits 3 on a timeout
    #[group(skip)]
    Wait {
        #[command(flatten)]
        request: Wait,
        /// Give up after this long; default never
        #[arg(long, value_name = "SECONDS", value_parser = braid_system::environment::parse_seconds)]
        timeout: Option<std::time::Duration>,
    },
    /// Brief an agent: its claims, the next work, the sync state
    Prime(Prime),
    /// Explain why a strand is not ready or claimable, and what closing it frees
    Why(Why),
    /// Count strands, and show the progress of epics and stale work
    Stats(Stats),
    /// Print the dependency graph
    Graph(Graph),
    /// Import a braid export or a beads file, all or nothing
    Import {
        /// A JSONL file, or - for stdin
        file: PathBuf,
        #[command(flatten)]
        options: ImportOptions,
    },
    /// Print every strand as JSONL, sorted by id
    Export {
        /// Export this store, which needs no doc id: a name from `braid stores`, or a folder
        #[arg(long)]
        store: Option<PathBuf>,
    },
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
    /// Check the settings, the store and the relay; exits 1 on a problem
    Doctor(Doctor),
    /// Print or write an MCP host's settings for braid
    Setup(Setup),
    /// Print a usage guide for agents
    AgentsInfo {
        /// Write the guide to DIR/SKILL.md instead
        #[arg(long, value_name = "DIR")]
        install: Option<PathBuf>,
    },
    /// Serve the skein to an MCP host; or, with a subcommand, set up a server to share
    Mcp(Mcp),
    /// Open the board, the graph and the sharing pages in a browser
    Ui(Ui),
    #[command(flatten)]
    Sharing(Sharing),
    /// Run a sync server, which cannot read what it keeps
    Relay(Relay),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

#[derive(Subcommand)]
pub enum Dep {
    /// Make ID depend on TARGET
    Add(DepAdd),
    /// Remove the edges from ID to TARGET
    Remove(DepRemove),
    /// List a strand's edges, both ways
    List(DepList),
    /// Show a strand's descendants
    Tree(DepTree),
    /// List cycles among blocking and parent-child edges
    Cycles(DepCycles),
}

#[derive(Args)]
pub struct Limited<L: Args> {
    #[command(flatten)]
    pub listing: L,
    #[command(flatten)]
    pub limit: Limit,
}

#[derive(Args)]
pub struct Limit {
    /// List only the first N
    #[arg(long, value_name = "N", value_parser = limit, allow_negative_numbers = true)]
    limit: Option<NonZeroUsize>,
}

fn limit(text: &str) -> Result<NonZeroUsize> {
    text.parse()
        .map_err(|_| UserError::new("--limit must be a whole number, 1 or more").hint("leave it out to list all"))
}

impl Limit {
    pub fn get(&self) -> usize {
        self.limit.map_or(usize::MAX, usize::from)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_command_is_well_formed() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
