//! `braid wait` blocks until strands are closed or one is claimable, and prints their ids.

use std::time::Duration;

use braid_base::error::Result;
use braid_system::environment::parse_seconds;
use braid_tracker::ops::wait::{Wait, Waited};
use clap::Args;

use crate::cli::context::{CommandContext, Exit};
use crate::cli::output::{note, warn_each, warning_sink};
use crate::cli::progress::with_spinner;
use crate::cli::text;

#[derive(Args)]
pub struct WaitArgs {
    #[command(flatten)]
    request: Wait,
    /// Give up after this long; default never
    #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
    timeout: Option<Duration>,
}

pub fn run(context: &mut CommandContext, args: WaitArgs) -> Result<()> {
    let config = context.load_config()?;
    let outcome = with_spinner("waiting", || args.request.run_in_new_session(config, args.timeout, warning_sink()))?;
    warn_each(&outcome.warnings);

    let waited = outcome.result;
    if waited.timed_out {
        note("the wait timed out");
        context.exit = Exit::NotYet;
    }
    context.out.print(&waited, || waited_text(&waited))
}

/// The ids of the strands that ended the wait. After a timeout it is empty, since a script would take any id that it
/// read for a strand that is closed.
fn waited_text(waited: &Waited) -> String {
    if waited.timed_out { String::new() } else { text::id_lines(&waited.strands) }
}
