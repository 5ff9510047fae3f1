//! The rules that every operation which makes or changes an offer has in common.

use std::collections::BTreeSet;
use std::fmt;

use braid_base::error::Result;
use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::lookup::find_contact;
use crate::model::limits::MAX_OFFERED_SIZE;
use crate::model::terms::{Access, Audience, Mode, RateLimit, Terms};
use crate::store::Tx;

/// The room that is allowed for the signed offer that goes with each manifest.
const BYTES_PER_OFFER: usize = 1 << 10;

/// What is not given stays as it is.
#[derive(Args, Default)]
pub struct TermChanges {
    /// Who may call: account (default), contacts, or contact:NAME,…
    #[arg(long, value_name = "AUDIENCE")]
    pub access: Option<Access>,
    /// ask (default) to approve each call, auto, or off
    #[arg(long)]
    pub mode: Option<Mode>,
    /// Calls by one person: N/hour or N/day; default 100/day
    #[arg(long)]
    pub limit: Option<RateLimit>,
}

impl TermChanges {
    /// Whether no term is given.
    pub fn is_empty(&self) -> bool {
        self.access.is_none() && self.mode.is_none() && self.limit.is_none()
    }

    /// The terms with these changes made. This fails if the access names someone who is not a contact.
    pub(super) fn applied_to(&self, tx: &Tx<'_>, mut terms: Terms) -> Result<Terms> {
        if let Some(access) = &self.access {
            terms.audience = resolve_audience(tx, access)?;
        }
        if let Some(mode) = self.mode {
            terms.mode = mode;
        }
        if let Some(limit) = self.limit {
            terms.limit = limit;
        }
        Ok(terms)
    }
}

/// The terms of an offer, as its owner sees them. They display as words, such as "bob; no call runs; …".
#[derive(Clone, Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct TermsView {
    /// Who may call.
    #[schemars(description = "")]
    pub access: Access,
    /// The mode that the owner has set.
    #[schemars(description = "")]
    pub mode: Mode,
    /// How often one person may call.
    #[schemars(description = "")]
    pub limit: RateLimit,
    /// Whether the access is for all contacts, and there are none.
    #[serde(skip)]
    lacks_contacts: bool,
}

impl TermsView {
    pub(super) fn of(tx: &Tx<'_>, terms: &Terms) -> Result<Self> {
        let lacks_contacts = terms.audience == Audience::Contacts && tx.contacts()?.is_empty();
        let access = describe_audience(tx, &terms.audience)?;
        Ok(Self { access, mode: terms.mode, limit: terms.limit, lacks_contacts })
    }

    /// Who may call, in words.
    pub fn audience(&self) -> String {
        match &self.access {
            Access::Account => "only your own nodes".to_owned(),
            Access::Contacts if self.lacks_contacts => "only your own nodes until you add a contact".to_owned(),
            Access::Contacts => "all your contacts".to_owned(),
            Access::Named(names) => names.join(" and "),
        }
    }
}

impl fmt::Display for TermsView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}; up to {} each", self.audience(), self.mode.in_words(), self.limit)
    }
}

/// Turns contacts' names into their accounts.
fn resolve_audience(tx: &Tx<'_>, access: &Access) -> Result<Audience> {
    match access {
        Access::Account => Ok(Audience::Account),
        Access::Contacts => Ok(Audience::Contacts),
        Access::Named(names) => {
            let mut accounts = BTreeSet::new();
            for name in names {
                accounts.insert(find_contact(tx, name)?.account());
            }
            Ok(Audience::Named(accounts))
        }
    }
}

/// Turns contacts' accounts back into their names.
fn describe_audience(tx: &Tx<'_>, audience: &Audience) -> Result<Access> {
    match audience {
        Audience::Account => Ok(Access::Account),
        Audience::Contacts => Ok(Access::Contacts),
        Audience::Named(accounts) => {
            let mut contacts = tx.contacts()?;
            contacts.retain(|contact| accounts.contains(&contact.account()));
            Ok(Access::Named(contacts.into_iter().map(|contact| contact.name).collect()))
        }
    }
}

/// Fails if all that the node now offers would not fit in one message.
pub fn check_total_offered_size(tx: &Tx<'_>) -> Result<()> {
    let mut size = 0;
    for capability in tx.published_capabilities()? {
        size += json!(capability.manifest).to_string().len() + BYTES_PER_OFFER;
    }

    let checked = MAX_OFFERED_SIZE.check("all that this node offers", size);
    checked.map_err(|error| error.hint("withdraw some capabilities"))
}
