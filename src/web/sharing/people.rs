//! Making the node, and its contacts.

use braid_base::error::{Result, counted};
use braid_share::Node;
use maud::html;

use crate::web::parts::{button, empty, form, input, plain};
use crate::web::{Form, Page, WebServer};

pub fn welcome() -> Page {
    let body = html! {
        h1 { "Share MCP tools" }
        section.panel.narrow {
            p { "Others can call tools of your MCP servers, on your terms, and never hold a credential. First, make this machine a node." }
            (form("/node/init", "", "fields", html! {
                (input("Your name", "name", "", "alice"))
                (input("A relay that your contacts can reach", "relay", "", "wss://relay.example.org"))
                div.actions { button.primary { "Make the node" } }
            }))
        }
    };
    Page { title: "Sharing".to_owned(), tab: "/capabilities", body }
}

pub fn contacts(_: &WebServer, node: &Node, _: &Form) -> Result<Page> {
    let (contacts, card) = (node.contacts()?, node.card()?);
    let body = html! {
        h1 { "Contacts" }
        div.columns {
            section.panel #contacts {
                @if contacts.is_empty() { (empty("No contacts yet", html! { "Swap cards with someone. Each of you adds the other." })) }
                ul.rows {
                    @for contact in &contacts {
                        li #(contact.account) {
                            div { b { (contact.name) } br; small { code.id title=(contact.account) { (contact.account[..16]) } " · " (counted(contact.nodes.len(), "node")) } }
                            (button("/contact/remove", &contact.name, "danger", "Remove"))
                        }
                    }
                }
            }
            aside.stack {
                section.panel aria-label="Add a contact" {
                    h2 { "Add a contact" }
                    (form("/contact/add", "", "fields", html! {
                        (input("What you call them", "name", "", "bob"))
                        label { span { "Their card" } textarea name="card" rows="3" required placeholder="braid-card.1.…" {} }
                        div.actions { button.primary { "Add contact" } }
                    }))
                }
                section.panel aria-label="Your card" {
                    h2 { "Your card" }
                    p.quiet { "You are " (card.node.name) ", at " (plain(&card.node.relay)) ". A card is no secret." }
                    pre #card .card-text tabindex="0" { (card.card) }
                    button type="button" data-copy="card" { "Copy" }
                }
            }
        }
    };
    Ok(Page { title: "Contacts".to_owned(), tab: "/contacts", body })
}
