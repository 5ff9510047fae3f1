//! `braid share` offers a server's tools to others, or withdraws the offers.

use braid_base::error::Result;
use braid_base::text::json_name;
use braid_share::ops::publish::{ShareTools, Shared};
use clap::Subcommand;

use crate::cli::context::CommandContext;
use crate::cli::sharing::{change_warn_and_send, note_audiences, open_node, scope_of_flag, tools_text};
use crate::cli::text;

#[derive(Subcommand)]
pub enum ShareCommand {
    /// List a server's tools, or share up to 32 of them
    Tools(ShareTools),
    /// Withdraw offers
    Withdraw {
        /// Capability ids or names
        #[arg(required = true, value_name = "ID")]
        ids: Vec<String>,
        /// Withdraw every offer of the same server
        #[arg(long)]
        all: bool,
    },
}

pub fn run(context: &mut CommandContext, command: ShareCommand) -> Result<()> {
    match command {
        ShareCommand::Tools(request) if request.only_lists() => {
            let tools = open_node()?.discovered_tools(&request.id)?;
            context.out.print(&tools, || tools_text(&tools))
        }
        ShareCommand::Tools(request) => {
            let shared = change_warn_and_send(|node| node.share_tools(&request))?;
            context.out.print(&shared, || shared_text(&shared))?;
            note_audiences(&shared.shared)
        }
        ShareCommand::Withdraw { ids, all } => {
            let result = change_warn_and_send(|node| node.withdraw(&ids, scope_of_flag(all)))?;
            context.out.print(&result, || text::lines(&result.withdrawn))
        }
    }
}

fn shared_text(result: &Shared) -> String {
    let rows = result.shared.iter().map(|each| [each.capability.clone(), json_name(each.outcome), each.tool.clone()]);
    text::table(rows)
}
