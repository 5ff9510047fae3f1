//! Carries out a claim, so that among any number of contenders at most one is told that the strand is theirs.
//!
//! With no relay, a claim is one transaction like any other, and the store's lock decides between contenders.
//!
//! With a relay, the claim is first sent as a [`Bid`], and is not saved here. Rival bids have the same entry id, and
//! the log accepts each id only once. Every replica, including the winner's, learns of the claim by reading that entry
//! from the log. A loser chooses a strand again. If the relay gives no answer, the claim is saved here as
//! *provisional*, and loses to any claim that the relay grants.
//!
//! Each claim has a *token*: the random key of its record in the strand's document. The claim *in force* is the one,
//! among those records, that now holds the strand.

use braid_base::advice::advice;
use braid_base::error::{Result, UserError};
use braid_core::StrandId;
use braid_log::{SyncHandle, WaitFailure};

use super::bid::{Bid, TakenSlot, random_token};
use super::choice::{Choice, Pick, choose};
use super::head_start::HeadStart;
use super::request::{Claim, Claimed};
use super::rivals::Rivals;
use crate::ops::online::{ClaimSubmission, StoreAccess};
use crate::ops::{Edit, Saved, Session, SyncStatus};
use crate::sync::SyncCursor;

/// Each lost bid means that someone else got a strand, so this many in a row means that something is wrong.
const MAX_BIDS: usize = 1000;

impl Claim {
    /// Claims a strand. This is the whole operation, for every door.
    pub fn run(self, session: &mut Session) -> Result<Saved<Claimed>> {
        self.check_arguments()?;
        let mut rivals = Rivals::new(&session.config.store_folder);
        let head_start = HeadStart::take(&self, session, &mut rivals);
        session.catch_up(StoreAccess::Write)?;
        let _shown_as_waiting = session.wait_indicator().begin();

        let has_relay = session.sync_handle().is_some_and(SyncHandle::has_server);
        if has_relay { self.run_through_relay(session, rivals, head_start) } else { self.run_without_relay(session) }
    }

    fn run_without_relay(&self, session: &mut Session) -> Result<Saved<Claimed>> {
        let pending = session.edit(|edit| match choose(&edit.view(), self, Pick::First)? {
            Some(choice) => save_ungranted_claim(edit, &choice, &random_token()),
            None => Ok(Claimed::default()),
        })?;
        let saved = pending.skip_confirmation();
        Ok(Saved { result: saved.result, sync: SyncStatus::Offline, warnings: saved.warnings })
    }

    /// Bids until a bid wins, nothing is left to bid for, or the relay gives no answer.
    fn run_through_relay(
        &self,
        session: &mut Session,
        mut rivals: Rivals,
        mut head_start: HeadStart,
    ) -> Result<Saved<Claimed>> {
        let mut last_loss = None;

        for _ in 0..MAX_BIDS {
            // A long-running process reloads its settings, so they may have stopped naming a relay since the last bid.
            let Some(online) = session.online().filter(|online| online.sync_handle().has_server()) else {
                return self.run_without_relay(session);
            };

            let (submission, bid) = if let Some((bid, job)) = head_start.bid.take() {
                (online.await_early_answer(&job), bid)
            } else {
                if let Some(catch_up) = head_start.catch_up.take() {
                    online.wait_for_job(&catch_up);
                }
                let prepared =
                    session.read_with_warnings(|view| Bid::prepare(view, self, &mut rivals, last_loss.as_ref()))?;
                let Some(bid) = prepared.result else {
                    return nothing_to_claim(session, prepared.warnings);
                };
                (online.submit_claim(&bid.entry, bid.revision, session)?, bid)
            };

            match submission {
                ClaimSubmission::Decided => {
                    if let Some(granted) = accept_grant(session, &bid)? {
                        return Ok(granted);
                    }
                    record_loss(session, &mut rivals, &bid)?;
                    last_loss = Some(TakenSlot { id: bid.choice.id, slot: bid.slot });
                }
                ClaimSubmission::Outdated => {}
                ClaimSubmission::LostToUnknown(cause) => return Err(unknown_winner_error(&bid.choice.id, &cause)),
                ClaimSubmission::Undecided(failure) => return self.save_unanswered(session, bid, &failure),
            }
        }
        Err(UserError::new("every claim that was tried lost to another").hint("try again"))
    }

    /// Finishes a claim whose bid got no answer from the relay. If the bid has since arrived from the log and is in
    /// force, the claim is confirmed. Otherwise it is saved as provisional.
    fn save_unanswered(&self, session: &mut Session, bid: Bid, failure: &WaitFailure) -> Result<Saved<Claimed>> {
        let sync_if_not_granted = if failure.was_connected { SyncStatus::Unconfirmed } else { SyncStatus::Offline };
        let pending = session.edit(|edit| {
            if let Some(granted) = acknowledge_if_in_force(edit, &bid.choice, &bid.token)? {
                return Ok((granted, SyncStatus::Confirmed));
            }
            let provisional = self.save_provisional_claim(edit, bid.choice, &bid.token, &failure.cause)?;
            Ok((provisional, sync_if_not_granted))
        })?;

        let saved = pending.skip_confirmation();
        let (result, sync) = saved.result;
        Ok(Saved { result, sync, warnings: saved.warnings })
    }

