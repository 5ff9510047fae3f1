//! `braid prime` prints an agent's briefing, as text or in the form that a host's [`hook`] must have.

mod hook;

use braid_base::error::Result;
use braid_tracker::ops::prime::Prime;
use clap::Args;

use super::setup::Host;
use crate::cli::context::CommandContext;
use crate::cli::text;

#[derive(Args)]
pub struct PrimeArgs {
    #[command(flatten)]
    request: Prime,
    /// Print it as this host's hook must; it then always exits 0, within seconds
    #[arg(long, value_name = "HOST")]
    hook: Option<Host>,
}

pub fn run(context: &mut CommandContext, args: PrimeArgs) -> Result<()> {
    if let Some(host) = args.hook {
        hook::run(host, context.project_folder(), args.request);
        return Ok(());
    }
    let result = context.query(args.request)?;
    context.out.print(&result, || text::prose(&result.briefing))
}
