//! `braid audit` prints who called which of this node's tools, when, and how each call ended.

use braid_base::error::Result;
use braid_base::text::json_name;
use braid_share::ops::calls::{AuditEntry, tool_and_server};
use clap::Args;

use crate::cli::context::CommandContext;
use crate::cli::listing::LimitFlag;
use crate::cli::sharing::receive_and_read;
use crate::cli::text;

#[derive(Args)]
#[command(mut_arg("limit", |limit| limit.help("List only the last N")))]
pub struct AuditArgs {
    #[command(flatten)]
    limit: LimitFlag,
}

pub fn run(context: &mut CommandContext, args: AuditArgs) -> Result<()> {
    let entries = receive_and_read(|node| node.audit(args.limit.max_items()))?;
    context.out.print(&entries, || text::table(entries.iter().map(entry_row)))
}

fn entry_row(entry: &AuditEntry) -> [String; 6] {
    [
        entry.at.to_string(),
        entry.request.clone(),
        entry.from.clone(),
        tool_and_server(&entry.tool, &entry.server),
        json_name(entry.status),
        text::or_empty(entry.reason.as_ref()),
    ]
}
