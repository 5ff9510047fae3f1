//! `braid secret` prints what another machine needs to use the skein: its doc id and its sync server.

use braid_base::error::Result;
use braid_tracker::ops::init::Secret;
use braid_tracker::ops::rotation_notice;

use crate::cli::context::{CommandContext, load_config_and_warn};
use crate::cli::output::warn;

/// The warning that goes with printing a doc id.
pub const DOC_ID_WARNING: &str =
    "this doc id gives read/write access to the whole skein; share it as you would a password";

pub fn run(context: &mut CommandContext) -> Result<()> {
    // `context.load_config` would redact the doc id from the output, and this command exists to print it.
    let config = load_config_and_warn(&context.project_folder()?)?;
    // If the skein has moved to a new doc id, warn that the one printed here is out of date.
    if let Some(notice) = rotation_notice(&config) {
        warn(&notice.on_one_line());
    }

    let secret = Secret::to_share(&config.doc_id.value, config.server_url());

    warn(DOC_ID_WARNING);
    context.out.print(&secret, || secret.to_toml())
}
