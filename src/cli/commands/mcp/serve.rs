//! `braid mcp` with no subcommand starts the MCP server, on stdio or over HTTP.

use std::path::Path;

use braid_base::error::{FailureKind, Result, UserError};
use braid_system::environment;
use braid_tracker::config::{Config, Setting};
use braid_tracker::ops::catalog::Tier;
use braid_tracker::ops::{Session, SessionMode};
use clap::Args;

use crate::cli::commands::init;
use crate::cli::context::{CommandContext, load_config_and_warn};
use crate::cli::output::warning_sink;
use crate::cli::sharing::open_mailer;
use crate::mcp::{HttpOptions, McpServer, ToolGate};

#[derive(Args)]
pub(super) struct ServeArgs {
    /// Serve queries only
    #[arg(long, conflicts_with = "enable_destructive")]
    read_only: bool,
    /// Also serve braid_delete and braid_import, which have no undo
    #[arg(long)]
    enable_destructive: bool,
    /// Also serve claims, plans, history, waiting and briefings
    #[arg(long)]
    extended: bool,
    /// Also serve the tools that others offer you; needs no skein
    #[arg(long)]
    shared: bool,
    /// Serve only those tools, even in a project that has a skein
    #[arg(long, requires = "shared", conflicts_with_all = ["init", "read_only", "enable_destructive", "extended", "author"])]
    no_skein: bool,
    /// If the project has no skein, start one, or recover the one that it has lost
    #[arg(long, conflicts_with = "read_only")]
    init: bool,
    /// The author of changes; overrides every other setting
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
    /// Serve Streamable HTTP here instead of stdio, to those with the token in BRAID_MCP_TOKEN
    #[arg(long, value_name = "ADDR")]
    http: Option<String>,
    /// Serve without a token; allowed only on loopback
    #[arg(long, requires = "http")]
    no_auth: bool,
    /// A host name that clients may use for this server, such as a proxy's
    #[arg(long, value_name = "HOST", requires = "http")]
    allow_host: Vec<String>,
}

impl ServeArgs {
    /// Whether any flag for serving was given. Those that require another flag need no test of their own.
    pub(super) fn has_any_flag(&self) -> bool {
        let chooses_tools = self.read_only || self.enable_destructive || self.extended || self.shared;
        chooses_tools || self.init || self.author.is_some() || self.http.is_some()
    }

    /// The highest tier of tools that the flags allow.
    fn tier(&self) -> Tier {
        if self.read_only {
            Tier::Query
        } else if self.enable_destructive {
            Tier::Destructive
        } else {
            Tier::Reversible
        }
    }
}

pub(super) fn run(context: &mut CommandContext, args: ServeArgs) -> Result<()> {
    environment::drop_blank_certificate_variables()?;

    let gate = ToolGate { tier: args.tier(), serves_extended: args.extended };
    let mailer = if args.shared { Some(open_mailer()?) } else { None };
    let session = if args.no_skein { None } else { open_skein_if_any(context, &args)? };
    let server = McpServer::open(gate, session, mailer)?;

    let Some(listen) = args.http else {
        return server.serve_stdio();
    };
    let token = if args.no_auth { None } else { Some(required_token()?) };
    let options = HttpOptions { listen, token, extra_hosts: args.allow_host };
    server.serve_http(options, |url| context.out.print_listening_url(url))
}

/// Opens the project's skein. With `--shared`, a project that has no skein gives `None` instead of an error, because
/// the server still has other people's tools to serve.
fn open_skein_if_any(context: &mut CommandContext, args: &ServeArgs) -> Result<Option<Session>> {
    let mut config = match load_config_for_host(context) {
        Ok(config) => config,
        Err(error) if error.kind == FailureKind::NotFound && args.init => init_and_load_config(context)?,
        Err(error) if error.kind == FailureKind::NotFound && args.shared => return Ok(None),
        Err(error) => return Err(error),
    };
    if let Some(author) = &args.author {
        config.author = Some(Setting::new(author.clone(), "--author"));
    }

    let session = Session::open(config, SessionMode::Server, warning_sink())?;
    Ok(Some(session))
}

/// Gives the project a skein, and loads its settings.
fn init_and_load_config(context: &mut CommandContext) -> Result<Config> {
    match init::run_unattended(context) {
        Ok(()) => context.load_config(),
        // A host may start two servers at once. The one that is second to write the settings uses the other's.
        Err(error) => context.load_config().map_err(|_still_no_skein| error),
    }
}

/// Loads the project's settings. If no skein is found and `--project` was not given, tries the folder in
/// `CLAUDE_PROJECT_DIR`.
///
/// Some hosts start a server outside the project, and name the project's folder only in that variable.
fn load_config_for_host(context: &mut CommandContext) -> Result<Config> {
    let loaded = context.load_config();
    let found_no_skein = matches!(&loaded, Err(error) if error.kind == FailureKind::NotFound);

    if found_no_skein
        && !context.has_project_flag()
        && let Some(folder) = environment::variable("CLAUDE_PROJECT_DIR")
    {
        return load_config_and_warn(Path::new(&folder));
    }
    loaded
}

fn required_token() -> Result<String> {
    environment::variable("BRAID_MCP_TOKEN").ok_or_else(|| {
        UserError::new("--http needs a token in BRAID_MCP_TOKEN").hint("set it, or on loopback give --no-auth")
    })
}
