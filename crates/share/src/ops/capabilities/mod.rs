//! Adds capabilities, from a server or from a descriptor, and shows them.

mod connecting;
mod descriptor;
mod views;

use std::path::Path;

use braid_base::error::{Context, Result, UserError};
use braid_core::limits::NAME;
use braid_system::platform;
use serde_json::{Map, Value};

use super::lookup::{find_capability, find_capability_and_server};
use super::terms::{TermChanges, check_total_offered_size};
use super::warnings::{Warned, Warning};
use crate::model::capability::Capability;
use crate::model::offer::Manifest;
use crate::model::pin::Discovery;
use crate::model::server::{Server, Target};
use crate::model::signed::Signed;
use crate::store::{Node, Tx};
pub use connecting::{Added, FirstShare, ServerAnswer};
use descriptor::Descriptor;
pub use descriptor::split_command_line;
pub use views::{CapabilityView, Details, Missing, SecretView, ServerView, Verified};

/// A capability to add, and the server that it belongs to. It must have either a URL or a command.
pub struct NewCapability<'a> {
    /// What to call it.
    pub name: String,
    /// The URL of a remote server.
    pub url: Option<String>,
    /// The program and arguments of a local server.
    pub command: Vec<String>,
    /// The names of the secrets that the server needs.
    pub secrets: Vec<String>,
    /// Where a command is to run.
    pub folder: &'a Path,
}

/// Checks a manifest, the signed description of a capability: its signature, its kind, its sizes, and that its id
/// derives from its signer's key.
///
/// A bad manifest is an error, so `valid` is always true. It needs no node, and so cannot say who the signer is.
pub fn verify_manifest(json: &str) -> Result<Verified> {
    let object: Map<String, Value> = serde_json::from_str(json).context("it is not a manifest")?;
    let manifest = Signed::<Manifest>::verify(object)?;
    Ok(Verified {
        valid: true,
        id: manifest.id.clone(),
        name: manifest.name.clone(),
        signer: manifest.signer.to_string(),
    })
}

impl Node {
    /// Adds a capability that has no tool yet, and is not on offer.
    pub fn add_capability(&self, new: NewCapability<'_>) -> Result<Warned<Details>> {
        self.write_with_warnings(|tx, warnings| {
            let capability = add(tx, &new, warnings)?;
            Details::of(tx, &capability)
        })
    }

    /// Adds the capability that a TOML descriptor describes, and publishes it at once.
    ///
    /// The server is not asked, so the manifest has no input schema.
    pub fn add_descriptor(&self, toml: &str, folder: &Path) -> Result<Warned<Details>> {
        let Descriptor { name, description, tool, url, command, secrets, access, mode, limit } =
            Descriptor::parse(toml)?;
        let command = match command {
            Some(command) => command.into_words()?,
            None => Vec::new(),
        };
        let new = NewCapability { name, url, command, secrets, folder };
        let term_changes = TermChanges { access, mode, limit };
        let description = description.replace("\r\n", "\n");

        self.write_with_warnings(|tx, warnings| {
            let mut capability = add(tx, &new, warnings)?;
            capability.tool = Some(tool.trim().to_owned());
            capability.terms = term_changes.applied_to(tx, capability.terms)?;
            capability.sign_manifest(&description, None, tx.identity)?;
            capability.expires_at = Some(tx.expiry_of_new_offer()?);
            tx.put(&capability)?;

            check_total_offered_size(tx)?;
            Details::of(tx, &capability)
        })
    }

    /// Every capability, oldest first.
    pub fn capabilities(&self) -> Result<Vec<CapabilityView>> {
        self.read(|tx| {
            let discoveries = tx.all::<Discovery>()?;
            let mut views = Vec::new();
            for capability in tx.all::<Capability>()? {
                let server = tx.server_of(&capability)?;
                let discovery = discoveries.iter().find(|discovery| discovery.server_key == capability.server_key);
                views.push(CapabilityView::of(tx, &capability, &server, discovery)?);
            }
            Ok(views)
        })
    }

