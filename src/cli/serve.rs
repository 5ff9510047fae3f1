//! `braid mcp`: its flags, and which skein and node it serves.

use std::path::Path;

use braid_base::error::{FailureKind, Result, UserError};
use braid_system::environment;
use braid_tracker::config::{Config, Setting};
use braid_tracker::ops::catalog::Tier;
use braid_tracker::ops::{Session, SessionMode};
use clap::Args;

use super::share::args::Upstream;
use super::{Shell, load, share, warner};
use crate::mcp::{HttpOptions, McpServer, ToolGate};

#[derive(Args)]
pub struct Mcp {
    #[command(subcommand)]
    upstream: Option<Upstream>,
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
    /// Who the changes are by, before any other setting
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
    /// Serve Streamable HTTP here instead of stdio, to those with the token in BRAID_MCP_TOKEN
    #[arg(long, value_name = "ADDR")]
    http: Option<String>,
    /// Want no token; only on loopback
    #[arg(long, requires = "http")]
    no_auth: bool,
    /// A name that it is reached by, such as a proxy's
    #[arg(long, value_name = "HOST", requires = "http")]
    allow_host: Vec<String>,
}

impl Mcp {
    pub fn run(self, shell: &mut Shell) -> Result<()> {
        if let Some(command) = self.upstream {
            if self.read_only
                || self.enable_destructive
                || self.extended
                || self.shared
                || self.author.or(self.http).is_some()
            {
                return Err(UserError::new(
                    "the flags of `braid mcp` are for serving, and do nothing with a subcommand",
                ));
            }
            return shell.upstream(command);
        }
        let tier = match (self.read_only, self.enable_destructive) {
            (true, _) => Tier::Query,
            (_, true) => Tier::Destructive,
            _ => Tier::Reversible,
        };
        let post = self.shared.then(share::post).transpose()?;
        let session = match hosted_config(shell) {
            Err(error) if error.kind == FailureKind::NotFound && self.shared => None,
            config => {
                let mut config = config?;
                config.author = self.author.map(|author| Setting::new(author, "--author")).or(config.author);
                Some(Session::open(config, SessionMode::Server, warner())?)
            }
        };
        let server = McpServer::new(ToolGate { tier, serves_extended: self.extended }, session, post, warner())?;
        let Some(listen) = self.http else { return server.serve_stdio() };
        let unset =
            || UserError::new("--http needs a token in BRAID_MCP_TOKEN").hint("set it, or on loopback give --no-auth");
        let token = (!self.no_auth).then(|| environment::variable("BRAID_MCP_TOKEN").ok_or_else(unset)).transpose()?;
        server.serve_http(HttpOptions { listen, token, extra_hosts: self.allow_host }, |url| {
            shell.out.print_listening_url(url)
        })
    }
}

fn hosted_config(shell: &mut Shell) -> Result<Config> {
    // Some hosts start servers outside the project, and name it only in this variable.
    let named = environment::variable("CLAUDE_PROJECT_DIR").filter(|_| shell.project.is_none());
    match (shell.config(), named) {
        (Err(error), Some(folder)) if error.kind == FailureKind::NotFound => load(Path::new(&folder)),
        (config, _) => config,
    }
}
