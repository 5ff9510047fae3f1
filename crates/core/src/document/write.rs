//! The changes that can be made to a [`Document`]: first content, edits, claims and deletes.
//!
//! A strand's *first content* is the change that writes all its fields, when it is created or is brought back after a
//! delete. Each such life of a strand is a *generation*, and has a Loro map of its own, called its *record*.

use std::collections::BTreeMap;

use loro::{CommitOptions, ExportMode, LoroMap, LoroText};
use serde_json::{Value, json};

use super::error::DocumentError;
use super::peer::{self, FIRST_GENERATION};
use super::read::{Document, read_with_claim_applied};
use super::{layout, prose};
use crate::hash::derive_number;
use crate::{Agent, ClaimRecord, Claims, Lease, Strand, Time};

/// What the caller supplies for each change.
pub struct ChangeStamp<'a> {
    /// Who makes the change.
    pub author: &'a str,
    /// Which of their agents makes it, if any does.
    pub agent: Option<&'a Agent>,
    /// When they make it.
    pub time: &'a Time,
    /// A fresh random number, which becomes the change's peer id.
    ///
    /// A peer id that was kept in the store would be shared by every copy of that store, and Loro takes two different
    /// edits under one peer id for the same edit.
    pub random: u64,
}

/// Whether a new claim record counts as granted by the relay, and in which slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClaimSlot {
    /// It is made in a store that has never met a relay, so it has no rival, and no grant is on its way.
    Local,
    /// No relay has granted it, so any granted rival beats it.
    Provisional,
    /// It is granted, in the slot after the highest that the document has.
    GrantedNext,
    /// As `GrantedNext`, but in a later slot than this one in any case.
    GrantedAfter(i64),
}

/// A claim record that has been added to a document.
pub struct AddedClaim {
    /// Its key among the strand's claims.
    pub token: String,
    /// The slot that it has, or asks for.
    pub slot: i64,
    /// The update that adds it.
    pub update: Vec<u8>,
}

impl Document {
    /// The update that starts a generation and gives the strand its first content.
    ///
    /// It depends on nothing but its arguments, so replicas that import one file make the very same operations.
    pub fn first_content(strand: &Strand, generation: u64) -> Result<Vec<u8>, DocumentError> {
        Self::first_content_by(strand, generation, None)
    }

    /// As [`Document::first_content`], with a message that names the agent who made the strand. The operations are the
    /// same with or without it.
    pub fn first_content_by(strand: &Strand, generation: u64, agent: Option<&Agent>) -> Result<Vec<u8>, DocumentError> {
        let entries = layout::keys_and_values(strand);
        let mut texts = Vec::new();
        for (key, text) in strand.prose() {
            if !text.is_empty() {
                texts.push((key, layout::stored_prose(text)));
            }
        }

        let content = serde_json::to_vec(&(generation, &entries, &texts))?;
        let content_hash = derive_number("braid 1 first content peer", &content);

        let document = Self::default();
        let record = document.start_generation(generation)?;
        document.loro.set_peer_id(peer::from_bits(content_hash))?;
        for (key, value) in entries {
            record.insert(&key, value)?;
        }
        for (key, text) in texts {
            // This is a plain text container. A mergeable one would hold two copies once two differing imports met.
            let container = record.insert_container(key, LoroText::new())?;
            container.insert(0, &text)?;
        }
        if let Some(agent) = agent {
            let message = json!({ "agent": agent }).to_string();
            document.loro.commit_with(CommitOptions::new().commit_msg(&message));
        }
        document.save()
    }

    /// A new document that says only that its strand was deleted.
    pub fn already_deleted(stamp: &ChangeStamp<'_>) -> Result<Self, DocumentError> {
        let document = Self::default();
        document.start_generation(FIRST_GENERATION)?;
        document.delete_strand(stamp)?;
        Ok(document)
    }

    /// Adds the empty record of a generation, in a change that is the same on every replica. So replicas that create
    /// one strand independently write into the same record.
    fn start_generation(&self, generation: u64) -> Result<LoroMap, DocumentError> {
        self.loro.set_peer_id(generation)?;
        let record = self.root().insert_container(&generation.to_string(), LoroMap::new())?;
        self.loro.commit();
        Ok(record)
    }

    /// Brings a deleted strand back as `strand`, in the next generation.
    pub fn revive(&self, strand: &Strand) -> Result<Vec<u8>, DocumentError> {
        let update = Self::first_content(strand, self.generation() + 1)?;
        self.merge(&update)?;
        Ok(update)
    }

    /// Makes the strand equal to `new`, writing only what differs. A new status or assignee ends the claim in force.
    pub fn write_strand(&self, new: &Strand, stamp: &ChangeStamp<'_>) -> Result<Vec<u8>, DocumentError> {
        self.commit_change(stamp, |record| {
            let (old, claims) = read_with_claim_applied(record)?;
            let mut old_values = BTreeMap::from_iter(layout::keys_and_values(&old));

            if let Some(lease) = claims.current_lease()
                && new.differs_in_status_or_assignee(&old)
            {
                end_claim(record, &claims, lease, new, stamp)?;
                // `old` has the status and assignee that the claim gave it, which may not be the stored ones. So both
                // keys must be written even if they look unchanged. Null forces that, since no real value equals it.
                old_values.insert(layout::STATE.to_owned(), Value::Null);
                old_values.insert(layout::ASSIGNEE.to_owned(), Value::Null);
            }

            write_changed_entries(record, old_values, new)?;
            write_changed_prose(record, &old, new)
        })
    }

