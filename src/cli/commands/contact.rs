//! `braid contact` manages the people that this node shares tools with.

use braid_base::error::{Result, counted};
use braid_share::Node;
use braid_share::ops::people::ContactView;
use clap::Subcommand;

use crate::cli::context::CommandContext;
use crate::cli::sharing::{change_and_send, receive_and_read};
use crate::cli::text;

#[derive(Subcommand)]
pub enum ContactCommand {
    /// Add a person by their card; they must add your card too
    Add {
        /// What you call them
        name: String,
        /// What their `braid node card` prints
        card: String,
    },
    /// List your contacts
    List,
    /// Remove a person, which ends their access
    Remove {
        /// What you call them
        name: String,
    },
}

pub fn run(context: &mut CommandContext, command: ContactCommand) -> Result<()> {
    match command {
        ContactCommand::Add { name, card } => {
            let added = change_and_send(|node| node.add_contact(&name, &card))?;
            context.out.print(&added, || text::line(&added.name))
        }
        ContactCommand::List => {
            let contacts = receive_and_read(Node::contacts)?;
            context.out.print(&contacts, || text::table(contacts.iter().map(contact_row)))
        }
        ContactCommand::Remove { name } => {
            let removed = change_and_send(|node| node.remove_contact(&name))?;
            context.out.print(&removed, || text::line(&removed.name))
        }
    }
}

fn contact_row(contact: &ContactView) -> [String; 3] {
    [contact.name.clone(), contact.account.clone(), counted(contact.nodes.len(), "node")]
}
