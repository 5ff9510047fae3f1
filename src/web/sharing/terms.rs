//! The controls for the terms of sharing, which two forms have, and how to read them back.

use braid_base::error::Result;
use braid_share::Node;
use braid_share::ops::publish::TermChanges;

use crate::web::fields::{Fields, parse_optional};
use crate::web::markup::Choice;

/// The options for who may call: this account, every contact, or any one contact.
pub(super) fn audience_choices(node: &Node) -> Result<Vec<Choice>> {
    let mut choices = vec![Choice::new("account", "Only my own nodes"), Choice::new("contacts", "All my contacts")];
    for contact in node.contacts()? {
        let name = contact.name;
        choices.push(Choice::new(format!("contact:{name}"), format!("Only {name}")));
    }
    Ok(choices)
}

pub(super) fn mode_choices() -> [Choice; 3] {
    [
        Choice::new("ask", "Ask: I approve each call"),
        Choice::new("auto", "Auto: run unattended"),
        Choice::new("off", "Off: listed, never run"),
    ]
}

/// The terms that the person changed in a form. A term that is unchanged or blank is `None`, which leaves it as it is.
pub(super) fn changed_terms(form: &Fields) -> Result<TermChanges> {
    let changed = |name| form.changed(name).filter(|text| !text.trim().is_empty());
    Ok(TermChanges {
        access: parse_optional(changed("access"))?,
        mode: parse_optional(changed("mode"))?,
        limit: parse_optional(changed("limit"))?,
    })
}
