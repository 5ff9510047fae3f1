//! What lets the node call a server: secrets, the owner's consent, and a sign-in. Each is for the whole server.

use braid_base::error::{Result, UserError};

use crate::model::capability::Capability;
use crate::ops::capabilities::Details;
use crate::ops::lookup::find_capability_and_server;
use crate::ops::warnings::{Warned, Warning};
use crate::services::upstream::{Login, LoginOptions};
use crate::store::Node;

/// Whether the owner agrees to send calls to a remote server.
#[derive(Clone, Copy, PartialEq)]
enum Consent {
    Given,
    Revoked,
}

impl Node {
    /// Gives a value to a secret of a capability's server.
    pub fn set_secret(&self, id: &str, name: &str, value: &str) -> Result<Warned<Details>> {
        self.write_with_warnings(|tx, warnings| {
            let (capability, mut server) = find_capability_and_server(tx, id)?;
            let old_secret_count = server.secrets.len();

            // If the server has refused a request, it may have wanted this secret, and not a sign-in.
            server.forget_unmet_sign_in_demand();
            server.set_secret(name.trim(), value.trim())?;
            tx.put(&server)?;

            // If the name is new and a declared secret still has no value, the owner has probably mistyped that
            // secret's name.
            let is_new_name = server.secrets.len() > old_secret_count;
            if is_new_name {
                for missing in server.missing_secrets() {
                    let advice = missing.advice(&capability.id);
                    warnings.push(Warning::new(format!("the server had no secret of that name, and {advice}")));
                }
            }
            Details::of(tx, &capability)
        })
    }

    /// Forgets a secret of a capability's server: both its value, and that it was declared.
    pub fn remove_secret(&self, id: &str, name: &str) -> Result<Warned<Details>> {
        self.write_with_warnings(|tx, warnings| {
            let (capability, mut server) = find_capability_and_server(tx, id)?;
            let stored_name = server.stored_secret_name(name.trim());
            let removed = server.secrets.remove(&stored_name);
            if removed.is_none() {
                return Err(UserError::not_found("the server has no secret of that name")
                    .hint("`braid capability show` lists them"));
            }
            tx.put(&server)?;

            let published = tx.published_capabilities_of(&capability.server_key)?;
            if !published.is_empty() {
                let names = Capability::names_and_ids(&published);
                let message = format!("still on offer, and from now on called without that secret: {names}");
                warnings.push(Warning::new(message));
            }
            Details::of(tx, &capability)
        })
    }

    /// Lets calls go to a capability's remote server.
    pub fn give_consent(&self, id: &str) -> Result<Details> {
        self.set_consent(id, Consent::Given)
    }

    /// Stops calls from going to a capability's remote server.
    pub fn revoke_consent(&self, id: &str) -> Result<Details> {
        self.set_consent(id, Consent::Revoked)
    }

    fn set_consent(&self, id: &str, consent: Consent) -> Result<Details> {
        self.write_and_announce(|tx| {
            let (capability, mut server) = find_capability_and_server(tx, id)?;
            if !server.is_remote() {
                return Err(UserError::new("this server is a command on this machine, and needs no consent"));
            }
            server.has_consent = consent == Consent::Given;
            tx.put(&server)?;
            Details::of(tx, &capability)
        })
    }

    /// Begins a sign-in to a capability's server. [`Login::finish`] completes it.
    pub fn begin_login(&self, id: &str, options: LoginOptions) -> Result<Login> {
        let (_capability, server) = self.read(|tx| find_capability_and_server(tx, id))?;
        let owner = self.read(|tx| tx.owner())?;
        Ok(Login::begin(self, server, &owner.name, options)?)
    }

    /// Forgets the tokens of a capability's server.
    pub fn logout(&self, id: &str) -> Result<Warned<Details>> {
        self.write_with_warnings(|tx, warnings| {
            let (capability, server) = find_capability_and_server(tx, id)?;
            if server.sign_in.is_some() {
                tx.set_sign_in(&capability.server_key, None)?;
            } else {
                warnings.push(Warning::new("the server had no sign-in, so nothing has changed"));
            }
            Details::of(tx, &capability)
        })
    }
}
