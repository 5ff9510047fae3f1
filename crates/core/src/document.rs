//! One strand's Loro document: its whole history, in a form that merges.
//!
//! Each method that changes a [`Document`] returns the update that other replicas
//! need. `spec/document.md` gives the layout, and the reason for each rule.

use std::collections::{BTreeMap, BTreeSet};

use braid_base::error::{Result, UserError};
use loro::{
    CommitOptions, Container, ExportMode, LoroDoc, LoroMap, LoroText, LoroValue, PeerID, UpdateOptions,
    ValueOrContainer, VersionVector,
};
use serde_json::{Value, json};

use super::layout::{self, ASSIGNEE, CLAIM, GRANT, STATE};
use super::{ClaimRecord, Claims, Lease, Status, StatusFields, Strand, Time};

const ROOT: &str = "strand";
/// Peer ids below this are generations; hashed and random ones are never that small.
pub(super) const GENERATIONS: PeerID = 1 << 32;
/// A line diff is quadratic at worst. Past this, the whole text is replaced.
const DIFF_BUDGET_MS: f64 = 250.0;

/// Who makes a change and when, with a fresh random number for its peer id.
///
/// A stored peer id would be shared by every copy of a store, and Loro takes two
/// different edits under one peer id for the same edit.
pub struct ChangeStamp<'a> {
    pub author: &'a str,
    pub time: &'a Time,
    pub random: u64,
}

#[derive(Default)]
pub struct Document(pub(super) LoroDoc);

impl Drop for Document {
    /// A panic inside Loro poisons a lock that its last handle takes when dropped,
    /// and that second panic would abort the process. So one handle is leaked.
    fn drop(&mut self) {
        if std::thread::panicking() {
            std::mem::forget(self.0.clone());
        }
    }
}

impl Document {
    /// The update that gives a strand its first content. It depends on nothing but
    /// its arguments, so replicas that import one file make the very same operations.
    pub fn first_content(strand: &Strand, generation: u64) -> Result<Vec<u8>> {
        let values = layout::values(strand);
        let prose = strand.prose().filter(|(_, text)| !text.is_empty());
        let prose: Vec<_> = prose.map(|(key, text)| (key, layout::stored_prose(text))).collect();
        let operations = serde_json::to_vec(&(generation, &values, &prose))?;
        let [a, b, c, d, e, f, g, h, ..] = blake3::derive_key("braid 1 first content peer", &operations);

        let (Self(doc), record) = &Self::begin(generation)?;
        doc.set_peer_id(peer(u64::from_be_bytes([a, b, c, d, e, f, g, h])))?;
        for (key, value) in values {
            record.insert(&key, value)?;
        }
        // Mergeable text here would hold two copies once two differing imports met.
        for (key, text) in prose {
            record.insert_container(key, LoroText::new())?.insert(0, &text)?;
        }
        Ok(doc.export(ExportMode::all_updates())?)
    }

    /// A document that says only that its strand was deleted, and its update.
    pub fn tombstone(stamp: &ChangeStamp<'_>) -> Result<(Self, Vec<u8>)> {
        let (document, _) = Self::begin(1)?;
        document.delete(stamp)?;
        document.save().map(|update| (document, update))
    }

    /// The fixed change that starts a generation, with its empty record.
    fn begin(generation: u64) -> Result<(Self, LoroMap)> {
        let doc = LoroDoc::new();
        doc.set_peer_id(generation)?;
        let record = doc.get_map(ROOT).insert_container(&generation.to_string(), LoroMap::new())?;
        doc.commit();
        Ok((Self(doc), record))
    }

    /// Takes in an update from anywhere, in any order, any number of times. Returns whether it applied anything.
    pub fn merge(&self, update: &[u8]) -> Result<bool> {
        Ok(!self.0.import(update)?.success.is_empty())
    }

    /// One number for each change applied, since no two changes share a peer id.
    pub fn change_ids(&self) -> BTreeSet<u64> {
        self.0.oplog_vv().keys().copied().collect()
    }

    /// All that has been applied. It leaves out [`Document::pending`].
    pub fn save(&self) -> Result<Vec<u8>> {
        Ok(self.0.export(ExportMode::all_updates())?)
    }

