//! `braid ui` serves the web pages, and opens them in a browser.

use braid_base::error::{FailureKind, Result};
use braid_tracker::ops::{Session, SessionMode};
use clap::Args;

use crate::cli::browser::open_browser;
use crate::cli::context::CommandContext;
use crate::cli::output::{note, warning_sink};
use crate::web::WebServer;

#[derive(Args)]
pub struct UiArgs {
    /// Where to listen; port 0 picks a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: String,
    /// Only print the URL
    #[arg(long)]
    no_browser: bool,
}

pub fn run(context: &mut CommandContext, args: UiArgs) -> Result<()> {
    let session = open_skein_if_any(context)?;
    let server = WebServer::open(session, context.project_folder()?);

    server.serve(&args.listen, |urls| {
        // The browser gets a URL that works once, because other users can read its command line. The URL that is
        // printed works for as long as the server runs.
        if !args.no_browser {
            open_browser(&urls.with_ticket);
        }
        context.out.print_listening_url(urls.with_token)
    })
}

/// Opens the project's skein. Having none is no error, because the sharing pages can still be served.
fn open_skein_if_any(context: &mut CommandContext) -> Result<Option<Session>> {
    match context.load_config() {
        Ok(config) => Ok(Some(Session::open(config, SessionMode::Server, warning_sink())?)),
        Err(error) if error.kind == FailureKind::NotFound => {
            note(&format!("there are only the sharing pages here: {}", error.on_one_line()));
            Ok(None)
        }
        Err(error) => Err(error),
    }
}
