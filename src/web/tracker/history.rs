//! A strand's changes, newest first, each with its diff, and with links to undo it or to go back to it.

use std::num::NonZeroUsize;

use braid_base::error::Result;
use braid_base::text::json_name;
use braid_core::history::{Change, Event};
use braid_core::{Strand, StrandId};
use braid_tracker::ops::history::{History, Undo};
use braid_tracker::ops::{Query, View};
use maud::{Markup, html};

use crate::web::fields::{Fields, url_with_id};
use crate::web::markup::{field_diffs, one_line, relative_time};
use crate::web::page::{Page, Tab};

/// In a list, a change whose values are larger than this has a link in place of its diff.
const MAX_LISTED_CHANGE_BYTES: usize = 100_000;

/// The fields that change only as a side effect, which a change's summary leaves out.
const SET_WITH_THE_STATUS: [&str; 2] = ["closed_at", "lease_until"];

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
/// page of earlier changes. Its `version` selects one change alone.
pub(in crate::web) fn page(view: &View<'_>, query: &Fields) -> Result<Page> {
    let strand = view.resolve(query.text("id"))?;
    let changes = match query.non_blank("version") {
        Some(version) => one_change(view, &strand.id, version)?,
        None => change_list(view, &strand.id, Location::HistoryPage, query.non_blank("before"))?,
    };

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

/// One change with the whole of its diff, however large that is.
fn one_change(view: &View<'_>, id: &StrandId, version: String) -> Result<Markup> {
    let request =
        History { id: id.to_string(), version: Some(version), limit: None, cursor: None, is_unabridged: true };
    Ok(html! {
        @for change in &request.answer(view)?.changes {
            details.change open {
                (change_summary(change))
                (field_diffs(&change.fields))
                div.actions { (undo_link(id, change)) }
            }
        }
        p { a href=(url_with_id("/history", id)) { "All changes" } }
    })
}

/// The URL of the page that has only this change.
pub(super) fn url_of_change(id: &str, version: &str) -> String {
    Fields::default().with("id", id).with("version", version).to_url("/history")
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
                @if serde_json::to_vec(&change.fields)?.len() > MAX_LISTED_CHANGE_BYTES {
                    p { a href=(url_of_change(id, &change.version)) { "Show this large change" } }
                } @else {
                    (field_diffs(&change.fields))
                }
                div.actions {
                    (undo_link(id, change))
                    @if can_restore {
                        a.button.ghost href=(preview_url(id, "to", change)) { "Go back to this version" }
                    }
                }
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
    let is_side_effect = |name: &String| SET_WITH_THE_STATUS.contains(&name.as_str());
    let what_happened = match change.event {
        Some(event) => json_name(event),
        None if change.fields.keys().eq(["comments"]) => "commented".to_owned(),
        None if change.fields.keys().all(is_side_effect) => "updated".to_owned(),
        None => {
            let worth_naming = change.fields.keys().filter(|name| !is_side_effect(name));
            let field_names: Vec<String> = worth_naming.map(|name| name.replace('_', " ")).collect();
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

fn undo_link(id: &StrandId, change: &Change) -> Markup {
    html! {
        @if Undo::is_possible(change) { a.button href=(preview_url(id, "undo", change)) { "Undo this change" } }
    }
}

/// The page that shows what undoing a change would do, or going back to it. `how` is `undo` or `to`.
fn preview_url(id: &StrandId, how: &str, change: &Change) -> String {
    Fields::default().with("id", id).with(how, &change.version).to_url("/revert")
}