    /// The merged updates that still wait for an earlier one.
    pub fn pending(&self) -> Result<Option<Vec<u8>>> {
        Ok(self.0.export_pending_updates()?)
    }

    /// How many times the strand has been born: an import can bring back a deleted one.
    pub fn generation(&self) -> u64 {
        generation_in(&self.0.oplog_vv())
    }

    pub fn is_live(&self) -> bool {
        self.record().is_some()
    }

    /// The strand as people see it, or `None` if it was deleted.
    pub fn strand(&self) -> Result<Option<Strand>> {
        Ok(self.strand_and_claims()?.map(|(strand, _)| strand))
    }

    pub fn strand_and_claims(&self) -> Result<Option<(Strand, Claims)>> {
        self.read_generation(self.generation())
    }

    pub(super) fn read_generation(&self, generation: u64) -> Result<Option<(Strand, Claims)>> {
        self.record_of(generation).map(|record| View::of(&record).map(|view| (view.strand, view.claims))).transpose()
    }

    /// The holder of a generation, unless the strand had been assigned to them before they claimed it.
    pub(super) fn self_assigned_holder(&self, generation: u64) -> Result<Option<String>> {
        let Some(record) = self.record_of(generation) else { return Ok(None) };
        // A claim writes neither the state nor the assignee, so these are from before it.
        let (unclaimed, claims) = layout::read(record.get_deep_value().into())?;
        let was_assigned = |holder: &String| unclaimed.assignee == *holder && unclaimed.status != Status::IN_PROGRESS;
        Ok(claims.lease_in_force().map(|hold| hold.holder.clone()).filter(|holder| !was_assigned(holder)))
    }

    /// Makes the strand equal to `new`, writing only what differs.
    pub fn edit(&self, new: &Strand, stamp: &ChangeStamp<'_>) -> Result<Vec<u8>> {
        self.change(stamp, |record| {
            let view = View::of(record)?;
            let mut stale: BTreeMap<_, _> = layout::values(&view.strand).into_iter().collect();
            let taken_over = new.status_fields() != view.strand.status_fields() || new.assignee != view.strand.assignee;
            if taken_over && view.claims.lease_in_force().is_some() {
                // What was on show came from the claim, so these two keys say something else.
                stale.extend([STATE, ASSIGNEE].map(|key| (key.to_owned(), Value::Null)));
                let is_imposed =
                    !new.is_closed() && view.claims.lease_in_force().is_some_and(|hold| hold.holder != stamp.author);
                let ending = ClaimRecord { by: is_imposed.then(|| stamp.author.to_owned()), ..view.next(stamp) };
                add_claim(record, &format!("{:016x}", peer(stamp.random)), ending)?;
            }
            for (key, value) in layout::values(new) {
                if stale.remove(&key).as_ref() != Some(&value) {
                    record.insert(&key, value)?;
                }
            }
            for key in stale.keys() {
                record.delete(key)?;
            }
            for ((key, text), _) in new.prose().zip(view.strand.prose()).filter(|(new, old)| new != old) {
                rewrite(record, key, &layout::stored_prose(text))?;
            }
            Ok(())
        })
    }

    /// Adds a claim record. If it is `granted`, it takes the next slot.
    pub fn claim(&self, token: &str, hold: &Lease, granted: bool, stamp: &ChangeStamp<'_>) -> Result<Vec<u8>> {
        let slot = self.strand_and_claims()?.filter(|_| granted).map(|(_, claims)| claims.next_slot());
        self.claim_in_slot(token, hold, slot, stamp)
    }

    /// Adds a claim record, as granted if it has a slot.
    pub fn claim_in_slot(
        &self,
        token: &str,
        hold: &Lease,
        slot: Option<i64>,
        stamp: &ChangeStamp<'_>,
    ) -> Result<Vec<u8>> {
        self.change(stamp, |record| {
            let next = View::of(record)?.next(stamp);
            add_claim(
                record,
                token,
                ClaimRecord {
                    slot: slot.unwrap_or(next.slot),
                    granted: slot.is_some(),
                    lease: Some(hold.clone()),
                    ..next
                },
            )?;
            Ok(record.insert("updated_at", layout::value_of(stamp.time))?)
        })
    }