    /// Adds a claim record under `token`, to follow the one that is in force.
    ///
    /// When an agent renews its own claim, that replaces its earlier renewals, so that the record does not grow. A
    /// local renewal then has the token of the last of them. A provisional one replaces none, since one of them may yet
    /// be granted, and would then be in force with nothing to follow it.
    pub fn add_claim(
        &self,
        token: &str,
        lease: &Lease,
        slot: ClaimSlot,
        stamp: &ChangeStamp<'_>,
    ) -> Result<AddedClaim, DocumentError> {
        let (_strand, claims) = self.strand_and_claims()?.ok_or(DocumentError::Deleted)?;
        let mut claim = next_claim_record(&claims, stamp);
        claim.lease = Some(lease.clone());
        claim.granted = matches!(slot, ClaimSlot::GrantedNext | ClaimSlot::GrantedAfter(_));
        if let ClaimSlot::GrantedAfter(taken_slot) = slot {
            claim.slot = claim.slot.max(taken_slot + 1);
        }

        let is_own_renewal = claim.is_renewal() && lease.belongs_to(stamp.author, stamp.agent);
        let may_replace = is_own_renewal && slot != ClaimSlot::Provisional;
        let replaced = if may_replace { claims.renewals_replaced_by(&claim) } else { Vec::new() };
        if let Some((_, earliest)) = replaced.last() {
            claim.after.clone_from(&earliest.after);
        }
        // Loro remembers every key that a map has had. So one is reused, where no rival can have followed it.
        let token = match replaced.first() {
            Some((latest_token, _)) if slot == ClaimSlot::Local => latest_token,
            _ => token,
        };

        let update = self.commit_change(stamp, |record| {
            for (old_token, _) in replaced.iter().filter(|(old_token, _)| *old_token != token) {
                remove_claim_record(record, old_token)?;
            }
            record.insert(&layout::claim_key(token, &claim), json!(claim))?;
            record.insert(layout::UPDATED_AT, json!(stamp.time))?;
            Ok(())
        })?;
        Ok(AddedClaim { token: token.to_owned(), slot: claim.slot, update })
    }

    /// Deletes the strand. Edits go into the record and this removes the record itself, so it beats any edit that
    /// another replica makes at the same time.
    pub fn delete_strand(&self, stamp: &ChangeStamp<'_>) -> Result<Vec<u8>, DocumentError> {
        self.commit_change(stamp, |_record| {
            self.root().delete(&self.generation().to_string())?;
            Ok(())
        })
    }

    /// Runs `write` on the current record, commits all that it wrote as one change, and returns that as an update.
    fn commit_change(
        &self,
        stamp: &ChangeStamp<'_>,
        write: impl FnOnce(&LoroMap) -> Result<(), DocumentError>,
    ) -> Result<Vec<u8>, DocumentError> {
        let record = self.record(self.generation()).ok_or(DocumentError::Deleted)?;
        let version_before = self.loro.oplog_vv();

        self.loro.set_peer_id(peer::from_bits(stamp.random))?;
        write(&record)?;
        let mut message = json!({ "at": stamp.time, "by": stamp.author });
        if let Some(agent) = stamp.agent {
            message["agent"] = json!(agent);
        }
        self.loro.commit_with(CommitOptions::new().commit_msg(&message.to_string()));

        Ok(self.loro.export(ExportMode::updates(&version_before))?)
    }
}

/// A claim record that follows the one in force. It is provisional and has no lease, until the caller sets those.
fn next_claim_record(claims: &Claims, stamp: &ChangeStamp<'_>) -> ClaimRecord {
    let token_in_force = claims.in_force().map(|(token, _claim)| token.clone());
    ClaimRecord {
        slot: claims.next_slot(),
        after: token_in_force,
        granted: false,
        at: stamp.time.clone(),
        by: None,
        by_agent: None,
        lease: None,
    }
}

fn remove_claim_record(record: &LoroMap, token: &str) -> Result<(), DocumentError> {
    for key in layout::claim_keys(token) {
        if record.get(&key).is_some() {
            record.delete(&key)?;
        }
    }
    Ok(())
}

/// Ends `lease`, the claim in force, by adding a record that has no lease. `new` is the strand after the edit.
fn end_claim(
    record: &LoroMap,
    claims: &Claims,
    lease: &Lease,
    new: &Strand,
    stamp: &ChangeStamp<'_>,
) -> Result<(), DocumentError> {
    let mut ending = next_claim_record(claims, stamp);
    // This is how the holder learns who took the strand from them. Closing it takes nothing from anyone.
    if !lease.belongs_to(stamp.author, stamp.agent) && !new.is_closed() {
        ending.by = Some(stamp.author.to_owned());
        ending.by_agent = stamp.agent.cloned();
    }

    let token = format!("{:016x}", peer::from_bits(stamp.random));
    record.insert(&layout::claim_key(&token, &ending), json!(ending))?;
    Ok(())
}

/// Writes the entries of `new` that differ from `old_values`, and deletes the old ones that `new` lacks.
fn write_changed_entries(
    record: &LoroMap,
    mut old_values: BTreeMap<String, Value>,
    new: &Strand,
) -> Result<(), DocumentError> {
    for (key, value) in layout::keys_and_values(new) {
        let old_value = old_values.remove(&key);
        if old_value.as_ref() != Some(&value) {
            record.insert(&key, value)?;
        }
    }
    for leftover_key in old_values.keys() {
        record.delete(leftover_key)?;
    }
    Ok(())
}

fn write_changed_prose(record: &LoroMap, old: &Strand, new: &Strand) -> Result<(), DocumentError> {
    for ((key, old_text), (_, new_text)) in old.prose().zip(new.prose()) {
        if old_text != new_text {
            prose::write_prose(record, key, new_text)?;
        }
    }
    Ok(())
}
