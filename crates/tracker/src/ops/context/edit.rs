//! The [`Edit`] through which an operation changes a skein.

use braid_base::error::Result;
use braid_core::{
    Agent, ChangeStamp, ClaimSlot, Claims, DocId, Edge, EdgeType, Instant, Lease, Strand, StrandId, Time,
};
use braid_log::shared_time;
use braid_system::clock;

use super::caller::Caller;
use super::view::View;
use crate::ops::holder;
use crate::ops::review::{StrandChange, review_changes};
use crate::store::Writer;
use crate::sync::{log_keys_of, rotation};

/// One write transaction. It stamps each change with its author, agent and time, and refuses text that holds the doc id.
pub struct Edit<'a, 'store> {
    /// Who the changes are credited to.
    pub author: &'a str,
    /// This machine's time, which the changes are stamped with.
    pub now: Time,
    agent: &'a Agent,
    store: &'a mut Writer<'store>,
    caller: &'a Caller<'a>,
    /// The value of [`View::now`] for the whole transaction.
    shared_time: Instant,
    /// What has been created and changed so far, to be reviewed at the end.
    changes: Vec<StrandChange>,
}

impl<'a, 'store> Edit<'a, 'store> {
    /// Starts an edit, and reads the clock for it. The caller already holds the store's lock, so writes get their times
    /// in the order in which they commit.
    pub(crate) fn new(store: &'a mut Writer<'store>, caller: &'a Caller<'a>, author: &'a str) -> Result<Self> {
        let now = Time::at(clock::now())?;
        let agent = &caller.config.agent()?.value;
        Ok(Self {
            author,
            now,
            agent,
            store,
            caller,
            shared_time: shared_time(caller.sync_handle),
            changes: Vec::new(),
        })
    }

    /// The skein as it is with the changes made so far.
    pub fn view(&self) -> View<'_> {
        View::new(self.store, self.caller, self.shared_time)
    }

    /// Adds warnings to the operation's result.
    pub fn warn(&mut self, warnings: impl IntoIterator<Item = String>) {
        self.caller.add_warnings(warnings);
    }

    /// Makes an edge to `target` for the caller to add to a strand, and warns if its type is unknown.
    pub fn new_edge(&mut self, target: StrandId, edge_type: EdgeType) -> Edge {
        let edge_type = edge_type.resolve_synonym();
        self.warn(edge_type.warning_if_unknown());

        Edge {
            depends_on_id: target,
            r#type: edge_type,
            created_at: self.now.clone(),
            created_by: self.author.to_owned(),
        }
    }

    /// Checks a new strand against the limits, and saves it.
    pub fn create(&mut self, strand: &Strand) -> Result<()> {
        let checked_json = strand.to_checked_json(None)?;
        self.changes.push(StrandChange::new(None, strand));
        self.put(strand, &checked_json)
    }

    /// Lets `change` alter a copy of a strand, then saves and returns the copy. If it is the same, nothing is written.
    ///
    /// `change` is also given the time of the edit.
    pub fn change(&mut self, before: Strand, change: impl FnOnce(&mut Strand, &Time) -> Result<()>) -> Result<Strand> {
        let mut after = before.clone();
        change(&mut after, &self.now)?;
        after.follow_memory_rules(&before, self.author)?;
        if after == before {
            return Ok(after);
        }

        if after.status != before.status || after.assignee != before.assignee {
            holder::warn_if_ending_others_claim(&self.view(), &before)?;
        }

        after.updated_at = self.now.clone();
        let checked_json = after.to_checked_json(Some(&before))?;
        self.changes.push(StrandChange::new(Some(&before), &after));
        self.put(&after, &checked_json)?;
        Ok(after)
    }

    /// Saves a strand exactly as it is, with no new `updated_at` and no review. `checked_json` is its record.
    pub fn put(&mut self, strand: &Strand, checked_json: &str) -> Result<()> {
        self.refuse_secrets(checked_json)?;
        self.store.put(strand, checked_json, &new_stamp(self.author, self.agent, &self.now))?;
        Ok(())
    }

    /// As [`Edit::put`], for an id that the store has never seen. `first_update` is the update that creates the
    /// strand's document, which the caller has built beforehand.
    pub fn insert_new(&mut self, strand: &Strand, checked_json: &str, first_update: &[u8]) -> Result<()> {
        self.refuse_secrets(checked_json)?;
        self.store.insert(strand, checked_json, first_update)
    }

    /// Deletes a strand for good.
    pub fn delete(&mut self, id: &StrandId) -> Result<()> {
        self.store.delete(id, &new_stamp(self.author, self.agent, &self.now))?;
        Ok(())
    }

    /// Records that an imported file marks this id as deleted.
    pub fn record_tombstone(&mut self, id: &str) -> Result<()> {
        self.refuse_secrets(id)?;
        self.store.record_tombstone(id)
    }

    /// Adds to a strand a claim that no relay has granted. Returns the token that identifies it, which is `token`
    /// unless it is a renewal that has taken over an earlier one's.
    pub fn add_local_claim(&mut self, id: &str, token: &str, lease: &Lease) -> Result<String> {
        let stamp = new_stamp(self.author, self.agent, &self.now);
        let has_met_relay = self.store.max_part_bytes()?.is_some();
        let slot = if has_met_relay { ClaimSlot::Provisional } else { ClaimSlot::Local };
        self.store.add_claim_record(id, token, lease, slot, &stamp)
    }

    /// Records that the claim in force, which has this token, was made here, so that its holder is warned if it is ever lost.
    ///
    /// The warnings so far are dropped, because they may be about the loss of the claim that this one replaces.
    pub fn record_own_claim(&mut self, id: &str, token: &str, claims: &Claims) -> Result<()> {
        self.caller.clear_warnings();
        match claims.current_lease() {
            Some(lease) => self.store.remember_own_claim(id, token, lease, claims),
            None => Ok(()),
        }
    }

    /// Whether [`Edit::create`] or [`Edit::change`] has changed any strand.
    pub fn has_changed_strands(&self) -> bool {
        !self.changes.is_empty()
    }

    /// Makes the transaction save nothing, even if the operation succeeds. A dry run uses this.
    pub fn discard_changes(&mut self) {
        self.store.discard();
    }

    /// Ends the edit, with warnings about any effects of its changes that the author may not expect.
    pub(crate) fn finish(self) -> Result<()> {
        review_changes(&self.view(), &self.changes)
    }

    /// Refuses text that holds this skein's doc id, or one that it had before a rotation.
    ///
    /// An earlier doc id is a secret too, because its log may point to the present one.
    fn refuse_secrets(&self, text: &str) -> Result<()> {
        self.caller.config.doc_id.value.check_absent_from(text)?;

        for found in DocId::find_all_in(text) {
            let is_earlier_doc_id = rotation::descends_from(self.store, &log_keys_of(&found))?;
            if is_earlier_doc_id {
                // This fails, with the same error as for the present doc id.
                found.check_absent_from(text)?;
            }
        }
        Ok(())
    }
}

fn new_stamp<'a>(author: &'a str, agent: &'a Agent, time: &'a Time) -> ChangeStamp<'a> {
    ChangeStamp { author, agent: Some(agent), time, random: rand::random() }
}
