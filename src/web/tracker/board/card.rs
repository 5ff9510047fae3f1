//! The card that stands for one strand on the board.

use braid_base::error::{Result, counted};
use braid_core::rules::readiness::is_awake;
use braid_core::search::WordQuery;
use braid_core::{Status, Strand, Time};
use braid_tracker::ops::{ClaimSummary, View};
use maud::{Markup, html};

use crate::web::fields::url_with_id;
use crate::web::markup::{one_line, relative_time};
use crate::web::tracker::badges::{State, held_by, priority_class};

const MAX_LABELS_SHOWN: usize = 3;
/// For this long after its last blocker was closed, a strand is marked as freed.
const JUST_FREED_HOURS: i64 = 24;

/// A link to a strand's page, with the little that a person needs in order to pick it out.
pub(super) fn card(view: &View<'_>, strand: &Strand) -> Result<Markup> {
    card_with(view, strand, html! {})
}

/// A card among a search's results. No lane gives its state, so it does, with the line in which the words were found.
pub(super) fn found_card(view: &View<'_>, strand: &Strand, words: Option<&WordQuery>) -> Result<Markup> {
    let snippet = words.map(|words| words.snippet(strand)).filter(|snippet| *snippet != strand.title);
    let details = html! {
        @if let Some(snippet) = snippet { small { (one_line(&snippet)) } }
        span { (State::of(view, &strand.id)?.badge()) }
    };
    card_with(view, strand, details)
}

fn card_with(view: &View<'_>, strand: &Strand, details: Markup) -> Result<Markup> {
    let url = url_with_id("/strand", &strand.id);
    let claim = if strand.status == Status::IN_PROGRESS { ClaimSummary::of(view, &strand.id)? } else { None };
    Ok(html! {
        a.card.(priority_class(strand.priority)).done[strand.is_closed()] #{ "card-" (strand.id) } href=(url) {
            span.meta {
                span.priority { "P" (strand.priority) }
                code.id { (one_line(&strand.id)) }
                span.kind { (one_line(&strand.issue_type)) }
            }
            span.title { (one_line(&strand.title)) }
            (details)
            span.tags {
                @if !strand.is_closed() { (state_tags(view, strand)?) }
                @for label in strand.labels.iter().take(MAX_LABELS_SHOWN) {
                    span.tag { (one_line(label)) }
                }
                @if claim.is_none() && !strand.assignee.is_empty() {
                    span.who { (one_line(&strand.assignee)) }
                }
            }
            @if let Some(claim) = &claim { (holder_lines(claim)) }
        }
    })
}

/// Tags for what an unclosed strand's lane does not show: what holds it up, or lately did, and when it wakes.
fn state_tags(view: &View<'_>, strand: &Strand) -> Result<Markup> {
    let has_edges = !strand.dependencies.is_empty();
    let blocker_count = if has_edges { view.store.blockers(&strand.id)?.len() } else { 0 };
    let is_awake = is_awake(strand.awake_from(), view.now);
    let is_ready = is_awake && blocker_count == 0 && strand.status != Status::IN_PROGRESS;
    let is_held_back = is_ready && has_edges && view.ancestor_holding_back(&strand.id)?.is_some();

    let may_be_freed = is_ready && has_edges && !is_held_back;
    let freed_at = if may_be_freed { view.store.last_blocker_closed_at(&strand.id)? } else { None };
    let freed_lately_at = freed_at.filter(|instant| (view.now - *instant).as_hours() < JUST_FREED_HOURS);
    let wake_time = strand.defer_until.as_ref().filter(|_| strand.status == Status::DEFERRED);

    Ok(html! {
        @if blocker_count > 0 { span.tag.bad { (counted(blocker_count, "blocker")) } }
        @if is_held_back { span.tag.bad { "parent waits" } }
        @if let Some(instant) = freed_lately_at { span.tag.good { "freed " (relative_time(&Time::at(instant)?)) } }
        @match wake_time {
            Some(time) if is_awake => span.tag.good { "woke " (relative_time(time)) },
            Some(time) => span.tag { "wakes " (relative_time(time)) },
            None => {}
        }
    })
}

/// Who holds a strand, through which agent, and until when.
fn holder_lines(claim: &ClaimSummary) -> Markup {
    html! {
        span.holder {
            span { (held_by(claim.lapsed)) b { (one_line(&claim.holder)) } }
            @if let Some(agent) = &claim.agent { span title=(agent) { (one_line(agent.as_str())) } }
            @match &claim.until {
                Some(until) if claim.lapsed => span.lapsed { "lease lapsed " (relative_time(until)) },
                Some(until) => span { "lease ends " (relative_time(until)) },
                None => span { "lease has no end" },
            }
        }
    }
}
