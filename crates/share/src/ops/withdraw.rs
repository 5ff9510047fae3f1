//! Ends offers, by withdrawing capabilities or by removing them.
//!
//! Each tool of a server is a capability of its own, but people think of the server as one thing, and call it by the
//! name of its first capability. So both operations can take the whole server, and always name the offers that remain.

use braid_base::advice::advice;
use braid_base::error::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::capabilities::CapabilityView;
use super::lookup::{find_capability, find_capability_and_server};
use super::warnings::{Warned, Warning};
use crate::model::capability::Capability;
use crate::model::pin::Discovery;
use crate::model::server::Server;
use crate::store::{Node, Tx};

/// How much a capability's id stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// That capability alone.
    Capability,
    /// Every capability of the same server.
    Server,
}

/// The result of [`Node::withdraw`].
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Withdrawn {
    /// The ids of the capabilities.
    #[schemars(description = "")]
    pub withdrawn: Vec<String>,
}

impl Node {
    /// Takes capabilities off offer. They keep their pins and terms, and can be shared again.
    ///
    /// With `Scope::Server`, each id stands for every published capability of its server. The warnings name any offers
    /// that those servers still have.
    pub fn withdraw(&self, ids: &[String], scope: Scope) -> Result<Warned<Withdrawn>> {
        self.write_with_warnings(|tx, warnings| {
            let mut withdrawn = Vec::new();
            let mut servers_seen = Vec::new();

            for id in ids {
                let named = find_capability(tx, id)?;
                let to_withdraw = match scope {
                    Scope::Capability => vec![named.clone()],
                    Scope::Server => tx.published_capabilities_of(&named.server_key)?,
                };

                // With `Scope::Server`, a second id of the same server finds nothing left. That needs no warning.
                if !servers_seen.contains(&named.server_key) {
                    if to_withdraw.is_empty() {
                        let name = named.name_and_id();
                        warnings.push(Warning::new(format!("no tool of the server of {name} was on offer")));
                    }
                    servers_seen.push(named.server_key);
                }

                for capability in to_withdraw {
                    if !withdrawn.contains(&capability.id) {
                        withdrawn.push(capability.id.clone());
                        withdraw_one(tx, capability, warnings)?;
                    }
                }
            }

            for server_key in &servers_seen {
                warnings.extend(remaining_offers_warning(tx, server_key, "share withdraw")?);
            }
            Ok(Withdrawn { withdrawn })
        })
    }

    /// Deletes capabilities, and returns the one that was named. A server is deleted with its last capability.
    pub fn remove_capability(&self, id: &str, scope: Scope) -> Result<Warned<CapabilityView>> {
        self.write_with_warnings(|tx, warnings| {
            let (named, server) = find_capability_and_server(tx, id)?;
            let discovery = tx.get::<Discovery>(&named.server_key)?;
            let view = CapabilityView::of(tx, &named, &server, discovery.as_ref())?;

            let to_delete = match scope {
                Scope::Capability => vec![named.clone()],
                Scope::Server => tx.capabilities_of(&named.server_key)?,
            };
            for capability in &to_delete {
                tx.delete::<Capability>(&capability.id)?;
            }
            clean_up_server(tx, &named)?;

            warnings.extend(remaining_offers_warning(tx, &named.server_key, "capability remove")?);
            Ok(CapabilityView { published: false, ..view })
        })
    }
}

/// Ends one capability's offer by clearing its expiry. It warns if the capability was not on offer.
fn withdraw_one(tx: &Tx<'_>, mut capability: Capability, warnings: &mut Vec<Warning>) -> Result<()> {
    if !capability.is_published() {
        warnings.push(Warning::new(format!("{} was not on offer", capability.name_and_id())));
    }
    capability.expires_at = None;
    Ok(tx.put(&capability)?)
}

/// Tidies the server of a capability that has just been removed.
///
/// If no other capability uses the server, it is deleted, with its secrets and its stored list of tools.
fn clean_up_server(tx: &Tx<'_>, removed: &Capability) -> Result<()> {
    if tx.capabilities_of(&removed.server_key)?.is_empty() {
        tx.delete::<Server>(&removed.server_key)?;
        tx.delete::<Discovery>(&removed.server_key)?;
        return Ok(());
    }

    // A declared secret with no value stops every call to the server. So drop any such secret that the removed
    // capability declared.
    tx.edit_server(&removed.server_key, |server| {
        server.secrets.retain(|name, value| value.is_some() || !removed.declared_secrets.contains(name));
    })?;
    Ok(())
}

/// Names every offer that the server still has, and the form of `command` that ends them. `None` if it has none.
fn remaining_offers_warning(tx: &Tx<'_>, server_key: &str, command: &str) -> Result<Option<Warning>> {
    let remaining = tx.published_capabilities_of(server_key)?;
    let Some(first) = remaining.first() else {
        return Ok(None);
    };

    let names = Capability::names_and_ids(&remaining);
    let id = &first.id;
    let how =
        advice(format!("run `braid {command} --all {id}`"), "press \"Withdraw all its tools\" on the page of any");
    let message = format!("still on offer from the same server: {names}; to end every one, {how}");
    Ok(Some(Warning::new(message)))
}
