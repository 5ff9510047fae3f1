//! The results of sharing as text. Most of it was written by other people.

use braid_base::error::counted;
use braid_base::text::{json_for_approval, json_name, shortened};
use braid_share::ops::calls::{AuditEntry, Called, Direction, OfferView, RequestView};
use braid_share::ops::capabilities::{CapabilityView, Details, Missing, Verified};
use braid_share::ops::people::{ContactView, Granted, NodeCard, NodeView};
use braid_share::ops::publish::Shared;
use braid_share::ops::servers::{Checked, Tools};
use braid_share::ops::withdraw::Withdrawn;
use serde_json::Value;

use crate::cli::render::{Render, block, fields, line, lines, table};

/// The start of a description, for a table.
fn gist(description: &str) -> String {
    shortened(description.trim().lines().next().unwrap_or_default(), 70)
}

fn needs(missing: &[Missing]) -> impl Iterator<Item = (&'static str, String)> {
    missing.iter().map(|Missing { what, fix }| ("needs", format!("{what}: run `{fix}`")))
}

macro_rules! render {
    ($($type:ty => |$it:ident| $text:expr,)*) => {$(
        impl Render for $type {
            fn render(&self) -> String {
                let $it = self;
                $text
            }
        }
    )*};
}

render! {
    NodeCard => |it| it.card.clone(),
    Granted => |it| it.grant.clone(),
    NodeView => |it| line(&it.name),
    Vec<NodeView> => |all| table(all.iter().map(|it| [it.node.clone(), it.name.clone(), it.relay.clone()])),
    ContactView => |it| line(&it.name),
    Vec<ContactView> => |all| table(all.iter().map(|it| [it.name.clone(), it.account.clone(), counted(it.nodes.len(), "node")])),
    CapabilityView => |it| it.id.clone(),
    Verified => |it| line(format_args!("valid: {} ({}), signed by the node {}", it.id, it.name, it.signer)),
    Withdrawn => |it| lines(&it.withdrawn),
    Shared => |it| table(it.shared.iter().map(|one| [one.capability.clone(), json_name(one.outcome), one.tool.clone()])),
    Value => |it| json_for_approval(it),
    Vec<AuditEntry> => |all| {
        table(all.iter().map(|it| [it.at.to_string(), it.request.clone(), it.from.clone(), it.tool.clone(), json_name(it.status)]))
    },
    Vec<OfferView> => |all| {
        table(all.iter().map(|it| [it.capability.clone(), it.from.clone(), it.name.clone(), json_name(it.mode), gist(&it.description)]))
    },
}

impl Render for Vec<CapabilityView> {
    fn render(&self) -> String {
        table(self.iter().map(|it| {
            let terms =
                if it.published { format!("{}, {}, {}", it.access, it.mode, it.limit) } else { "unpublished".into() };
            let marks = [(!it.ready, " [not ready]"), (it.published && !it.has_schema, " [no schema]")];
            let marks: String = marks.iter().filter(|(holds, _)| *holds).map(|(_, mark)| *mark).collect();
            [it.id.clone(), it.name.clone(), it.tool.clone().unwrap_or("-".into()), terms + &marks]
        }))
    }
}

impl Render for Details {
    fn render(&self) -> String {
        let (it, server) = (&self.capability, &self.server);
        let own = [
            ("id", it.id.clone()),
            ("name", it.name.clone()),
            ("description", gist(&self.description)),
            ("url", server.url.clone().unwrap_or_default()),
            ("command", server.command_line()),
            ("secrets", Vec::from_iter(server.secrets.iter().map(|secret| secret.name.as_str())).join(", ")),
            ("signed_in", if server.signed_in { "true" } else { "" }.to_owned()),
            ("tool", it.tool.clone().unwrap_or_default()),
            ("pin", self.pin.clone().unwrap_or_default()),
            ("has_schema", it.has_schema.to_string()),
            ("published", it.published.to_string()),
            ("access", it.access.to_string()),
            ("mode", it.mode.to_string()),
            ("limit", it.limit.to_string()),
            ("offer_expires", self.expires_at.clone().map(String::from).unwrap_or_default()),
        ];
        fields(own.into_iter().chain(needs(&self.missing)))
    }
}

impl Render for Tools {
    fn render(&self) -> String {
        table(self.tools.iter().map(|it| {
            let shared = it.capability.as_ref().map_or("-".to_owned(), |id| format!("shared as {id}"));
            [it.name.clone(), shared + if it.changed { " [changed]" } else { "" }, gist(&it.description)]
        }))
    }
}

impl Render for Checked {
    fn render(&self) -> String {
        let state = [("ready", self.ready.to_string()), ("problem", self.problem.clone().unwrap_or_default())];
        let drift = self
            .drift
            .as_ref()
            .map(|diff| format!("\ndrift: the tool has changed; `braid mcp discover`, then `braid share tools` with --accept-changes, takes that in\n{}", block(diff)));
        fields(state.into_iter().chain(needs(&self.missing))) + &drift.unwrap_or_default()
    }
}

/// The text of a tool's result, with anything else as JSON.
fn result(result: &Value) -> String {
    let text = |item: &Value| item["text"].as_str().map_or_else(|| item.render(), block);
    match result["content"].as_array().filter(|items| !items.is_empty()) {
        Some(items) => items.iter().map(text).collect::<Vec<_>>().join("\n"),
        None => result.get("structuredContent").map(Value::render).unwrap_or_default(),
    }
}

impl Render for Called {
    fn render(&self) -> String {
        match (&self.result, self.status) {
            (Some(value), _) => result(value),
            (None, braid_share::Status::Pending) => self.request.clone(),
            (None, _) => String::new(),
        }
    }
}

impl Render for Vec<RequestView> {
    fn render(&self) -> String {
        table(self.iter().map(|it| {
            let who =
                if it.direction == Direction::Sent { format!("to {}", it.to) } else { format!("from {}", it.from) };
            let arguments = it.arguments.as_ref().map(|arguments| gist(&arguments.to_string()));
            [it.id.clone(), who, it.tool.clone(), it.status_with_stage(), arguments.unwrap_or_default()]
        }))
    }
}

impl Render for RequestView {
    fn render(&self) -> String {
        let head = fields([
            ("id", self.id.clone()),
            ("from", self.from.clone()),
            ("to", self.to.clone()),
            ("tool", self.tool.clone()),
            ("capability", self.capability.clone()),
            ("at", self.at.to_string()),
            ("status", self.status_with_stage()),
            ("reason", self.reason.clone().unwrap_or_default()),
        ]);
        let arguments = self.arguments.iter().map(|arguments| format!("--- arguments\n{}", arguments.render()));
        let result = self.result.iter().map(|value| format!("--- result\n{}", result(value)));
        [head].into_iter().chain(arguments).chain(result).collect::<Vec<_>>().join("\n\n")
    }
}
