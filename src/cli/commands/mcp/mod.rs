//! `braid mcp` has two jobs. Alone, it [serves](serve) the skein to an MCP host. With a subcommand, it sets up an
//! [upstream] server, whose tools this node shares.

mod login;
mod serve;
mod upstream;

use braid_base::error::{Result, UserError};
use clap::Args;

use crate::cli::context::CommandContext;
use serve::ServeArgs;
use upstream::UpstreamCommand;

#[derive(Args)]
pub struct McpArgs {
    #[command(subcommand)]
    upstream: Option<UpstreamCommand>,
    #[command(flatten)]
    serve: ServeArgs,
}

pub fn run(context: &mut CommandContext, args: McpArgs) -> Result<()> {
    let Some(command) = args.upstream else {
        return serve::run(context, args.serve);
    };

    if args.serve.has_any_flag() {
        return Err(UserError::new("the flags of `braid mcp` are for serving, and do nothing with a subcommand"));
    }
    upstream::run(context, command)
}
