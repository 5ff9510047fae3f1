//! The command line of sharing.

use std::path::PathBuf;
use std::time::Duration;

use braid_share::ops::publish::ShareTools;
use braid_system::environment::parse_seconds;
use clap::Subcommand;

use crate::cli::args::Limit;

#[derive(Subcommand)]
pub enum Sharing {
    /// This installation's identity for sharing tools, and the process that answers calls
    #[command(subcommand)]
    Node(NodeCommand),
    /// The people that you share tools with
    #[command(subcommand)]
    Contact(Contact),
    /// Connect MCP servers, and manage the tools that you share
    #[command(subcommand)]
    Capability(Capability),
    /// Offer a server's tools to others, or withdraw them
    #[command(subcommand)]
    Share(Share),
    /// List the tools that others offer you
    Offers,
    /// Call a tool that is offered to you; exits 3 if it is still pending
    Call {
        /// Its id or name, from `braid offers`
        capability: String,
        /// A JSON object, or - to read it from stdin
        #[arg(long, value_name = "JSON", default_value = "{}")]
        args: String,
        /// How long to wait for the result; default 30, or 10 if it needs approval
        #[arg(long, value_name = "SECONDS", value_parser = parse_seconds)]
        wait: Option<Duration>,
    },
    /// See, approve and deny calls
    #[command(subcommand)]
    Request(Request),
    /// List who called what, when, and how it ended
    #[command(mut_arg("limit", |limit| limit.help("List only the last N")))]
    Audit(Limit),
}

#[derive(Subcommand)]
pub enum NodeCommand {
    /// Make the node and its account
    Init {
        /// What you are called
        #[arg(long)]
        name: String,
        /// The relay where others leave letters for it
        #[arg(long, value_name = "URL")]
        relay: String,
    },
    /// Print the card that others add you by
    Card,
    /// List the nodes of your account
    List,
    /// Add another of your nodes to the account, and print its grant
    Link {
        /// What `braid node card` prints there
        card: String,
    },
    /// Join the account that linked this node
    Join {
        /// What `braid node link` printed
        grant: String,
    },
    /// Remove a node from the account
    Unlink {
        /// Its name, id or card
        node: String,
    },
    /// Renew offers and answer calls, until stopped
    Run {
        /// Give up on a call after this long
        #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds)]
        call_timeout: Duration,
        /// Close a connection to a server that is unused for this long
        #[arg(long, value_name = "SECONDS", default_value = "300", value_parser = parse_seconds)]
        idle_timeout: Duration,
    },
}

#[derive(Subcommand)]
pub enum Contact {
    /// Add a person; they add you too
    Add {
        /// What you call them
        name: String,
        /// What their `braid node card` prints
        card: String,
    },
    /// List your contacts
    List,
    /// Remove a person, and with them their access
    Remove {
        /// What you call them
        name: String,
    },
}

#[derive(Subcommand)]
pub enum Capability {
    /// Connect a server, and print the id of a new, unpublished capability
    Add {
        /// What to call it
        #[arg(required_unless_present = "descriptor", requires = "server")]
        name: Option<String>,
        /// A Streamable HTTP server, or - to read from stdin a URL that holds a key
        #[arg(long, group = "server")]
        url: Option<String>,
        /// A variable (for a command) or header (for a URL) to be given by `braid mcp secret`
        #[arg(long = "secret", value_name = "NAME")]
        secrets: Vec<String>,
        /// Publish what a TOML file describes, at once and with no schema
        #[arg(long, value_name = "FILE", conflicts_with_all = ["name", "server", "secrets"])]
        descriptor: Option<PathBuf>,
        /// A stdio server; {person} in its arguments is the caller's name
        #[arg(last = true, group = "server")]
        command: Vec<String>,
    },
    /// List your capabilities
    List,
    /// Show one, with its server and what it still needs
    Show {
        /// Its id or name
        id: String,
        /// Print its signed manifest instead
        #[arg(long)]
        manifest: bool,
    },
    /// Withdraw and forget one; with a server's last go its secrets
    Remove {
        /// Its id or name
        id: String,
        /// Remove every capability of the same server
        #[arg(long)]
        all: bool,
    },
    /// Check a manifest's signature
    Verify {
        /// The manifest, or - for stdin
        file: PathBuf,
    },
}

#[derive(Subcommand)]
pub enum Share {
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

#[derive(Subcommand)]
pub enum Request {
    /// List the last week's requests, sent and received
    List,
    /// Show one, with its arguments and result
    Show {
        /// Request id
        id: String,
    },
    /// Let a call run, with exactly the arguments shown
    Approve {
        /// Request id
        id: String,
    },
    /// Refuse a call
    Deny {
        /// Request id
        id: String,
    },
}

/// The subcommands of `braid mcp`, which set up a server whose tools you share.
#[derive(Subcommand)]
pub enum Upstream {
    /// List a connected server's tools, and record them
    Discover {
        /// A capability of the server
        id: String,
    },
    /// Report whether a capability is ready, and whether its tool has changed
    Check {
        /// A capability
        id: String,
    },
    /// Pin a capability to a discovered tool
    Pin {
        /// A capability
        id: String,
        /// The tool's name
        tool: String,
    },
    /// Give a server a secret, read from stdin
    Secret {
        /// A capability of the server
        id: String,
        /// The variable or header
        name: String,
        /// Forget it instead
        #[arg(long)]
        remove: bool,
    },
    /// Sign in to a server with OAuth
    Login {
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
    },
    /// Forget a server's tokens
    Logout {
        /// A capability of the server
        id: String,
    },
    /// Consent to calls being sent to a remote server
    AllowRemote {
        /// A capability of the server
        id: String,
        /// Take the consent back
        #[arg(long)]
        revoke: bool,
    },
}
