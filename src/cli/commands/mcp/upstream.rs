//! The subcommands of `braid mcp`, which set up an upstream server: one whose tools this node shares.

use std::path::Path;

use braid_base::error::Result;
use braid_share::ops::servers::Checked;
use clap::Subcommand;

use super::login::{self, LoginArgs};
use crate::cli::context::CommandContext;
use crate::cli::progress::with_spinner;
use crate::cli::sharing::{change_and_send, change_warn_and_send, needs_fields, open_node, tools_text};
use crate::cli::{input, text};

#[derive(Subcommand)]
pub(super) enum UpstreamCommand {
    /// List a connected server's tools, and record them
    Discover {
        /// A capability of the server
        id: String,
    },
    /// Report whether a capability is ready, and whether its tool has changed
    Check {
        /// A capability
        id: String,
    },
    /// Pin a capability to a discovered tool
    Pin {
        /// A capability
        id: String,
        /// The tool's name
        tool: String,
    },
    /// Give a server a secret, read from stdin
    Secret {
        /// A capability of the server
        id: String,
        /// The variable or header
        name: String,
        /// Forget the secret instead
        #[arg(long)]
        remove: bool,
    },
    /// Sign in to a server with OAuth
    Login(LoginArgs),
    /// Forget a server's tokens
    Logout {
        /// A capability of the server
        id: String,
    },
    /// Consent to calls being sent to a remote server
    AllowRemote {
        /// A capability of the server
        id: String,
        /// Take the consent back
        #[arg(long)]
        revoke: bool,
    },
}

pub(super) fn run(context: &mut CommandContext, command: UpstreamCommand) -> Result<()> {
    match command {
        UpstreamCommand::Discover { id } => discover(context, &id),
        UpstreamCommand::Check { id } => check(context, &id),
        UpstreamCommand::Pin { id, tool } => pin(context, &id, &tool),
        UpstreamCommand::Secret { id, name, remove: false } => set_secret(context, &id, &name),
        UpstreamCommand::Secret { id, name, remove: true } => remove_secret(context, &id, &name),
        UpstreamCommand::Login(args) => login::run(context, args),
        UpstreamCommand::Logout { id } => logout(context, &id),
        UpstreamCommand::AllowRemote { id, revoke: false } => give_consent(context, &id),
        UpstreamCommand::AllowRemote { id, revoke: true } => revoke_consent(context, &id),
    }
}

fn discover(context: &mut CommandContext, id: &str) -> Result<()> {
    let tools = change_warn_and_send(|node| with_spinner("discovering", || node.discover(id)))?;
    context.out.print(&tools, || tools_text(&tools))
}

fn check(context: &mut CommandContext, id: &str) -> Result<()> {
    let checked = with_spinner("checking", || open_node()?.check_readiness(id))?;
    context.out.print(&checked, || checked_text(&checked))
}

/// Says whether a capability is ready, and what it lacks. If its tool's definition has changed since it was pinned,
/// which is called drift, the diff follows.
fn checked_text(checked: &Checked) -> String {
    let mut fields = vec![("ready", checked.ready.to_string()), ("problem", text::or_empty(checked.problem.as_ref()))];
    fields.extend(needs_fields(&checked.missing));
    let state = text::fields(fields);

    let Some(diff) = &checked.drift else {
        return state;
    };
    let next_step = match &checked.fingerprint {
        Some(fingerprint) => format!(
            "To accept this change, run `braid mcp discover`, then `braid share tools` with --accept-changes={fingerprint}"
        ),
        None => "`braid share withdraw` ends its offer".to_owned(),
    };
    format!("{state}\ndrift: the tool is not as it was pinned. {next_step}\n{}", text::diff_with_changed_words(diff))
}

fn pin(context: &mut CommandContext, id: &str, tool: &str) -> Result<()> {
    let details = change_warn_and_send(|node| node.pin_tool(id, tool))?;
    context.out.print(&details, || text::line(format!("pinned to {tool}")))
}

fn set_secret(context: &mut CommandContext, id: &str, name: &str) -> Result<()> {
    // A wrong id is refused before the user is asked to type the secret.
    open_node()?.capability_details(id)?;
    let secret = input::read_server_secret(Path::new(input::STDIN))?;

    let details = change_warn_and_send(|node| node.set_secret(id, name, &secret))?;
    context.out.print(&details, || text::line(format!("saved the secret {name}")))
}

fn remove_secret(context: &mut CommandContext, id: &str, name: &str) -> Result<()> {
    let details = change_warn_and_send(|node| node.remove_secret(id, name))?;
    context.out.print(&details, || text::line(format!("forgot the secret {name}")))
}

fn logout(context: &mut CommandContext, id: &str) -> Result<()> {
    let details = change_warn_and_send(|node| node.logout(id))?;
    context.out.print(&details, || "signed out".to_owned())
}

fn give_consent(context: &mut CommandContext, id: &str) -> Result<()> {
    let details = change_and_send(|node| node.give_consent(id))?;
    context.out.print(&details, || format!("calls may go to {}", text::or_empty(details.server.url.as_ref())))
}

fn revoke_consent(context: &mut CommandContext, id: &str) -> Result<()> {
    let details = change_and_send(|node| node.revoke_consent(id))?;
    context.out.print(&details, || format!("no call goes to {}", text::or_empty(details.server.url.as_ref())))
}
