//! The Status panel of a strand's page: who holds it, what holds it up, and the forms that change its status.

use braid_base::error::Result;
use braid_core::rules::relations::WorkStates;
use braid_core::{Lease, Status, Strand, StrandId};
use braid_tracker::ops::why::Why;
use braid_tracker::ops::{Query, View};
use maud::{Markup, html};

use crate::web::fields::url_with_id;
use crate::web::markup::{ButtonStyle, action_button, action_form, markdown, one_line, relative_time, text_input};

/// Shows what `braid why` says of a strand, and offers each change of status that applies to it.
pub(super) fn status_panel(view: &View<'_>, strand: &Strand) -> Result<Markup> {
    let explanation = Why { id: strand.id.to_string() }.answer(view)?;
    let lease = view.store.lease(&strand.id)?;
    let closed_at = if strand.is_closed() { strand.closed_at.as_ref() } else { None };

    // If the strand is held or closed, the first of the explanation's reasons says so. The panel has its own line for
    // that, so the reason is skipped.
    let is_held = lease.as_ref().is_some_and(|lease| !lease.has_lapsed(view.now));
    let reasons_to_skip = if is_held || strand.is_closed() { 1 } else { 0 };

    Ok(html! {
        section.panel #status-panel aria-label="Status" {
            h2 { "Status" }
            @if let Some(lease) = &lease { (holder_line(view, &strand.id, lease)?) }
            @if explanation.claimable {
                p { span.state.good { "Ready to be claimed" } }
            }
            @if let Some(time) = closed_at {
                p { "Closed " (relative_time(time)) "." }
            }
            @if !strand.close_reason.is_empty() { (markdown(&strand.close_reason)) }

            @for reason in explanation.reasons.iter().skip(reasons_to_skip) {
                p.reason { (one_line(reason)) "." }
            }
            (strand_links("Start with", &explanation.root_blockers))
            (strand_links("Closing it frees", &explanation.frees))

            (status_buttons(strand))
            @if !strand.is_closed() {
                (close_form(view, &strand.id)?)
                (defer_form(&strand.id))
            }
        }
    })
}

/// Who holds the strand, and until when. A claim is provisional until the relay has granted it.
fn holder_line(view: &View<'_>, id: &StrandId, lease: &Lease) -> Result<Markup> {
    let is_provisional = view.has_sync_server() && !view.store.is_claim_granted(id)?;
    Ok(html! {
        p #holder {
            "Held by " b { (one_line(&lease.holder)) }
            @if let Some(agent) = &lease.agent { " (" (one_line(agent.as_str())) ")" }
            @if is_provisional { ", provisionally" }
            ". "
            @match &lease.until {
                Some(until) if lease.has_lapsed(view.now) => { "The lease lapsed " (relative_time(until)) "." }
                Some(until) => { "The lease ends " (relative_time(until)) "." }
                None => "The lease has no end.",
            }
        }
    })
}

/// A line with `introduction` and then a link to each strand. It is left out if there are none.
fn strand_links(introduction: &str, ids: &[StrandId]) -> Markup {
    html! {
        @if !ids.is_empty() {
            p {
                (introduction)
                @for id in ids {
                    " "
                    a href=(url_with_id("/strand", id)) { code { (one_line(id)) } }
                }
            }
        }
    }
}

/// The button that makes the strand open again, if it is in progress, deferred or closed.
fn status_buttons(strand: &Strand) -> Markup {
    let button = |path, label| action_button(path, &strand.id, ButtonStyle::Plain, label);
    html! {
        div.actions #moves {
            @if strand.status == Status::IN_PROGRESS { (button("/strand/release", "Release")) }
            @if strand.status == Status::DEFERRED { (button("/strand/undefer", "Wake now")) }
            @if strand.is_closed() { (button("/strand/reopen", "Reopen")) }
        }
    }
}

fn close_form(view: &View<'_>, id: &StrandId) -> Result<Markup> {
    let has_open_children = !view.store.first_open_children(id, 1)?.is_empty();
    Ok(html! {
        details #close {
            summary { "Close" }
            (action_form("/strand/close", id, "fields", html! {
                (text_input("Reason", "reason", "", "What was done, or why not"))
                @if has_open_children {
                    label.check { input type="checkbox" name="force"; "Even with open children" }
                }
                div.actions { button.primary { "Close strand" } }
            }))
        }
    })
}

fn defer_form(id: &StrandId) -> Markup {
    html! {
        details #defer {
            summary { "Defer" }
            (action_form("/strand/defer", id, "fields", html! {
                (text_input("Until", "until", "", "7d, a date, or blank for no end"))
                div.actions { button.primary { "Defer strand" } }
            }))
        }
    }
}
