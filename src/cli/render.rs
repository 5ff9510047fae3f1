//! Results as text for people. Users' text goes through [`line`] or [`block`].

use std::fmt::Display;

use braid_base::text::escape_controls;
use braid_core::Strand;
use braid_tracker::ops::claim::Released;
use braid_tracker::ops::deps::{Cycles, DepAdded, Neighbour, Neighbours, format_cycle};
use braid_tracker::ops::edit::Commented;
use braid_tracker::ops::lifecycle::{Closed, Deferred, Deleted, Reopened, Undeferred};
use braid_tracker::ops::tree::Tree;
use unicode_width::UnicodeWidthStr;

pub trait Render {
    /// The text, with no final newline.
    fn render(&self) -> String;
}

/// Text that must stay on one line.
pub fn line(text: impl Display) -> String {
    escape_controls(&text.to_string(), "").into_owned()
}

pub fn lines(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Prose, which keeps its lines and tabs.
pub fn block(text: &str) -> String {
    escape_controls(text.replace("\r\n", "\n").trim_end(), "\n\t").into_owned()
}

/// `key: value` lines, less those with no value.
pub fn fields(fields: impl IntoIterator<Item = (&'static str, String)>) -> String {
    lines(fields.into_iter().filter(|(_, value)| !value.is_empty()).map(|(key, value)| format!("{key}: {value}")))
}

/// Rows with their columns aligned.
pub fn table<const N: usize>(rows: impl Iterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = rows.map(|row| row.map(line)).collect();
    let widths: [_; N] = std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let padded = |(cell, width): (&String, usize)| format!("{cell}{:1$}", "", width - cell.width() + 2);
    lines(rows.iter().map(|row| row.iter().zip(widths).map(padded).collect::<String>().trim_end().to_owned()))
}

impl Render for Strand {
    fn render(&self) -> String {
        let time = |time: &Option<_>| time.clone().map(String::from).unwrap_or_default();
        let edges = self.dependencies.values().map(|edge| format!("{} ({})", edge.depends_on_id, edge.r#type));
        let head = [
            ("id", self.id.to_string()),
            ("title", self.title.clone()),
            ("status", self.status.to_string()),
            ("wakes", time(&self.defer_until)),
            ("priority", self.priority.to_string()),
            ("type", self.issue_type.to_string()),
            ("assignee", self.assignee.clone()),
            ("labels", Vec::from_iter(self.labels.iter().cloned()).join(", ")),
            ("depends_on", Vec::from_iter(edges).join(", ")),
            ("external_ref", self.external_ref.clone()),
            ("created", format!("{} by {}", self.created_at, self.created_by)),
            ("updated", self.updated_at.to_string()),
            ("closed", time(&self.closed_at)),
            ("close_reason", self.close_reason.clone()),
        ];
        let mut parts = vec![fields(head)];
        for (name, text) in self.prose().filter(|(_, text)| !text.is_empty()) {
            parts.push(format!("--- {name}\n{}", block(text)));
        }
        for comment in self.comments_oldest_first() {
            let heading =
                line(format_args!("--- comment {} by {} at {}", comment.id, comment.author, comment.created_at));
            parts.push(format!("{heading}\n{}", block(&comment.text)));
        }
        parts.join("\n\n")
    }
}

macro_rules! render_as_ids {
    ($($result:ty: $field:ident),*) => {$(
        impl Render for $result {
            fn render(&self) -> String {
                lines(self.$field.iter().map(|strand| &strand.id))
            }
        }
    )*};
}
render_as_ids!(Closed: closed, Reopened: reopened, Deferred: deferred, Undeferred: undeferred, Released: released);

impl Render for Deleted {
    fn render(&self) -> String {
        lines(&self.deleted)
    }
}

impl Render for Commented {
    fn render(&self) -> String {
        line(&self.comment.id)
    }
}

impl Render for DepAdded {
    fn render(&self) -> String {
        line(format_args!("{}: {}", self.issue.id, self.key))
    }
}

impl Render for Neighbours {
    fn render(&self) -> String {
        let edge = |way, to: &Neighbour| format!("{way}  {} ({}) [{}]", to.id, to.dep_type, to.status);
        let outgoing = self.outgoing.iter().map(|to| edge("outgoing", to));
        lines(outgoing.chain(self.incoming.iter().map(|to| edge("incoming", to))))
    }
}

impl Render for Cycles {
    fn render(&self) -> String {
        if self.cycles.is_empty() { "no cycles".to_owned() } else { lines(self.cycles.iter().map(format_cycle)) }
    }
}

impl Render for Tree {
    fn render(&self) -> String {
        let (mut rows, mut stack) = (Vec::new(), vec![(0, self)]);
        while let Some((depth, node)) = stack.pop() {
            let mark = match (node.cycle, node.truncated) {
                (true, _) => " (cycle)",
                (_, true) => " (truncated)",
                _ => "",
            };
            rows.push(format!("{}{}  {}  [{}]{mark}", "  ".repeat(depth), node.id, node.title, node.status));
            stack.extend(node.children.iter().rev().map(|child| (depth + 1, child)));
        }
        lines(rows)
    }
}
