//! What a node's owner can do, as methods of [`Node`](super::Node), each with its result type.
//!
//! Each is one transaction, so a refusal or a crash changes nothing. None touches a relay:
//! a door has the [`Post`](super::Post) settle before it reads, and after it changes something.

pub mod calls;
pub mod capabilities;
pub mod people;
pub mod publish;
pub mod servers;
mod warnings;
pub mod withdraw;

use braid_base::error::{Result, UserError, list_first_few};

use super::capability::Capability;
use super::server::Server;
use super::store::Tx;
pub use warnings::{Warned, Warning};

/// The item with this id; or else the one with this name; or else the one whose id has the text in it.
fn pick<T>(
    what: &str,
    given: &str,
    mut items: Vec<T>,
    id: fn(&T) -> String,
    is_named: impl Fn(&T, &str) -> bool,
) -> Result<T> {
    const SHORTEST_PART: usize = 4;
    let given = given.trim();
    // Other people and their servers choose names, so a name must never stand in for an id.
    if let Some(place) = items.iter().position(|item| id(item) == given) {
        return Ok(items.swap_remove(place));
    }
    let (mut found, rest): (Vec<_>, Vec<_>) = items.into_iter().partition(|item| is_named(item, given));
    if found.is_empty() && given.len() >= SHORTEST_PART {
        found.extend(rest.into_iter().filter(|item| id(item).contains(given)));
    }
    if found.len() > 1 {
        let ids = list_first_few(found.iter().map(id));
        return Err(UserError::new(format!("{given:?} could be any of {ids}")).hint("give the id"));
    }
    found.pop().ok_or_else(|| UserError::not_found(format!("there is no {what} {given:?}")))
}

impl Tx<'_> {
    fn capability(&self, given: &str) -> Result<Capability> {
        let named = pick("capability", given, self.all()?, |one: &Capability| one.id.clone(), Capability::is_named);
        named.map_err(|error| UserError {
            hint: error.hint.or(Some("`braid capability list` has them".into())),
            ..error
        })
    }

    fn server(&self, given: &str) -> Result<(Capability, Server)> {
        let capability = self.capability(given)?;
        self.server_of(&capability).map(|server| (capability, server))
    }
}
