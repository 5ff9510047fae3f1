//! A [`Bid`] is a claim in the form in which it goes to the relay: an entry for the log, which is not saved here.

use braid_base::error::Result;
use braid_core::{AddedClaim, ChangeStamp, ClaimSlot, Document, StrandId, Time};
use braid_log::EncryptedEntry;

use super::choice::{Choice, Pick, choose};
use super::request::Claim;
use super::rivals::Rivals;
use crate::ops::View;
use crate::sync::{SyncCursor, encrypt_claim, log_keys_of};

/// A claim that is ready to be sent.
pub(super) struct Bid {
    pub choice: Choice,
    /// The random key that identifies this claim in the strand's document.
    pub token: String,
    /// The slot that it asks for, among the claims on its strand.
    pub slot: i64,
    /// The log entry. Its id follows from the strand and the slot, so a rival's entry has the same one.
    pub entry: EncryptedEntry,
    /// The revision of the store that the bid was made from. Every change up to it must be in the log before the bid is
    /// sent.
    pub revision: i64,
    /// How far the store had read the log then.
    pub cursor: SyncCursor,
}

/// A slot of a strand for which the log already has another entry.
pub(super) struct TakenSlot {
    pub id: StrandId,
    pub slot: i64,
}

impl Bid {
    /// Chooses a strand, and builds the log entry that claims it, without changing the store. `None` if there is no
    /// strand to claim.
    ///
    /// `last_loss` is the slot that the previous bid lost, if it lost one.
    pub fn prepare(
        view: &View<'_>,
        claim: &Claim,
        rivals: &mut Rivals,
        last_loss: Option<&TakenSlot>,
    ) -> Result<Option<Self>> {
        let Some(choice) = choose(view, claim, Pick::AwayFrom(rivals))? else {
            return Ok(None);
        };

        let time = Time::at(view.now)?;
        let stamp = ChangeStamp {
            author: &choice.lease.holder,
            agent: Some(view.agent()?),
            time: &time,
            random: rand::random(),
        };
        let wanted_slot = slot_to_ask_for(&choice.id, last_loss);
        let add_claim = |document: &Document| document.add_claim(&random_token(), &choice.lease, wanted_slot, &stamp);
        let (AddedClaim { token, slot, update }, generation) = view.store.make_bid(&choice.id, add_claim)?;

        let keys = log_keys_of(view.doc_id);
        let entry = encrypt_claim(&keys, view.doc_id, &choice.id, generation, slot, &update)?;
        Ok(Some(Self {
            choice,
            token,
            slot,
            entry,
            revision: view.store.revision()?,
            cursor: view.store.sync_cursor()?,
        }))
    }
}

/// The key of a new claim record: 16 hex digits.
pub(super) fn random_token() -> String {
    format!("{:016x}", rand::random::<u64>())
}

/// Which slot a bid for this strand asks for.
///
/// After a lost bid, the document usually has the winning claim, and so gives the next slot. But a winning entry that
/// cannot be read never reaches the document. `last_loss` keeps the next bid from asking for that same slot again.
fn slot_to_ask_for(id: &StrandId, last_loss: Option<&TakenSlot>) -> ClaimSlot {
    match last_loss {
        Some(taken) if taken.id == *id => ClaimSlot::GrantedAfter(taken.slot),
        _ => ClaimSlot::GrantedNext,
    }
}
