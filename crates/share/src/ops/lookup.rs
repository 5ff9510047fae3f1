//! Finds what a person means by an id, a part of an id, or a name.

use braid_base::advice::advice;
use braid_base::error::{Result, UserError, list_first_few};

use crate::model::capability::Capability;
use crate::model::identity::Member;
use crate::model::people::Contact;
use crate::model::request::Request;
use crate::model::server::Server;
use crate::model::signed::Signed;
use crate::store::Tx;

/// A shorter part of an id would too easily match by accident.
const MIN_ID_PART_BYTES: usize = 4;

/// Something that a person can refer to.
pub trait Findable {
    fn full_id(&self) -> String;

    fn has_name(&self, name: &str) -> bool;
}

impl Findable for Capability {
    fn full_id(&self) -> String {
        self.id.clone()
    }

    fn has_name(&self, name: &str) -> bool {
        self.is_named(name)
    }
}

impl Findable for Signed<Member> {
    fn full_id(&self) -> String {
        self.signer.to_string()
    }

    fn has_name(&self, name: &str) -> bool {
        self.name == name
    }
}

impl Findable for Request {
    fn full_id(&self) -> String {
        self.id.clone()
    }

    fn has_name(&self, _name: &str) -> bool {
        false
    }
}

/// The item with this id, or else the one with this name, or else the one whose id contains this text.
///
/// It is an error if several match equally well.
pub fn find_among<T: Findable>(mut items: Vec<T>, given: &str) -> Result<Option<T>> {
    let given = given.trim();

    // Other people and their servers choose names, so a name must never win over a whole id.
    if let Some(position) = items.iter().position(|item| item.full_id() == given) {
        return Ok(Some(items.swap_remove(position)));
    }

    if items.iter().any(|item| item.has_name(given)) {
        items.retain(|item| item.has_name(given));
    } else if given.len() >= MIN_ID_PART_BYTES {
        items.retain(|item| item.full_id().contains(given));
    } else {
        return Ok(None);
    }

    if items.len() > 1 {
        let ids = list_first_few(items.iter().map(T::full_id));
        return Err(UserError::new(format!("{given:?} could be any of {ids}")).hint("give the id"));
    }
    Ok(items.pop())
}

/// The error for text that [`find_among`] matched with nothing. `what` is the kind of item, such as `request`.
pub fn no_such(what: &str, given: &str) -> UserError {
    UserError::not_found(format!("there is no {what} {:?}", given.trim()))
}

/// One of this node's own capabilities.
pub fn find_capability(tx: &Tx<'_>, given: &str) -> Result<Capability> {
    match find_among(tx.all::<Capability>()?, given)? {
        Some(capability) => Ok(capability),
        None => Err(no_such("capability", given)
            .hint(advice("`braid capability list` lists them", "the Sharing page lists them"))),
    }
}

/// One of this node's own capabilities, with its server. A server has no id, so this is how one is referred to.
pub fn find_capability_and_server(tx: &Tx<'_>, given: &str) -> Result<(Capability, Server)> {
    let capability = find_capability(tx, given)?;
    let server = tx.server_of(&capability)?;
    Ok((capability, server))
}

/// The request with this id, or this part of an id.
pub fn find_request(tx: &Tx<'_>, given: &str) -> Result<Request> {
    if let Some(request) = tx.request(given.trim())? {
        return Ok(request);
    }
    let candidates = tx.requests_with_id_containing(given.trim())?;
    find_among(candidates, given)?.ok_or_else(|| no_such("request", given))
}

/// The contact with this name, in any letter case.
pub fn find_contact(tx: &Tx<'_>, name: &str) -> Result<Contact> {
    let wanted = name.trim().to_lowercase();
    for contact in tx.contacts()? {
        if contact.name.to_lowercase() == wanted {
            return Ok(contact);
        }
    }
    Err(UserError::not_found(format!("there is no contact {name:?}"))
        .hint(advice("`braid contact list` lists them", "the Contacts page lists them")))
}
