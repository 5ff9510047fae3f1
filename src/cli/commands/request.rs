//! `braid request` shows the calls that this node has sent and received, and approves or denies those that wait.

use braid_base::error::Result;
use braid_base::text::json_for_approval;
use braid_share::ops::calls::{Direction, RequestView, tool_and_server};
use braid_share::{Node, Status};
use clap::Subcommand;

use crate::cli::context::CommandContext;
use crate::cli::output::note;
use crate::cli::sharing::{first_line, note_if_not_running, open_mailer, receive_and_read, tool_result_text};
use crate::cli::text;

#[derive(Subcommand)]
pub enum RequestCommand {
    /// List the last week's requests, sent and received
    List,
    /// Show a request, with its arguments and result
    Show {
        /// Request id
        id: String,
    },
    /// Let a call run, with exactly the arguments shown
    Approve {
        /// Request id
        id: String,
    },
    /// Refuse a call
    Deny {
        /// Request id
        id: String,
        /// Why, for the caller to read
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        reason: Option<String>,
    },
}

pub fn run(context: &mut CommandContext, command: RequestCommand) -> Result<()> {
    match command {
        RequestCommand::List => {
            let requests = receive_and_read(Node::requests)?;
            context.out.print(&requests, || text::table(requests.iter().map(request_row)))
        }
        RequestCommand::Show { id } => {
            let request = receive_and_read(|node| node.request(&id))?;
            context.out.print(&request, || request_text(&request))
        }
        RequestCommand::Approve { id } => decide(context, |node| node.approve(&id)),
        RequestCommand::Deny { id, reason } => decide(context, |node| node.deny(&id, reason.as_deref())),
    }
}

/// Approves or denies a request, and prints its status afterwards.
///
/// `record_decision` saves the approval or denial, and returns the request's full id. Messages are exchanged with the
/// relays before it, to fetch the request, and again at the end, to tell the caller.
fn decide(context: &mut CommandContext, record_decision: impl FnOnce(&Node) -> Result<String>) -> Result<()> {
    let mailer = open_mailer()?;
    mailer.send_and_receive()?;
    let id = record_decision(&mailer.node)?;

    let request = mailer.wait_after_decision(&id)?;
    if request.status == Status::Pending {
        note_if_not_running(&mailer.node);
    }
    mailer.send_and_receive()?;

    if request.status != Status::Denied
        && let Some(reason) = request.server_failure.as_ref().or(request.reason.as_ref())
    {
        note(reason);
    }
    context.out.print(&request, || format!("{id}: {}", request.status_with_stage()))
}

fn request_row(request: &RequestView) -> [String; 5] {
    let other_side = if request.direction == Direction::Sent {
        format!("to {}", request.to)
    } else {
        format!("from {}", request.from)
    };
    let arguments = match &request.arguments {
        Some(arguments) => first_line(&arguments.to_string()),
        None => String::new(),
    };
    [
        request.id.clone(),
        other_side,
        tool_and_server(&request.tool, &request.server),
        request.status_with_stage(),
        arguments,
    ]
}

fn request_text(request: &RequestView) -> String {
    let mut sections = vec![text::fields([
        ("id", request.id.clone()),
        ("from", request.from.clone()),
        ("to", request.to.clone()),
        ("tool", request.tool.clone()),
        ("server", request.server.clone()),
        ("capability", request.capability.clone()),
        ("at", request.at.to_string()),
        ("status", request.status_with_stage()),
        ("reason", text::or_empty(request.reason.as_ref())),
        ("server_failure", text::or_empty(request.server_failure.as_ref())),
    ])];

    if let Some(arguments) = &request.arguments {
        sections.push(format!("--- arguments\n{}", json_for_approval(arguments)));
    }
    if let Some(result) = &request.result {
        sections.push(format!("--- result\n{}", tool_result_text(result)));
    }
    sections.join("\n\n")
}
