//! The Status panel of a strand's page: who holds it, what holds it up, and the forms that change its status.

use braid_base::error::Result;
use braid_core::rules::readiness::is_awake;
use braid_core::rules::relations::WorkStates;
use braid_core::{Instant, Lease, Status, Strand, StrandId};
use braid_tracker::ops::why::Why;
use braid_tracker::ops::{Query, View};
use maud::{Markup, html};

use super::badges::held_by;
use crate::web::fields::url_with_id;
use crate::web::markup::{
    Typing, action_form, agreement_field, hidden_input, markdown, one_line, original_value, relative_time, text_input,
    typed_form,
};

const MAX_LINKS: usize = 5;

/// Shows what `braid why` says of a strand, and offers each change of status that applies to it.
pub(super) fn status_panel(view: &View<'_>, strand: &Strand) -> Result<Markup> {
    let explanation = Why { id: strand.id.to_string() }.answer(view)?;
    let lease = view.store.lease(&strand.id)?;
    let closed_at = if strand.is_closed() { strand.closed_at.as_ref() } else { None };

    // If the strand is held or closed, the first of the explanation's reasons says so. The panel has its own line for
    // that, so the reason is skipped.
    let is_held = lease.as_ref().is_some_and(|lease| !lease.has_lapsed(view.now));
    let is_own = is_held && view.anothers_lease(&strand.id)?.is_none();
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
            (strand_links(view, &strand.id, "Start with", &explanation.root_blockers)?)
            (strand_links(view, &strand.id, "Closing it frees", &explanation.frees)?)

            div.actions #moves {
                @if explanation.claimable {
                    (action_form("/strand/claim", &strand.id, "inline", html! { button.primary { "Claim" } }))
                }
                @if is_own { (renew_form(&strand.id)) }
                (reopening_buttons(strand, view.now))
            }
            @if !strand.is_closed() {
                (close_form(view, strand)?)
                (defer_form(strand))
            }
        }
    })
}

/// Who holds the strand, and until when. A claim is provisional until the relay has granted it.
fn holder_line(view: &View<'_>, id: &StrandId, lease: &Lease) -> Result<Markup> {
    let is_provisional = view.has_sync_server() && !view.store.is_claim_granted(id)?;
    Ok(html! {
        p #holder {
            (held_by(lease.has_lapsed(view.now))) b { (one_line(&lease.holder)) }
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

/// `introduction`, and under it a link to each strand. It is left out if there are none.
fn strand_links(view: &View<'_>, strand_id: &StrandId, introduction: &str, ids: &[StrandId]) -> Result<Markup> {
    if ids.is_empty() {
        return Ok(html! {});
    }
    Ok(html! {
        div {
            h3 { (introduction) }
            ul.plain {
                @for id in ids.iter().take(MAX_LINKS) {
                    @if let Some(strand) = view.store.strand(id)? {
                        li { a href=(url_with_id("/strand", id)) { (one_line(&strand.title)) } }
                    }
                }
            }
            @if ids.len() > MAX_LINKS { a.quiet href=(url_with_id("/graph", strand_id)) { "The graph has more" } }
        }
    })
}

fn renew_form(id: &StrandId) -> Markup {
    let content = html! {
        (hidden_input("renew", ""))
        button { "Renew" }
    };
    action_form("/strand/claim", id, "inline", content)
}

/// The hidden fields of a form that changes the status. They let its action ask first if the status is no longer this.
fn shown_status(strand: &Strand) -> Markup {
    html! {
        (original_value("status", &strand.status))
        (agreement_field())
    }
}

/// The button that makes the strand open again, if it is in progress, deferred or closed.
fn reopening_buttons(strand: &Strand, now: Instant) -> Markup {
    let undefer_label = if is_awake(strand.awake_from(), now) { "Mark open" } else { "Wake now" };
    let button =
        |path, label| action_form(path, &strand.id, "inline", html! { (shown_status(strand)) button { (label) } });
    html! {
        @if strand.status == Status::IN_PROGRESS { (button("/strand/release", "Release")) }
        @if strand.status == Status::DEFERRED { (button("/strand/undefer", undefer_label)) }
        @if strand.is_closed() { (button("/strand/reopen", "Reopen")) }
    }
}

fn close_form(view: &View<'_>, strand: &Strand) -> Result<Markup> {
    let has_open_children = !view.store.first_open_children(&strand.id, 1)?.is_empty();
    Ok(html! {
        details #close {
            summary { "Close" }
            (typed_form("/strand/close", &strand.id, "fields", Typing::Draft, html! {
                (shown_status(strand))
                (text_input("Reason", "reason", "", "What was done, or why not"))
                @if has_open_children {
                    label.check { input type="checkbox" name="force"; "Even with open children" }
                }
                div.actions { button.primary { "Close strand" } }
            }))
        }
    })
}

fn defer_form(strand: &Strand) -> Markup {
    html! {
        details #defer {
            summary { "Defer" }
            (action_form("/strand/defer", &strand.id, "fields", html! {
                (shown_status(strand))
                (text_input("Until", "until", "", "7d, a date, or blank for no end"))
                div.actions { button.primary { "Defer strand" } }
            }))
        }
    }
}
