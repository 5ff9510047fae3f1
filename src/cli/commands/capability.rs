//! `braid capability` connects MCP servers, and manages the tools of theirs that this node can share.

use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result};
use braid_base::text::{json_for_approval, json_name};
use braid_share::limits;
use braid_share::ops::capabilities::{Added, CapabilityView, Details, FirstShare, NewCapability, verify_manifest};
use braid_share::ops::publish::{Acceptance, TermChanges, TermsView};
use clap::{Args, Subcommand};

use crate::cli::context::CommandContext;
use crate::cli::progress::with_spinner;
use crate::cli::sharing::{change_warn_and_send, first_line, needs_fields, note_audiences, open_node, scope_of_flag};
use crate::cli::{input, text};

#[derive(Subcommand)]
pub enum CapabilityCommand {
    /// Connect a server, and print the id of a new capability; with --share, also offer its tools
    Add(AddArgs),
    /// List your capabilities
    List,
    /// Show a capability, with its server and what it still needs
    Show {
        /// Its id or name
        id: String,
        /// Print its signed manifest instead
        #[arg(long)]
        manifest: bool,
    },
    /// Remove a capability; removing a server's last one also forgets its secrets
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

#[derive(Args)]
#[command(
    mut_group("TermChanges", |flags| flags.requires("share")),
    mut_group("Acceptance", |flags| flags.requires("share"))
)]
pub struct AddArgs {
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
    #[arg(long, value_name = "FILE", conflicts_with_all = ["name", "server", "secrets", "share"])]
    descriptor: Option<PathBuf>,
    /// Discover, pin and share up to 32 tools, or add nothing
    #[arg(long, value_name = "TOOL,…", value_delimiter = ',')]
    share: Vec<String>,
    #[command(flatten)]
    settings: TermChanges,
    #[command(flatten)]
    acceptance: Acceptance,
    /// Consent to calls being sent to the URL
    #[arg(long, requires = "share", conflicts_with = "command")]
    allow_remote: bool,
    /// A stdio server; {person} in its arguments is the caller's name
    #[arg(last = true, group = "server")]
    command: Vec<String>,
}

pub fn run(context: &mut CommandContext, command: CapabilityCommand) -> Result<()> {
    match command {
        CapabilityCommand::Add(args) => add(context, args),
        CapabilityCommand::List => {
            let capabilities = open_node()?.capabilities()?;
            context.out.print(&capabilities, || text::table(capabilities.iter().map(capability_row)))
        }
        CapabilityCommand::Show { id, manifest: false } => {
            let details = open_node()?.capability_details(&id)?;
            context.out.print(&details, || details_text(&details))
        }
        CapabilityCommand::Show { id, manifest: true } => {
            let manifest = open_node()?.manifest(&id)?;
            context.out.print(&manifest, || json_for_approval(&manifest))
        }
        CapabilityCommand::Remove { id, all } => {
            let removed = change_warn_and_send(|node| node.remove_capability(&id, scope_of_flag(all)))?;
            context.out.print(&removed, || removed.id.clone())
        }
        CapabilityCommand::Verify { file } => verify(context, &file),
    }
}

fn add(context: &mut CommandContext, args: AddArgs) -> Result<()> {
    let folder = context.project_folder()?;
    let added = match &args.descriptor {
        Some(file) => Added { details: add_from_descriptor(file, &folder)?, shared: Vec::new() },
        None => add_from_flags(args, &folder)?,
    };
    if !added.shared.is_empty() {
        note_audiences(&added.shared)?;
    }
    context.out.print(&added, || added.details.capability.id.clone())
}

/// Adds and publishes a capability from a descriptor, which is a TOML file that describes it.
fn add_from_descriptor(file: &Path, folder: &Path) -> Result<Details> {
    change_warn_and_send(|node| {
        let toml = input::read_text(file, limits::MAX_DEFINITION_SIZE)?;
        node.add_descriptor(&toml, folder).context(file.display())
    })
}

/// Adds a capability for the server whose URL or command is on the command line, and shares any tools that are named.
fn add_from_flags(args: AddArgs, folder: &Path) -> Result<Added> {
    let mut url = args.url;
    if url.as_deref() == Some(input::STDIN) {
        url = Some(input::read_server_secret(Path::new(input::STDIN))?);
    }

    // clap requires a name whenever there is no descriptor.
    let name = args.name.unwrap_or_default();
    let capability = NewCapability { name, url, command: args.command, secrets: args.secrets, folder };
    if args.share.is_empty() {
        let details = change_warn_and_send(|node| node.add_capability(capability))?;
        return Ok(Added { details, shared: Vec::new() });
    }

    let AddArgs { share: tools, settings, acceptance, allow_remote, .. } = args;
    let first_share = FirstShare { tools, settings, acceptance, allows_remote: allow_remote };
    change_warn_and_send(|node| with_spinner("discovering", || node.add_and_share(&capability, first_share)))
}

/// Checks the signature of the manifest in `file`, and prints which node signed it.
fn verify(context: &mut CommandContext, file: &Path) -> Result<()> {
    let manifest = input::read_text(file, limits::MAX_PEER_MESSAGE_SIZE)?;
    let verified = verify_manifest(&manifest).context(file.display())?;

    context.out.print(&verified, || {
        text::line(format!("valid: {} ({}), signed by the node {}", verified.id, verified.name, verified.signer))
    })
}

/// One row of `braid capability list`: the id, the name, the tool, and the terms on which it is shared.
fn capability_row(capability: &CapabilityView) -> [String; 4] {
    let TermsView { access, mode, limit, .. } = &capability.terms;
    let mut state = if capability.published { format!("{access}, {mode}, {limit}") } else { "unpublished".to_owned() };
    if !capability.ready {
        state += " [not ready]";
    }
    if let Some(drift) = capability.drift {
        state += &format!(" [{}]", json_name(drift));
    }
    if capability.published && !capability.has_schema {
        state += " [no schema]";
    }

    let tool = capability.tool.as_deref().unwrap_or("-");
    [capability.id.clone(), capability.name.clone(), tool.to_owned(), state]
}

fn details_text(details: &Details) -> String {
    let capability = &details.capability;
    let server = &details.server;
    let secret_names = server.secrets.iter().map(|secret| &secret.name);
    // Most servers need no sign-in, so the field is left out unless it is true.
    let signed_in = if server.signed_in { "true" } else { "" };

    let mut fields = vec![
        ("id", capability.id.clone()),
        ("name", capability.name.clone()),
        ("description", first_line(&details.description)),
        ("server", capability.server_name.clone()),
        ("url", text::or_empty(server.url.as_ref())),
        ("command", server.command_line()),
        ("secrets", text::comma_separated(secret_names)),
        ("signed_in", signed_in.to_owned()),
        ("tool", text::or_empty(capability.tool.as_ref())),
        ("pin", text::or_empty(details.pin.as_ref())),
        ("drift", capability.drift.map(json_name).unwrap_or_default()),
        ("has_schema", capability.has_schema.to_string()),
        ("published", capability.published.to_string()),
        ("access", capability.terms.access.to_string()),
        ("mode", capability.terms.mode.to_string()),
        ("limit", capability.terms.limit.to_string()),
        ("offer_expires", text::or_empty(details.expires_at.as_ref())),
    ];
    fields.extend(needs_fields(&details.missing));
    text::fields(fields)
}
