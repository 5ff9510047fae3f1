//! The card that stands for one strand on the board.

use braid_base::error::{Result, counted};
use braid_core::{Status, Strand};
use braid_tracker::ops::{ClaimSummary, View};
use maud::{Markup, html};

use super::badges::priority_class;
use crate::web::fields::url_with_id;
use crate::web::markup::{one_line, relative_time};

const MAX_LABELS_SHOWN: usize = 3;

/// A link to a strand's page, with the little that a person needs in order to pick it out.
pub(super) fn card(view: &View<'_>, strand: &Strand) -> Result<Markup> {
    let url = url_with_id("/strand", &strand.id);
    Ok(html! {
        a.card.(priority_class(strand.priority)).done[strand.is_closed()] #{ "card-" (strand.id) } href=(url) {
            span.meta {
                span.priority { "P" (strand.priority) }
                code.id { (one_line(&strand.id)) }
                span.kind { (one_line(&strand.issue_type)) }
            }
            span.title { (one_line(&strand.title)) }
            span.tags {
                (state_tags(view, strand)?)
                @for label in strand.labels.iter().take(MAX_LABELS_SHOWN) {
                    span.tag { (one_line(label)) }
                }
                @if !strand.assignee.is_empty() {
                    span.who { (one_line(&strand.assignee)) }
                }
            }
        }
    })
}

/// Tags for what the strand's lane does not show: its blockers, the end of its deferral, and its claim.
fn state_tags(view: &View<'_>, strand: &Strand) -> Result<Markup> {
    let blocker_count = count_blockers(view, strand)?;
    let is_deferred = strand.status == Status::DEFERRED;
    let has_woken = is_deferred && strand.awake_from().is_some_and(|awake_from| awake_from <= view.now);
    let wakes_at = if is_deferred && !has_woken { strand.defer_until.as_ref() } else { None };
    let claim = if strand.status == Status::IN_PROGRESS { ClaimSummary::of(view, &strand.id)? } else { None };

    Ok(html! {
        @if blocker_count > 0 { span.tag.bad { (counted(blocker_count, "blocker")) } }
        @if has_woken && blocker_count == 0 { span.tag.good { "ready" } }
        @if let Some(time) = wakes_at { span.tag { "wakes " (relative_time(time)) } }
        @if let Some(claim) = claim { (claim_tags(&claim)) }
    })
}

/// How many open strands block this one. A closed strand counts as having none.
fn count_blockers(view: &View<'_>, strand: &Strand) -> Result<usize> {
    if strand.is_closed() || strand.dependencies.is_empty() {
        return Ok(0);
    }
    Ok(view.store.blockers(&strand.id)?.len())
}

/// Tags for the agent that holds a strand, and for the end of its lease.
fn claim_tags(claim: &ClaimSummary) -> Markup {
    html! {
        @if let Some(agent) = &claim.agent { span.tag title=(agent) { (one_line(agent.as_str())) } }
        @match &claim.until {
            Some(_) if claim.lapsed => span.tag.warn { "lease lapsed" },
            Some(until) => span.tag { "lease ends " (relative_time(until)) },
            None => {}
        }
    }
}