    /// Saves a provisional claim, with a warning. It chooses the strand again, since the store may have changed during
    /// the wait for the relay.
    ///
    /// The unanswered bid may still reach the log. If the same strand is chosen, this claim has the bid's token and
    /// lease, so the two count as one claim. If another is chosen, or none, the bid may still give the author the first
    /// strand, which `braid prime` then lists among their claims.
    fn save_provisional_claim(
        &self,
        edit: &mut Edit<'_, '_>,
        bid_choice: Choice,
        token: &str,
        cause: &UserError,
    ) -> Result<Claimed> {
        let Some(mut choice) = choose(&edit.view(), self, Pick::Preferring(&bid_choice.id))? else {
            return Ok(Claimed::default());
        };
        if choice.id == bid_choice.id {
            choice.lease = bid_choice.lease;
        }

        let claimed = save_ungranted_claim(edit, &choice, token)?;
        edit.warn([format!(
            "the claim is provisional ({}): it loses to one that is confirmed meanwhile, until you renew it online",
            cause.message
        )]);
        Ok(Claimed { provisional: true, ..claimed })
    }
}

/// Notes that a bid has lost, for this claim's next bid and for the process's next claim.
fn record_loss(session: &Session, rivals: &mut Rivals, bid: &Bid) -> Result<()> {
    let cursor: SyncCursor = session.read(|view| view.store.sync_cursor())?;
    let new_entries = usize::try_from(cursor.position.seq - bid.cursor.position.seq).unwrap_or(0);
    rivals.record_loss(new_entries);

    if let Some(online) = session.online() {
        online.record_lost_bid();
    }
    Ok(())
}

/// The result of a claim that found nothing to take. Every result of a write needs a sync status, so this runs an empty
/// transaction and waits for its confirmation.
fn nothing_to_claim(session: &mut Session, mut warnings: Vec<String>) -> Result<Saved<Claimed>> {
    let empty_write = session.edit(|_| Ok(Claimed::default()))?;
    let saved = empty_write.confirm()?;
    warnings.extend(saved.warnings);
    Ok(Saved { result: saved.result, sync: saved.sync, warnings })
}

/// If the bid won its slot, records it as the author's own claim, and returns the result to give them. The claim has
/// already been read back from the log, so it is confirmed with no further wait.
///
/// `None` if a rival won, or the strand has since been closed, deleted or taken over. The caller then chooses again.
fn accept_grant(session: &mut Session, bid: &Bid) -> Result<Option<Saved<Claimed>>> {
    let pending = session.edit(|edit| acknowledge_if_in_force(edit, &bid.choice, &bid.token))?;
    let saved = pending.skip_confirmation();
    let Some(claimed) = saved.result else {
        return Ok(None);
    };
    Ok(Some(Saved { result: claimed, sync: SyncStatus::Confirmed, warnings: saved.warnings }))
}

/// Writes a claim record that no relay has granted.
fn save_ungranted_claim(edit: &mut Edit<'_, '_>, choice: &Choice, token: &str) -> Result<Claimed> {
    let token = edit.add_local_claim(&choice.id, token, &choice.lease)?;
    let claimed = acknowledge_if_in_force(edit, choice, &token)?;
    claimed.ok_or_else(|| UserError::new(format!("{} was not claimed: another claim on it is in force", choice.id)))
}

/// Checks whether the claim with this `token` now holds the strand. If so, records it as the author's own, so that they
/// are warned if they lose it, and returns the result to give them.
///
/// `None` if the claim is not in force, or the strand is closed or deleted.
fn acknowledge_if_in_force(edit: &mut Edit<'_, '_>, choice: &Choice, token: &str) -> Result<Option<Claimed>> {
    let Some((strand, claims)) = edit.view().store.strand_and_claims(&choice.id)? else {
        return Ok(None);
    };
    let is_in_force = claims.in_force().is_some_and(|(token_in_force, _)| token_in_force == token);
    if !is_in_force || strand.is_closed() {
        return Ok(None);
    }

    edit.record_own_claim(&choice.id, token, &claims)?;
    edit.warn(choice.warnings.clone());
    let lease_until = claims.current_lease().and_then(|lease| lease.until.clone());
    Ok(Some(Claimed { strand: Some(strand), lease_until, provisional: false }))
}

/// The error for a bid that lost, when `cause` then kept this replica from reading who won.
fn unknown_winner_error(id: &StrandId, cause: &UserError) -> UserError {
    let message = format!("{id} was not claimed: another claim reached the relay first, and then {}", cause.message);
    UserError::new(message).hint(advice(
        "do not start on it; run `braid sync`, then claim again",
        "do not start on it; press Claim again once the corner says In sync",
    ))
}
