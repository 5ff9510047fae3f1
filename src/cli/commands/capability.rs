//! `braid capability` connects MCP servers, and manages the tools of theirs that this node can share.

use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result};
use braid_base::text::json_for_approval;
use braid_share::limits;
use braid_share::ops::capabilities::{CapabilityView, Details, NewCapability, verify_manifest};
use clap::{Args, Subcommand};

use crate::cli::context::CommandContext;
use crate::cli::sharing::{change_warn_and_send, first_line, needs_fields, open_node, scope_of_flag};
use crate::cli::{input, text};

#[derive(Subcommand)]
pub enum CapabilityCommand {
    /// Connect a server, and print the id of a new, unpublished capability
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
    #[arg(long, value_name = "FILE", conflicts_with_all = ["name", "server", "secrets"])]
    descriptor: Option<PathBuf>,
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
        Some(file) => add_from_descriptor(file, &folder)?,
        None => add_from_flags(args, &folder)?,
    };
    context.out.print(&added, || added.capability.id.clone())
}

/// Adds and publishes a capability from a descriptor, which is a TOML file that describes it.
fn add_from_descriptor(file: &Path, folder: &Path) -> Result<Details> {
    change_warn_and_send(|node| {
        let toml = input::read_text(file, limits::MAX_DEFINITION_SIZE)?;
        node.add_descriptor(&toml, folder).context(file.display())
    })
}

/// Adds an unpublished capability for the server whose URL or command is on the command line.
fn add_from_flags(args: AddArgs, folder: &Path) -> Result<Details> {
    let mut url = args.url;
    if url.as_deref() == Some(input::STDIN) {
        url = Some(input::read_server_secret(Path::new(input::STDIN))?);
    }

    // clap requires a name whenever there is no descriptor.
    let name = args.name.unwrap_or_default();
    let capability = NewCapability { name, url, command: args.command, secrets: args.secrets, folder };
    change_warn_and_send(|node| node.add_capability(capability))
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
    let mut state = if capability.published {
        format!("{}, {}, {}", capability.access, capability.mode, capability.limit)
    } else {
        "unpublished".to_owned()
    };
    if !capability.ready {
        state += " [not ready]";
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
        ("url", text::or_empty(server.url.as_ref())),
        ("command", server.command_line()),
        ("secrets", text::comma_separated(secret_names)),
        ("signed_in", signed_in.to_owned()),
        ("tool", text::or_empty(capability.tool.as_ref())),
        ("pin", text::or_empty(details.pin.as_ref())),
        ("has_schema", capability.has_schema.to_string()),
        ("published", capability.published.to_string()),
        ("access", capability.access.to_string()),
        ("mode", capability.mode.to_string()),
        ("limit", capability.limit.to_string()),
        ("offer_expires", text::or_empty(details.expires_at.as_ref())),
    ];
    fields.extend(needs_fields(&details.missing));
    text::fields(fields)
}
