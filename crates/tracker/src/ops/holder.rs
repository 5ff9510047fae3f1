//! What an operation must check, clear or warn of when it changes a strand that somebody may hold.

use braid_base::advice::advice;
use braid_base::error::{Result, UserError};
use braid_core::{Status, Strand};

use super::View;

/// Whether the strand is assigned to another author, or held by another of this author's agents.
pub(super) fn is_anothers(view: &View<'_>, id: &str, assignee: &str) -> Result<bool> {
    match view.store.lease(id)? {
        Some(lease) => Ok(!view.is_own_lease(&lease)?),
        None => Ok(!assignee.is_empty() && assignee != view.author()?),
    }
}

/// Who has the strand, in words for a message: its assignee, with their agent if a claim names one.
pub(super) fn name_of_holder(view: &View<'_>, id: &str, assignee: &str) -> Result<String> {
    Ok(match view.store.lease(id)? {
        Some(lease) => lease.holder_and_agent(),
        None => assignee.to_owned(),
    })
}

/// Refuses, with this hint, unless the author has the strand in progress. Any of the author's agents may hold it.
pub(super) fn check_author_holds(view: &View<'_>, strand: &Strand, hint: &str) -> Result<()> {
    let id = &strand.id;
    let refusal = |message: String| Err(UserError::new(message).hint(hint));

    if strand.status != Status::IN_PROGRESS {
        return refusal(format!("{id} is not claimed: it is {}", strand.status));
    }
    if !strand.assignee.is_empty() && strand.assignee != view.author()? {
        return refusal(format!("{id} is held by {}", name_of_holder(view, id, &strand.assignee)?));
    }
    // The assignee is not proof enough: the same author may have taken the claim on another replica.
    if let Some(taker) = view.claim_lost_to(id)?
        && !has_standing_claim_from_here(view, strand)?
    {
        return refusal(format!("{id} is held by {taker}: your claim was lost"));
    }
    Ok(())
}

/// Whether the assignee's latest claim on the strand from this replica, by any of their agents, has not been lost.
fn has_standing_claim_from_here(view: &View<'_>, strand: &Strand) -> Result<bool> {
    let claims = view.store.own_claims_on(&strand.id, view.now)?;
    let latest = claims.iter().find(|claim| claim.author == strand.assignee);
    Ok(latest.is_some_and(|claim| claim.lost_to.is_none()))
}

/// Whether the strand's assignee should be cleared when its status changes to `new_status`.
///
/// An assignee that was set only by a claim is cleared when the claim ends, or else nobody else could take the strand.
/// Closing is the exception: a closed strand keeps the name of who did the work, and loses it on being reopened.
pub(super) fn should_clear_assignee(view: &View<'_>, strand: &Strand, new_status: &Status) -> Result<bool> {
    let may_have_been_claimed = strand.status == Status::IN_PROGRESS || strand.is_closed();
    if !may_have_been_claimed || strand.assignee.is_empty() {
        return Ok(false);
    }
    if *new_status == strand.status || *new_status == Status::CLOSED {
        return Ok(false);
    }

    let document = view.document(&strand.id)?;
    Ok(document.has_assignee_only_by_claim()?)
}

/// Warns the caller if another author or agent was working on the strand.
///
/// Call it only for an edit that ends a claim: a deletion, or a change of status or assignee. `before` is the strand as
/// it was before that edit.
pub(super) fn warn_if_ending_others_claim(view: &View<'_>, before: &Strand) -> Result<()> {
    let Strand { id, assignee, .. } = before;
    if before.status == Status::IN_PROGRESS && is_anothers(view, id, assignee)? {
        let holder = name_of_holder(view, id, assignee)?;
        view.warn([format!("{id} was in progress, held by {holder}, and this ends that claim")]);
    }
    Ok(())
}

/// Warns an author who sets `in_progress` by hand, and so may believe the strand to be theirs when it is not.
pub(super) fn warn_if_not_free(view: &View<'_>, strand: &Strand) -> Result<()> {
    let Strand { id, assignee, .. } = strand;
    let is_in_progress = strand.status == Status::IN_PROGRESS;
    let is_anothers = is_anothers(view, id, assignee)?;

    let state = if is_anothers && is_in_progress {
        format!("is held by {}", name_of_holder(view, id, assignee)?)
    } else if is_anothers {
        format!("is assigned to {assignee}")
    } else if is_in_progress && assignee.is_empty() {
        "was in progress already".to_owned()
    } else {
        return Ok(());
    };
    let claim = advice("`braid claim`", "Claim");
    view.warn([format!("{id} {state}, and setting its status does not make it yours; {claim} takes free work")]);
    Ok(())
}

/// Warns of a strand that an edit has left in progress with no claim. It has no lease that could lapse and free it.
pub(super) fn warn_if_in_progress_without_lease(view: &View<'_>, strand: &Strand) -> Result<()> {
    let id = &strand.id;
    if strand.status == Status::IN_PROGRESS && view.store.lease(id)?.is_none() {
        let release = advice(format!("`braid release {id} --force`"), "Release");
        view.warn([format!("{id} is in_progress with no lease, so nobody can claim it; {release} frees it")]);
    }
    Ok(())
}
