//! A strand's changes, newest first, each with its diff and a form that restores that version.

use std::num::NonZeroUsize;

use braid_base::error::Result;
use braid_base::text::{changed_lines, json_name};
use braid_core::history::{Change, Event, before_and_after_text};
use braid_core::{Strand, StrandId};
use braid_tracker::ops::history::{Field, History};
use braid_tracker::ops::{Query, View};
use maud::{Markup, html};

use crate::web::fields::{Fields, url_with_id};
use crate::web::markup::{action_form, diff, field_heading, hidden_input, one_line, relative_time};
use crate::web::page::{Page, Tab};

/// Where a list of changes is shown.
#[derive(Clone, Copy, PartialEq)]
enum Location {
    /// In a panel of the strand's page, which has a few changes with their diffs folded.
    StrandPage,
    /// On a page of its own, which has many changes with their diffs open.
    HistoryPage,
}

impl Location {
    fn max_changes(self) -> usize {
        match self {
            Self::StrandPage => 5,
            Self::HistoryPage => 30,
        }
    }
}

/// The page of a strand's history, at `/history?id=…`. The query's `before`, if it has one, is a cursor that selects a
/// page of earlier changes.
pub(in crate::web) fn page(view: &View<'_>, query: &Fields) -> Result<Page> {
    let strand = view.resolve(query.text("id"))?;
    let changes = change_list(view, &strand.id, Location::HistoryPage, query.non_blank("before"))?;

    let body = html! {
        p.meta {
            a href=(url_with_id("/strand", &strand.id)) { "← " (one_line(&strand.title)) }
        }
        h1 { "History" }
        section.panel { (changes) }
    };
    Ok(Page::new(format!("History of {}", strand.id), Tab::Board, body))
}

/// The last few changes, for the strand's own page.
pub(super) fn latest_changes(view: &View<'_>, strand: &Strand) -> Result<Markup> {
    change_list(view, &strand.id, Location::StrandPage, None)
}

/// One page of changes, newest first. If there are earlier changes, a link to them follows.
fn change_list(view: &View<'_>, id: &StrandId, location: Location, cursor: Option<String>) -> Result<Markup> {
    let is_first_page = cursor.is_none();
    let limit = NonZeroUsize::new(location.max_changes());
    let history = History { id: id.to_string(), version: None, limit, cursor, is_unabridged: true }.answer(view)?;

    Ok(html! {
        @for (position, change) in history.changes.iter().rev().enumerate() {
            @let is_current_version = is_first_page && position == 0;
            @let can_restore = !is_current_version && change.event != Some(Event::Deleted);
            @let starts_open = location == Location::HistoryPage && change.event != Some(Event::Created);
            details.change #{ "change-" (change.version) } open[starts_open] {
                (change_summary(change))
                (field_diffs(change))
                @if can_restore { (restore_form(id, change)) }
            }
        }
        @if let Some(cursor) = history.next_cursor {
            @let url = Fields::default().with("id", id).with("before", cursor).to_url("/history");
            p #earlier { a href=(url) { "Earlier changes" } }
        }
    })
}

/// Who did what, when, and through which agent: "ada changed title, notes 3 h ago (codex@laptop:shop-3f9a1c)".
fn change_summary(change: &Change) -> Markup {
    let what_happened = match change.event {
        Some(event) => json_name(event),
        None => {
            let field_names: Vec<String> = change.fields.keys().map(|name| name.replace('_', " ")).collect();
            format!("changed {}", field_names.join(", "))
        }
    };
    html! {
        summary {
            b { (one_line(&change.author)) } " " (what_happened) " " (relative_time(&change.time))
            @if let Some(agent) = &change.agent { " (" (one_line(agent.as_str())) ")" }
        }
    }
}

fn field_diffs(change: &Change) -> Markup {
    html! {
        @for (name, values) in &change.fields {
            @let [before, after] = before_and_after_text(values);
            h3 { (field_heading(name)) }
            (diff(&changed_lines(&before, &after)))
        }
    }
}

/// A button that restores the whole version, and one for each changed field that can be restored alone.
fn restore_form(id: &StrandId, change: &Change) -> Markup {
    let restorable_fields = change.fields.keys().filter(|name| Field::parse(name).is_ok());
    let content = html! {
        (hidden_input("to", &change.version))
        button { "Restore this version" }
        @for name in restorable_fields {
            button.ghost name="field" value=(name) { "Only its " (name.replace('_', " ")) }
        }
    };
    action_form("/strand/restore", id, "actions", content)
}