    /// All that is known of one capability and its server, but for the values of secrets.
    pub fn capability_details(&self, id: &str) -> Result<Details> {
        self.read(|tx| Details::of(tx, &find_capability(tx, id)?))
    }

    /// A capability's signed manifest, as its callers get it.
    pub fn manifest(&self, id: &str) -> Result<Value> {
        let Capability { id, manifest, .. } = self.read(|tx| find_capability(tx, id))?;
        let Some(manifest) = manifest else {
            let hint = format!("see `braid share tools {id}`");
            return Err(UserError::new(format!("{id} has never been published")).hint(hint));
        };
        Ok(serde_json::to_value(manifest)?)
    }

    /// The other capabilities of the same server.
    pub fn sibling_capabilities(&self, id: &str) -> Result<Vec<CapabilityView>> {
        self.read(|tx| {
            let (capability, server) = find_capability_and_server(tx, id)?;
            let mut siblings = tx.capabilities_of(&capability.server_key)?;
            siblings.retain(|sibling| sibling.id != capability.id);
            let discovery = tx.get::<Discovery>(&capability.server_key)?;
            siblings.iter().map(|sibling| CapabilityView::of(tx, sibling, &server, discovery.as_ref())).collect()
        })
    }
}

/// Stores a new capability. Its server is stored too, unless another capability already has the same one.
fn add(tx: &Tx<'_>, new: &NewCapability<'_>, warnings: &mut Vec<Warning>) -> Result<Capability> {
    let (capability, server) = prepare(tx, new)?;
    warnings.extend(duplicate_name_warning(tx, &capability.name)?);
    warnings.extend(blocked_offers_warning(tx, &capability)?);

    tx.put(&server)?;
    tx.put(&capability)?;
    Ok(capability)
}

/// Checks a new capability, and makes it and its server. Neither is stored.
fn prepare(tx: &Tx<'_>, new: &NewCapability<'_>) -> Result<(Capability, Server)> {
    let name = new.name.trim().to_owned();
    let target = Target::new(new.url.clone(), new.command.clone(), platform::verbatim(new.folder))?;
    NAME.check_not_blank("a capability's name", &name)?;

    let mut server = match tx.get::<Server>(target.key())? {
        Some(server) => server,
        None => Server { name: Some(name.clone()), ..Server::new(target) },
    };
    let mut capability = Capability::new(tx.identity.node_id(), name, server.key(), rand::random());
    capability.declared_secrets = declare_secrets(&mut server, &new.secrets)?;
    Ok((capability, server))
}

/// Declares secrets on a server, and returns the names of those that it did not have.
fn declare_secrets(server: &mut Server, names: &[String]) -> Result<Vec<String>> {
    let old_names: Vec<String> = server.secrets.keys().cloned().collect();
    for name in names {
        server.declare_secret(name.trim())?;
    }
    let new_names = server.secrets.keys().filter(|name| !old_names.contains(name));
    Ok(new_names.cloned().collect())
}

/// A warning if another capability already has this name, since the name alone will then be ambiguous.
fn duplicate_name_warning(tx: &Tx<'_>, name: &str) -> Result<Option<Warning>> {
    let capabilities = tx.all::<Capability>()?;
    let Some(other) = capabilities.iter().find(|other| other.is_named(name)) else {
        return Ok(None);
    };
    Ok(Some(Warning::new(format!("{} is also called {name}, so commands will need an id for either", other.id))))
}

/// A warning if the new capability declares new secrets on a server that already has tools on offer.
///
/// A declared secret with no value stops every call to its server, and so blocks those tools too.
fn blocked_offers_warning(tx: &Tx<'_>, new: &Capability) -> Result<Option<Warning>> {
    if new.declared_secrets.is_empty() || tx.published_capabilities_of(&new.server_key)?.is_empty() {
        return Ok(None);
    }
    let secrets = new.declared_secrets.join(", ");
    let message = format!("this server's shared tools will not run until you give {secrets}, or remove {}", new.id);
    Ok(Some(Warning::new(message)))
}
