//! The Activity page, which has what `braid log` prints: the changes of the whole skein, newest first.

use std::num::NonZeroUsize;

use braid_base::error::Result;
use braid_tracker::ops::listing::Filters;
use braid_tracker::ops::log::{Log, LoggedChange};
use braid_tracker::ops::{Query, View};
use maud::{Markup, html};

use super::history::url_of_change;
use super::survey::Survey;
use crate::web::fields::{Fields, url_with_id};
use crate::web::hash::short_hash;
use crate::web::markup::{Choice, empty_state, one_line, relative_time, select, text_input};
use crate::web::page::{Page, Tab};

const CHANGES_PER_PAGE: usize = 50;

/// `/activity`. The query may have the filters `by`, `since` and `epic`, and a cursor `before` for earlier changes.
pub(in crate::web) fn page(view: &View<'_>, survey: &Survey, query: &Fields) -> Result<Page> {
    let request = Log {
        since: query.non_blank("since"),
        by: query.non_blank("by"),
        limit: NonZeroUsize::new(CHANGES_PER_PAGE),
        filters: Filters { parent: query.non_blank("epic"), ..Filters::default() },
        cursor: query.non_blank("before"),
        is_unabridged: true,
    };
    let has_filter = request.since.is_some() || request.by.is_some() || !request.filters.is_empty();
    let log = request.answer(view)?;

    let body = html! {
        h1 { "Activity" }
        (filter_form(survey, query))
        @if !log.changes.is_empty() {
            ul.rows.panel #activity {
                @for change in &log.changes { (change_row(change)) }
            }
        } @else if has_filter {
            (empty_state("Nothing matches", html! { a href="/activity" { "Show all activity" } }))
        } @else {
            (empty_state("Nothing has happened yet", html! { "Each change by you or by an agent is listed here." }))
        }
        div.pager {
            @if query.has("before") { a.button href=(query.with("before", "").to_url("/activity")) { "Latest" } }
            @if let Some(cursor) = &log.next_cursor {
                a.button href=(query.with("before", cursor).to_url("/activity")) { "Earlier" }
            }
        }
    };
    Ok(Page::new("Activity", Tab::Activity, body))
}

fn filter_form(survey: &Survey, query: &Fields) -> Markup {
    let spans = [Choice::new("", "Any time"), Choice::new("24h", "Last day"), Choice::new("7d", "Last week")];
    html! {
        form #filters .filters role="search" action="/activity" autocomplete="off" data-live {
            (text_input("By", "by", query.text("by"), "Author or agent"))
            (select("Since", "since", query.text("since"), &spans))
            (select("Epic", "epic", query.text("epic"), &Choice::blank_then("Any epic", &survey.epics)))
            noscript { button { "Filter" } }
        }
    }
}

fn change_row(change: &LoggedChange) -> Markup {
    let LoggedChange { time, author, agent, id, strand_title, summary, version } = change;
    html! {
        li #{ "logged-" (short_hash((time.to_string(), id, version, summary))) } {
            div {
                @match strand_title {
                    Some(title) => a href=(url_with_id("/strand", id)) { (one_line(title)) },
                    None => span.quiet { "A deleted strand" },
                }
                " " code.id { (one_line(id)) }
                p { b { (one_line(author)) } " " (one_line(summary)) }
                @if let Some(agent) = agent { small { (one_line(agent)) } }
            }
            span.meta {
                (relative_time(time))
                @if let (Some(version), Some(_)) = (version, strand_title) {
                    a href=(url_of_change(id, version)) { "Diff" }
                }
            }
        }
    }
}