    /// Edits go into the record, and this removes the record itself, so it beats them all.
    pub fn delete(&self, stamp: &ChangeStamp<'_>) -> Result<Vec<u8>> {
        self.change(stamp, |_| Ok(self.0.get_map(ROOT).delete(&self.generation().to_string())?))
    }

    fn record(&self) -> Option<LoroMap> {
        self.record_of(self.generation())
    }

    fn record_of(&self, generation: u64) -> Option<LoroMap> {
        match self.0.get_map(ROOT).get(&generation.to_string())? {
            ValueOrContainer::Container(Container::Map(record)) => Some(record),
            _ => None,
        }
    }

    fn change(&self, stamp: &ChangeStamp<'_>, apply: impl FnOnce(&LoroMap) -> Result<()>) -> Result<Vec<u8>> {
        let record = self.record().ok_or_else(|| UserError::new("the strand was deleted"))?;
        let before = self.0.oplog_vv();
        self.0.set_peer_id(peer(stamp.random))?;
        apply(&record)?;
        let message = json!({ "at": stamp.time, "by": stamp.author }).to_string();
        self.0.commit_with(CommitOptions::new().commit_msg(&message));
        Ok(self.0.export(ExportMode::updates(&before))?)
    }
}

/// A record as read, with the claim in force laid over it.
struct View {
    strand: Strand,
    claims: Claims,
}

impl View {
    fn of(record: &LoroMap) -> Result<Self> {
        let (mut strand, claims) = layout::read(record.get_deep_value().into())?;
        if let Some(hold) = claims.lease_in_force().filter(|_| !strand.is_closed()) {
            strand.assignee.clone_from(&hold.holder);
            strand.set_status_fields(StatusFields::with_status(Status::IN_PROGRESS));
        }
        Ok(Self { strand, claims })
    }

    /// A record that follows the one in force.
    fn next(&self, stamp: &ChangeStamp<'_>) -> ClaimRecord {
        let after = self.claims.in_force().map(|(token, _)| token.clone());
        ClaimRecord {
            slot: self.claims.next_slot(),
            after,
            granted: false,
            at: stamp.time.clone(),
            by: None,
            lease: None,
        }
    }
}

fn add_claim(record: &LoroMap, token: &str, claim: ClaimRecord) -> Result<()> {
    let key = format!("{}{token}", if claim.granted { GRANT } else { CLAIM });
    Ok(record.insert(&key, LoroValue::from(layout::value_of(claim)))?)
}

/// Two rewrites of one text, merged as two replicas' would be.
pub fn merge_prose(base: &str, one: &str, other: &str) -> Result<String> {
    let write = |doc: &LoroDoc, peer, text| {
        doc.set_peer_id(peer)?;
        rewrite(&doc.get_map(ROOT), "text", &layout::stored_prose(text))
    };
    let merged = LoroDoc::new();
    write(&merged, 1, base)?;
    let fork = merged.fork();
    write(&merged, 2, one)?;
    write(&fork, 3, other)?;
    merged.import(&fork.export(ExportMode::all_updates())?)?;
    let text = Value::from(merged.get_map(ROOT).get_deep_value())["text"].as_str().unwrap_or_default().to_owned();
    Ok(text.strip_suffix('\n').unwrap_or(&text).to_owned())
}

/// Changes prose by whole lines: two rewrites of one sentence, merged letter by
/// letter, give broken words.
fn rewrite(record: &LoroMap, key: &str, new: &str) -> Result<()> {
    let text = match record.get(key) {
        Some(ValueOrContainer::Container(Container::Text(text))) => text,
        // Two replicas may fill the field at once, and must land in one container.
        _ => record.ensure_mergeable_text(key)?,
    };
    let options = UpdateOptions { timeout_ms: Some(DIFF_BUDGET_MS), ..UpdateOptions::default() };
    if text.update_by_line(new, options).is_err() {
        text.splice(0, text.len_unicode(), new)?;
    }
    Ok(())
}

pub(super) fn generation_in(version: &VersionVector) -> u64 {
    version.keys().copied().filter(|&peer| peer < GENERATIONS).max().unwrap_or(0)
}

/// Keeps clear of the generations, and of the largest id, which Loro reserves.
fn peer(bits: u64) -> PeerID {
    (bits >> 2) | (1 << 62)
}
