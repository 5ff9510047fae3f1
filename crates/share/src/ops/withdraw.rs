//! Ending offers: withdrawing capabilities, and removing them.
//!
//! Each tool of a server is a capability of its own, but people think of the server as one thing, and call it by the
//! name of its first capability. So both operations can take the whole server, and always name the offers that remain.

use braid_base::error::Result;
use schemars::JsonSchema;
use serde::Serialize;

use super::capabilities::CapabilityView;
use super::{Warned, Warning};
use crate::Node;
use crate::capability::Capability;
use crate::server::{Discovery, Server};
use crate::store::Tx;

/// How much a capability's id stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    Capability,
    /// Every capability of the same server.
    Server,
}

#[derive(Serialize, JsonSchema)]
pub struct Withdrawn {
    pub withdrawn: Vec<String>,
}

impl Node {
    pub fn withdraw(&self, ids: &[String], scope: Scope) -> Result<Warned<Withdrawn>> {
        self.change_with_warnings(|tx, warnings| {
            let mut withdrawn = Vec::new();
            let mut servers = Vec::new();
            for id in ids {
                let named = tx.capability(id)?;
                let chosen = match scope {
                    Scope::Capability => vec![named.clone()],
                    Scope::Server => tx.offers_of(&named.server)?,
                };
                if !servers.contains(&named.server) {
                    if chosen.is_empty() {
                        warnings.push(format!("no tool of the server of {} was on offer", named.name_and_id()).into());
                    }
                    servers.push(named.server);
                }
                for mut capability in chosen {
                    if withdrawn.contains(&capability.id) {
                        continue;
                    }
                    if !capability.is_published() {
                        warnings.push(format!("{} was not on offer", capability.name_and_id()).into());
                    }
                    capability.expires_at = None;
                    tx.put(&capability)?;
                    withdrawn.push(capability.id);
                }
            }
            for server in &servers {
                warnings.extend(remaining_offers(tx, server, "share withdraw")?);
            }
            Ok(Withdrawn { withdrawn })
        })
    }

    /// Returns the capability that was named. With its last capability goes the server, secrets and all.
    pub fn remove_capability(&self, id: &str, scope: Scope) -> Result<Warned<CapabilityView>> {
        self.change_with_warnings(|tx, warnings| {
            let (named, server) = tx.server(id)?;
            let view = tx.view(&named, &server)?;
            let chosen = match scope {
                Scope::Capability => vec![named.clone()],
                Scope::Server => tx.capabilities_of(&named.server)?,
            };
            for capability in &chosen {
                tx.delete::<Capability>(&capability.id)?;
            }
            if tx.capabilities_of(&named.server)?.is_empty() {
                tx.delete::<Server>(&named.server)?;
                tx.delete::<Discovery>(&named.server)?;
            } else {
                // A secret that only this capability asked for, and never got, would keep the others from running.
                tx.edit_server(&named.server, |server| {
                    server.secrets.retain(|name, value| value.is_some() || !named.declared.contains(name));
                })?;
            }
            warnings.extend(remaining_offers(tx, &named.server, "capability remove")?);
            Ok(CapabilityView { published: false, ..view })
        })
    }
}

/// Names every offer that the server still has, and the form of `command` that ends them.
fn remaining_offers(tx: &Tx<'_>, server: &str, command: &str) -> Result<Option<Warning>> {
    let offers = tx.offers_of(server)?;
    let Some(first) = offers.first() else { return Ok(None) };
    let message = format!(
        "still on offer from the same server: {}; to end every one, run `braid {command} --all {}`",
        Capability::list(&offers),
        first.id
    );
    Ok(Some(message.into()))
}
