//! Decides which strand a claim takes, and on what terms. The outcome is a [`Choice`]; nothing is written here.

use braid_base::advice::advice;
use braid_base::error::{Result, UserError, list_first_few};
use braid_core::rules::claimable::Obstacle;
use braid_core::{ClaimKind, Lease, Strand, StrandId, Time};
use braid_log::SyncHandle;

use super::request::Claim;
use super::rivals::Rivals;
use crate::ops::listing::{Listing, Ready, warn_of_mistyped_filters};
use crate::ops::why::describe_obstacle;
use crate::ops::{View, holder};

const DEFAULT_LEASE: &str = "24h";

/// A strand that the author may claim, as far as this replica knows.
pub(super) struct Choice {
    pub id: StrandId,
    pub lease: Lease,
    /// What to tell the author once the strand is theirs, such as whose it was.
    pub warnings: Vec<String>,
}

/// How to pick among the claimable strands, for a claim that names none.
pub(super) enum Pick<'a> {
    /// The one that `braid ready --claimable` would list first.
    First,
    /// The first, unless rivals are likely to get it.
    AwayFrom(&'a mut Rivals),
    /// This one if it is still claimable, and otherwise the first.
    Preferring(&'a StrandId),
}

/// Picks the strand to claim, and its lease. `None` if the claim names no strand, and none is claimable.
pub(super) fn choose(view: &View<'_>, claim: &Claim, pick: Pick<'_>) -> Result<Option<Choice>> {
    let lease_length = claim.lease.as_deref().unwrap_or(DEFAULT_LEASE);
    let until = Time::parse_lease_end(lease_length, view.now)?;
    let lease = Lease { holder: view.author()?, agent: Some(view.agent()?.clone()), until, how: ClaimKind::Claimed };

    let Some(id) = &claim.id else {
        return choose_claimable(view, claim, pick, lease);
    };
    let strand = view.resolve(id)?;
    if claim.renew {
        return choose_to_renew(view, strand, lease).map(Some);
    }
    choose_named(view, claim, strand, lease).map(Some)
}

/// Chooses a claimable strand that passes the claim's filters. If there is none, it warns of any filter that may be
/// mistyped.
fn choose_claimable(view: &View<'_>, claim: &Claim, pick: Pick<'_>, lease: Lease) -> Result<Option<Choice>> {
    let claimable = Ready { filters: claim.filters.clone(), claimable: true }.selection(view)?;
    let picked = match pick {
        Pick::AwayFrom(rivals) => rivals.pick(view.store, &claimable)?,
        Pick::Preferring(id) if let Some(strand) = strand_if_claimable(view, id, &lease)? => Some(strand),
        Pick::First | Pick::Preferring(_) => view.store.first_strands(&claimable, 1)?.pop(),
    };
    let Some(strand) = picked else {
        warn_of_mistyped_filters(view, &claimable);
        return Ok(None);
    };

    let warnings = Vec::from_iter(takeover_warning(view, &strand, lease.how)?);
    Ok(Some(Choice { id: strand.id, lease, warnings }))
}

fn strand_if_claimable(view: &View<'_>, id: &StrandId, lease: &Lease) -> Result<Option<Strand>> {
    let Some(strand) = view.store.strand(id)? else {
        return Ok(None);
    };
    let obstacles = view.store.claim_rule(&lease.holder, view.now).obstacles(&strand)?;
    Ok(obstacles.is_empty().then_some(strand))
}

/// Chooses a strand that the author already holds, with a new lease. A blocker does not prevent that, and only gives a
/// warning.
///
/// A claim of another of the author's agents stays that agent's. Only `--steal` takes it away.
fn choose_to_renew(view: &View<'_>, strand: Strand, mut lease: Lease) -> Result<Choice> {
    holder::check_author_holds(view, &strand, "claim it again without --renew if it is free")?;

    let id = strand.id;
    let mut warnings = Vec::new();
    if let Some(old_lease) = view.anothers_lease(&id)? {
        let holder = old_lease.holder_and_agent();
        warnings.push(format!("{id} is held by another agent, {holder}, and this renews its claim; it is not yours"));
        lease.agent = old_lease.agent;
    }

    let blockers = view.store.blockers(&id)?;
    if !blockers.is_empty() {
        warnings.push(format!("{id} is blocked by {}", list_first_few(blockers)));
    }
    Ok(Choice { id, lease: Lease { how: ClaimKind::Renewed, ..lease }, warnings })
}

/// Chooses the strand that the claim names, or refuses with every reason against it.
fn choose_named(view: &View<'_>, claim: &Claim, strand: Strand, mut lease: Lease) -> Result<Choice> {
    let mut obstacles = view.store.claim_rule(&lease.holder, view.now).obstacles(&strand)?;
    // `--steal` overrides only the obstacles that say that somebody has the strand. Others, such as blockers, remain.
    if claim.steal && obstacles.iter().any(Obstacle::is_ownership) {
        obstacles.retain(|obstacle| !obstacle.is_ownership());
        lease.how = ClaimKind::Stolen;
    }
    if !obstacles.is_empty() {
        return Err(not_claimable_error(&strand, &obstacles));
    }

    let warnings = Vec::from_iter(takeover_warning(view, &strand, lease.how)?);
    Ok(Choice { id: strand.id, lease, warnings })
}

fn not_claimable_error(strand: &Strand, obstacles: &[Obstacle]) -> UserError {
    let reasons: Vec<_> = obstacles.iter().map(|obstacle| describe_obstacle(obstacle, strand)).collect();
    let hint = if obstacles.iter().all(Obstacle::is_ownership) {
        "claim with no id to get other work; --renew extends your own claim, and --steal takes another's"
    } else {
        "claim with no id to get other work; `braid why` has the details"
    };
    let hint = advice(hint, "the Ready lane of the board has other work");
    UserError::new(format!("{} cannot be claimed: {}", strand.id, reasons.join("; "))).hint(hint)
}

/// The warning for a claim that takes the strand from someone, because their lease has lapsed or by `--steal`. That
/// person may have left the work half done, or may still be at it.
fn takeover_warning(view: &View<'_>, strand: &Strand, how: ClaimKind) -> Result<Option<String>> {
    let id = &strand.id;
    if let Some(old_lease) = view.store.lease(id)?
        && old_lease.has_lapsed(view.now)
        && let Some(until) = &old_lease.until
    {
        let mut warning = format!("{id} was held by {}, whose lease lapsed at {until}", old_lease.holder_and_agent());
        let is_relay_out_of_reach =
            view.has_sync_server() && !view.sync_handle.is_some_and(SyncHandle::is_relay_in_reach);
        if is_relay_out_of_reach {
            warning.push_str(" by this machine's clock; if that clock is fast, they may still be at work");
        }
        return Ok(Some(warning));
    }

    if how == ClaimKind::Stolen && !strand.assignee.is_empty() {
        return Ok(Some(format!("{id} was taken from {}", holder::name_of_holder(view, id, &strand.assignee)?)));
    }
    Ok(None)
}
