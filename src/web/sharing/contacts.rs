//! The Contacts page: the people whom this node knows, the form that adds one, and this node's own card.

use braid_base::error::{Result, counted};
use braid_share::ops::people::{ContactView, NodeCard};
use maud::{Markup, html};

use crate::web::fields::Fields;
use crate::web::markup::{action_form, empty_state, hidden_input, one_line, original_value, text_input};
use crate::web::page::{Page, Tab};
use crate::web::server::WebServer;

/// How many hex digits of an account's key are shown. The whole key shows on hover.
const ACCOUNT_DIGITS_SHOWN: usize = 16;

/// The Contacts page, at `/contacts`.
pub(in crate::web) fn page(server: &WebServer, _query: &Fields) -> Result<Page> {
    let node = server.node()?;
    let contacts = node.contacts()?;
    let own_card = node.card()?;

    let body = html! {
        h1 { "Contacts" }
        div.columns {
            section.panel #contacts {
                @if contacts.is_empty() {
                    (empty_state("No contacts yet", html! { "Swap cards with someone. Each of you adds the other." }))
                }
                ul.rows {
                    @for contact in &contacts { (contact_row(contact)) }
                }
            }
            aside.stack {
                (add_contact_panel())
                (own_card_panel(&own_card))
            }
        }
    };
    Ok(Page::new("Contacts", Tab::Contacts, body))
}

fn contact_row(contact: &ContactView) -> Markup {
    html! {
        li #(contact.account) {
            div {
                b { (contact.name) }
                br;
                small {
                    code.id title=(contact.account) { (contact.account[..ACCOUNT_DIGITS_SHOWN]) }
                    " · " (counted(contact.nodes.len(), "node"))
                }
            }
            (action_form("/contact/remove", &contact.name, "inline", html! {
                (hidden_input("account", &contact.account))
                button.danger data-confirm={ "Remove " (contact.name) ", and end their access?" } { "Remove" }
            }))
        }
    }
}

fn add_contact_panel() -> Markup {
    html! {
        section.panel aria-label="Add a contact" {
            h2 { "Add a contact" }
            (action_form("/contact/add", "", "fields", html! {
                (text_input("What you call them", "name", "", "bob"))
                label {
                    span { "Their card" }
                    textarea name="card" rows="3" required placeholder="braid-card.1.…" {}
                }
                div.actions { button.primary { "Add contact" } }
            }))
        }
    }
}

fn own_card_panel(own: &NodeCard) -> Markup {
    html! {
        section.panel aria-label="Your card" {
            h2 { "Your card" }
            p.quiet { "You are " (own.node.name) ", at " (one_line(&own.node.relay)) ". A card is no secret." }
            pre #card .card-text tabindex="0" { (own.card) }
            button type="button" data-copy="card" { "Copy" }
            details #relay {
                summary { "Change the relay" }
                (action_form("/node/relay", "", "fields", html! {
                    (text_input("Relay", "relay", &own.node.relay, "wss://relay.example.org"))
                    (original_value("relay", &own.node.relay))
                    div.actions { button { "Change relay" } }
                }))
            }
        }
    }
}
