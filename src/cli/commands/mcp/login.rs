//! `braid mcp login` signs in to an upstream server with OAuth.

use std::path::PathBuf;

use braid_base::error::Result;
use braid_share::ops::servers::LoginOptions;
use clap::Args;

use crate::cli::browser::open_browser;
use crate::cli::context::CommandContext;
use crate::cli::output::{Output, note};
use crate::cli::sharing::change_and_send;
use crate::cli::{input, text};

#[derive(Args)]
pub(super) struct LoginArgs {
    /// A capability of the server
    id: String,
    /// Only print the URL to visit
    #[arg(long)]
    no_browser: bool,
    /// A client that is registered already; by default braid registers one
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// Read that client's secret from a file, or - for stdin
    #[arg(long, value_name = "FILE", requires = "client_id")]
    client_secret_file: Option<PathBuf>,
    /// A client metadata document, for servers that take one
    #[arg(long, value_name = "URL")]
    client_metadata_url: Option<String>,
    /// A further scope to ask for
    #[arg(long = "scope", value_name = "SCOPE")]
    scopes: Vec<String>,
    /// The port in http://127.0.0.1:PORT/callback; default a free one
    #[arg(long, default_value_t = 0, hide_default_value = true)]
    port: u16,
}

pub(super) fn run(context: &mut CommandContext, args: LoginArgs) -> Result<()> {
    let client_secret = match &args.client_secret_file {
        Some(file) => Some(input::read_server_secret(file)?),
        None => None,
    };
    let options = LoginOptions {
        id: args.client_id,
        secret: client_secret,
        metadata_url: args.client_metadata_url,
        scopes: args.scopes,
        port: args.port,
    };

    let details = change_and_send(|node| {
        let login = node.begin_login(&args.id, options)?;
        print_sign_in_url(&mut context.out, login.authorisation_url())?;
        if !args.no_browser {
            open_browser(&login.browser_url());
        }

        // This blocks until the user has signed in, and the browser has been redirected back to this process.
        login.finish()?;
        node.capability_details(&args.id)
    })?;
    context.out.print(&details, || "signed in".to_owned())
}

/// Prints the URL at which to sign in, without waiting for the command to end. It goes to stdout, or to stderr with
/// `--json`, where stdout must hold only the result.
fn print_sign_in_url(out: &mut Output, url: &str) -> Result<()> {
    note("sign in at this address, in a browser on this machine");
    let url = text::line(url);

    if out.is_json() {
        // `print_to_stderr` redacts whatever looks like a doc id, and the random OAuth challenge in the URL may look
        // like one. So the URL is printed directly.
        eprintln!("{url}");
        return Ok(());
    }
    out.write(&format!("{url}\n"))?;
    out.flush()
}
