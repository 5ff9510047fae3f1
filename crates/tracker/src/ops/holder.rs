//! What becomes of a strand's holder when something other than `claim` or `release` changes the strand.

use braid_base::error::Result;
use braid_core::{Status, Strand};

use super::View;

/// Whether the assignee is to go when the strand gets this status. A claim's assignee must not
/// outlast the claim, or nobody else could take the strand. Closed work keeps who did it.
pub(super) fn should_clear_assignee(view: &View<'_>, strand: &Strand, status: &Status) -> Result<bool> {
    let may_be_claimed = strand.status == Status::IN_PROGRESS || strand.is_closed();
    if !may_be_claimed || strand.assignee.is_empty() || *status == strand.status || *status == Status::CLOSED {
        return Ok(false);
    }
    view.document(&strand.id)?.is_assigned_by_claim()
}

/// Warns an author who takes a strand out of someone else's hands.
pub(super) fn warn_if_ending_others_claim(view: &View<'_>, strand: &Strand) -> Result<()> {
    let Strand { id, assignee: holder, .. } = strand;
    if strand.status == Status::IN_PROGRESS && !holder.is_empty() && *holder != view.author()? {
        view.warn([format!("{id} was in progress, held by {holder}, and this ends that claim")]);
    }
    Ok(())
}

/// Warns an author who sets `in_progress` by hand, and so believes the strand to be theirs.
pub(super) fn warn_if_not_free(view: &View<'_>, strand: &Strand) -> Result<()> {
    let is_anothers = !strand.assignee.is_empty() && strand.assignee != view.author()?;
    let state = match (strand.status == Status::IN_PROGRESS, is_anothers) {
        (true, true) => format!("is held by {}", strand.assignee),
        (false, true) => format!("is assigned to {}", strand.assignee),
        (true, false) if strand.assignee.is_empty() => "was in progress already".to_owned(),
        _ => return Ok(()),
    };
    let id = &strand.id;
    view.warn([format!("{id} {state}, and setting its status does not make it yours; `braid claim` takes free work")]);
    Ok(())
}

/// Warns of a strand that an edit has left in progress with no claim, which no lease will ever free.
pub(super) fn warn_if_in_progress_without_lease(view: &View<'_>, strand: &Strand) -> Result<()> {
    let id = &strand.id;
    if strand.status == Status::IN_PROGRESS && view.store.lease(id)?.is_none() {
        view.warn([format!(
            "{id} is in_progress with no lease, so nobody can claim it; `braid release {id} --force` frees it"
        )]);
    }
    Ok(())
}
