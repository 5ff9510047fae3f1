//! Opens this installation's node for one command.
//!
//! The daemon, `braid node run`, may not be running, so a command exchanges messages with the relays itself. A command
//! that reads what others have sent exchanges them first. A command that changes something exchanges them afterwards.

use braid_base::error::Result;
use braid_share::ops::Warned;
use braid_share::ops::publish::SharedTool;
use braid_share::ops::withdraw::Scope;
use braid_share::{Mailer, Node};
use braid_system::environment;

use crate::cli::output::{note, print_to_stderr, warn, warning_sink};
use crate::cli::text::diff_with_changed_words;

/// Opens the node, for a command that needs no relay.
pub fn open_node() -> Result<Node> {
    Node::open(&environment::node_folder()?)
}

/// Opens the node inside a [`Mailer`], which sends and receives the node's messages through the relays.
pub fn open_mailer() -> Result<Mailer> {
    Mailer::new(open_node()?, warning_sink())
}

/// Fetches what others have sent, and then runs `read`.
pub fn receive_and_read<T>(read: impl FnOnce(&Node) -> Result<T>) -> Result<T> {
    let mailer = open_mailer()?;
    mailer.send_and_receive()?;
    read(&mailer.node)
}

/// Runs `change`, and then sends the messages that it has queued.
pub fn change_and_send<T>(change: impl FnOnce(&Node) -> Result<T>) -> Result<T> {
    let mailer = open_mailer()?;
    let result = change(&mailer.node)?;
    mailer.send_and_receive()?;
    Ok(result)
}

/// As [`change_and_send`], for a change that gives warnings. They are printed before anything is sent.
pub fn change_warn_and_send<T>(change: impl FnOnce(&Node) -> Result<Warned<T>>) -> Result<T> {
    change_and_send(|node| {
        let outcome = change(node)?;
        for warning in outcome.warnings {
            warn(&warning.message);
            if let Some(detail) = warning.detail {
                print_to_stderr(&diff_with_changed_words(&detail));
            }
        }
        Ok(outcome.value)
    })
}

/// How many calls await the user's approval. With no node, or one that cannot be read, there are none to tell of.
pub fn count_awaited_approvals() -> usize {
    open_node().and_then(|node| node.count_awaiting_approval()).unwrap_or(0)
}

/// Reminds the user to start the daemon, unless it is running.
pub fn note_if_not_running(node: &Node) {
    if !node.is_running() {
        note("calls are answered, and offers renewed, only while `braid node run` is running");
    }
}

/// Says who may call the tools that have just been shared, and what that still takes.
pub fn note_audiences(shared: &[SharedTool]) -> Result<()> {
    for audience in SharedTool::audiences(shared) {
        note(&audience);
    }
    note_if_not_running(&open_node()?);
    Ok(())
}

/// What a command applies to: with `--all`, every capability of the same server, and otherwise only the one named.
pub fn scope_of_flag(all: bool) -> Scope {
    if all { Scope::Server } else { Scope::Capability }
}
