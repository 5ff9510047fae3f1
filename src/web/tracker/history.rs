//! A strand's changes, newest first, each with its diff and a way back to it.

use std::num::NonZeroUsize;

use braid_base::error::Result;
use braid_base::text::{changed_lines, json_name};
use braid_core::Strand;
use braid_core::history::{Event, before_and_after_text};
use braid_tracker::ops::history::{Field, History};
use braid_tracker::ops::{Query, View};
use maud::{Markup, html};

use crate::web::form::link;
use crate::web::parts::{diff, form, hidden, plain, titled, when};
use crate::web::{Form, Page};

const PAGE: usize = 30;

pub fn page(view: &View<'_>, query: &Form) -> Result<Page> {
    let strand = view.resolve(query.get("id"))?;
    let body = html! {
        p.meta { a href=(link("/strand", &strand.id)) { "← " (plain(&strand.title)) } }
        h1 { "History" }
        section.panel { (changes(view, &strand, PAGE, query.filled("before"))?) }
    };
    Ok(Page { title: format!("History of {}", strand.id), tab: "/", body })
}

pub fn changes(view: &View<'_>, strand: &Strand, most: usize, cursor: Option<String>) -> Result<Markup> {
    let (id, is_latest) = (&strand.id, cursor.is_none());
    let history =
        History { id: id.to_string(), version: None, limit: NonZeroUsize::new(most), cursor, is_unabridged: true }
            .answer(view)?;
    Ok(html! {
        @for (age, change) in history.changes.iter().rev().enumerate() {
            @let names = Vec::from_iter(change.fields.keys().map(|name| name.replace('_', " "))).join(", ");
            details.change #{ "change-" (change.version) } open[most == PAGE && change.event != Some(Event::Created)] {
                summary {
                    b { (plain(&change.author)) } " "
                    @match change.event { Some(event) => (json_name(event)), None => { "changed " (names) } }
                    " " (when(&change.time))
                }
                @for (name, pair) in &change.fields {
                    @let [before, after] = before_and_after_text(pair);
                    h3 { (titled(name)) }
                    (diff(changed_lines(&before, &after)))
                }
                @if (age > 0 || !is_latest) && change.event != Some(Event::Deleted) {
                    (form("/strand/restore", id, "actions", html! {
                        (hidden("to", &change.version))
                        button { "Restore this version" }
                        @for name in change.fields.keys().filter(|name| Field::parse(name).is_ok()) {
                            button.ghost name="field" value=(name) { "Only its " (name.replace('_', " ")) }
                        }
                    }))
                }
            }
        }
        @if let Some(cursor) = history.next_cursor {
            p #earlier { a href=(Form::default().with("id", id).with("before", cursor).link("/history")) { "Earlier changes" } }
        }
    })
}
