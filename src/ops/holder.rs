//! What becomes of a strand's holder when something other than `claim` or `release` changes the strand.

use super::View;
use crate::error::Result;
use crate::skein::{Status, Strand};

/// Whether the assignee is to go when the strand gets this status. A claim's assignee must not
/// outlast the claim, or nobody else could take the strand. Closed work keeps who did it.
pub(super) fn loses_assignee(view: &View<'_>, strand: &Strand, status: &Status) -> Result<bool> {
    let may_be_claimed = strand.status == Status::IN_PROGRESS || strand.is_closed();
    if !may_be_claimed || strand.assignee.is_empty() || *status == strand.status || *status == Status::CLOSED {
        return Ok(false);
    }
    view.document(&strand.id)?.is_assigned_by_claim()
}

/// Warns an author who takes a strand out of someone else's hands.
pub(super) fn warn_if_taken(view: &View<'_>, strand: &Strand) -> Result<()> {
    if let Some(holder) = other_holder(view, strand)? {
        view.warn([format!("{} was in progress, held by {holder}, and this ends that claim", strand.id)]);
    }
    Ok(())
}

/// Warns an author who sets `in_progress` by hand, and so believes the strand to be theirs.
pub(super) fn warn_if_not_taken(view: &View<'_>, strand: &Strand) -> Result<()> {
    if let Some(holder) = other_holder(view, strand)? {
        let id = &strand.id;
        view.warn([format!(
            "{id} is held by {holder}, and setting its status does not make it yours; `braid claim` takes free work"
        )]);
    }
    Ok(())
}

/// Warns of a strand that an edit has left in progress with no claim, which no lease will ever free.
pub(super) fn warn_if_unleased(view: &View<'_>, strand: &Strand) -> Result<()> {
    let id = &strand.id;
    if strand.status == Status::IN_PROGRESS && view.store.hold(id)?.is_none() {
        view.warn([format!(
            "{id} is in_progress with no lease, so nobody can claim it; `braid release {id} --force` frees it"
        )]);
    }
    Ok(())
}

fn other_holder<'a>(view: &View<'_>, strand: &'a Strand) -> Result<Option<&'a str>> {
    let is_held = strand.status == Status::IN_PROGRESS && !strand.assignee.is_empty();
    Ok((is_held && strand.assignee != view.author()?).then_some(strand.assignee.as_str()))
}
