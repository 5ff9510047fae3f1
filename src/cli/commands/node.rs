//! `braid node` manages this installation's identity for sharing tools, and runs the daemon that answers calls.

use std::time::Duration;

use braid_base::error::Result;
use braid_share::ops::calls::tool_and_server;
use braid_share::ops::people::NodeView;
use braid_share::{Daemon, Node, Timeouts};
use braid_system::environment::{self, parse_seconds};
use clap::Subcommand;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::context::CommandContext;
use crate::cli::output::note;
use crate::cli::sharing::{change_and_send, change_warn_and_send, open_mailer, open_node, receive_and_read};
use crate::cli::text;

#[derive(Subcommand)]
pub enum NodeCommand {
    /// Make the node and its account, and print its card
    Init {
        /// What you are called
        #[arg(long)]
        name: String,
        /// The relay through which other nodes reach this one
        #[arg(long, value_name = "URL")]
        relay: String,
    },
    /// Print your card, which others give to `braid contact add`
    Card,
    /// Move to another relay, keeping your contacts and capabilities
    Relay {
        /// The relay through which other nodes are to reach this one
        url: String,
    },
    /// List the nodes of your account
    List,
    /// Add another of your nodes to the account, and print its grant
    Link {
        /// What `braid node card` prints there
        card: String,
    },
    /// Join the account that linked this node
    Join {
        /// What `braid node link` printed
        grant: String,
    },
    /// Remove a node from the account
    Unlink {
        /// Its name, id or card
        node: String,
    },
    /// Renew offers and answer calls, until stopped
    Run {
        /// Give up on a call after this long
        #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
        call_timeout: Duration,
        /// Close a connection to a server that is unused for this long
        #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = parse_seconds)]
        idle_timeout: Duration,
    },
}

/// What the daemon prints once it has started.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Running {
    running: bool,
}

pub fn run(context: &mut CommandContext, command: NodeCommand) -> Result<()> {
    match command {
        NodeCommand::Init { name, relay } => init(context, &name, &relay),
        NodeCommand::Card => {
            let own = open_node()?.card()?;
            context.out.print(&own, || own.card.clone())
        }
        NodeCommand::Relay { url } => {
            let own = change_warn_and_send(|node| node.change_relay(&url, environment::relay_token()))?;
            context.out.print(&own, || own.card.clone())
        }
        NodeCommand::List => {
            let nodes = receive_and_read(Node::nodes)?;
            context.out.print(&nodes, || text::table(nodes.iter().map(node_row)))
        }
        NodeCommand::Link { card } => {
            let granted = change_and_send(|node| node.link_node(&card))?;
            context.out.print(&granted, || granted.grant.clone())
        }
        NodeCommand::Join { grant } => {
            let card = change_warn_and_send(|node| node.join_account(&grant))?;
            context.out.print(&card, || "joined the account".to_owned())
        }
        NodeCommand::Unlink { node: other_node } => {
            let unlinked = change_and_send(|node| node.unlink_node(&other_node))?;
            context.out.print(&unlinked, || text::line(&unlinked.name))
        }
        NodeCommand::Run { call_timeout, idle_timeout } => {
            run_daemon(context, Timeouts { call: call_timeout, idle: idle_timeout })
        }
    }
}

/// Makes this installation's node and account, and then has the node exchange messages with its relay for the first
/// time.
fn init(context: &mut CommandContext, name: &str, relay: &str) -> Result<()> {
    let own = Node::init(&environment::node_folder()?, name, relay, environment::relay_token())?.card()?;
    let delivery_warnings = open_mailer()?.send_and_receive()?;
    if !delivery_warnings.is_empty() {
        note("if the relay's URL is mistyped, `braid node relay URL` corrects it");
    }

    note(&format!("made the node {}; others give this card to `braid contact add`", own.node.name));
    context.out.print(&own, || own.card.clone())
}

fn node_row(view: &NodeView) -> [String; 3] {
    [view.node.clone(), view.name.clone(), view.relay.clone()]
}

fn run_daemon(context: &mut CommandContext, timeouts: Timeouts) -> Result<()> {
    let daemon = Daemon::new(open_node()?, timeouts)?;

    // Whoever started the daemon may be waiting for this line.
    context.out.print(&Running { running: true }, || "node running".to_owned())?;
    context.out.flush()?;

    daemon.run(note_awaited_approval)
}

/// Tells the owner of a call that waits for them. Its arguments are left to `request show`, which has all of them.
fn note_awaited_approval(node: &Node, id: &str) {
    if let Ok(request) = node.request(id) {
        let tool = tool_and_server(&request.tool, &request.server);
        note(&format!("{} asks to run {tool}; see `braid request show {id}`, then approve or deny it", request.from));
    }
}
