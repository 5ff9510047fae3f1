//! What an operation works with: a [`View`] to read, or an [`Edit`] to write.

use std::cell::RefCell;
use std::collections::HashSet;

use braid_base::error::{Result, UserError};
use braid_core::{ChangeStamp, Claims, DocId, Document, Edge, EdgeType, Instant, Lease, Strand, StrandId, Time};
use braid_log::{SyncHandle, shared_time};

use super::review::{StrandChange, review_changes};
use super::{SessionMode, holder};
use crate::config::Config;
use crate::store::{Claimability, Reader, Writer};
use crate::sync::rotation;

/// More warnings than this would bury the result.
const MOST_WARNINGS: usize = 30;

/// Who an operation is for, and what it has had to tell them.
pub(super) struct Caller<'a> {
    config: &'a Config,
    watch: Option<&'a SyncHandle>,
    warnings: RefCell<Vec<String>>,
}

impl<'a> Caller<'a> {
    pub fn new(config: &'a Config, watch: Option<&'a SyncHandle>, pace: SessionMode) -> Self {
        // A command has given this warning as it started. A server's stderr is seldom read.
        let is_offline_server = pace == SessionMode::Server && !watch.is_some_and(SyncHandle::is_connected);
        let token_warning = config.withheld_token_warning().filter(|_| is_offline_server);
        Self { config, watch, warnings: RefCell::new(Vec::from_iter(token_warning)) }
    }

    pub fn view(&'a self, store: &'a Reader<'a>, now: Instant) -> View<'a> {
        View { store, doc_id: &self.config.doc_id.value, now, sync_handle: self.watch, caller: self }
    }

    /// The warnings, each once.
    pub fn take_warnings(&self) -> Vec<String> {
        let (mut warnings, mut seen) = (self.warnings.take(), HashSet::new());
        warnings.retain(|warning| seen.insert(warning.clone()));
        if warnings.len() > MOST_WARNINGS {
            let rest = warnings.split_off(MOST_WARNINGS - 1).len();
            warnings.push(format!("and {rest} more warnings"));
        }
        warnings
    }
}

pub struct View<'a> {
    pub store: &'a Reader<'a>,
    pub doc_id: &'a DocId,
    /// The time by which leases and deferrals end. Online it is the relay's.
    pub now: Instant,
    pub sync_handle: Option<&'a SyncHandle>,
    caller: &'a Caller<'a>,
}

impl View<'_> {
    pub fn author(&self) -> Result<String> {
        Ok(self.caller.config.author()?.value)
    }

    pub fn has_sync_server(&self) -> bool {
        self.sync_handle.is_some_and(|watch| watch.remote().is_some())
    }

    pub fn warn(&self, warnings: impl IntoIterator<Item = String>) {
        self.caller.warnings.borrow_mut().extend(warnings);
    }

    pub fn claimability<'a>(&'a self, author: &'a str) -> Claimability<'a> {
        Claimability::new(*self.store, author, self.now)
    }

    /// Who has taken a claim that the author made here.
    pub fn claim_lost_to(&self, id: &str) -> Result<Option<String>> {
        let losers = self.store.lost_claims_on(id, self.now)?;
        // There are seldom any, and finding the author may mean asking git.
        let author = (!losers.is_empty()).then(|| self.author()).transpose()?;
        Ok(losers.into_iter().find(|(loser, _)| Some(loser) == author.as_ref()).map(|(_, taker)| taker))
    }

    /// For the few operations that need more than the index has.
    pub fn document(&self, id: &str) -> Result<Document> {
        self.store.document(id)?.ok_or_else(|| UserError::not_found(format!("no issue matching {id:?}")))
    }
}

pub struct Edit<'a, 'store> {
    store: &'a mut Writer<'store>,
    caller: &'a Caller<'a>,
    pub author: &'a str,
    /// This machine's time, which changes are stamped with.
    pub now: Time,
    shared_time: Instant,
    changes: Vec<StrandChange>,
}

impl<'a, 'store> Edit<'a, 'store> {
    pub(super) fn new(store: &'a mut Writer<'store>, caller: &'a Caller<'a>, author: &'a str) -> Result<Self> {
        let now = Time::at(braid_system::clock::now())?;
        Ok(Self { store, caller, author, now, shared_time: shared_time(caller.watch), changes: Vec::new() })
    }

    pub fn view(&self) -> View<'_> {
        self.caller.view(self.store, self.shared_time)
    }

    pub fn warn(&mut self, warnings: impl IntoIterator<Item = String>) {
        self.view().warn(warnings);
    }

    pub fn new_edge(&mut self, target: StrandId, r#type: EdgeType) -> Edge {
        let r#type = r#type.resolve_synonym();
        self.warn(r#type.warning_if_unknown());
        Edge { depends_on_id: target, r#type, created_at: self.now.clone(), created_by: self.author.to_owned() }
    }

    /// Saves a new strand.
    pub fn create(&mut self, strand: &Strand) -> Result<()> {
        self.changes.push(StrandChange::new(None, strand));
        self.put(strand, &strand.to_checked_json(None)?)
    }

    /// Applies `change` and saves the result. A change that changes nothing writes nothing.
    pub fn change(&mut self, before: Strand, change: impl FnOnce(&mut Strand, &Time) -> Result<()>) -> Result<Strand> {
        let mut strand = before.clone();
        change(&mut strand, &self.now)?;
        if strand.status != before.status || strand.assignee != before.assignee {
            holder::warn_if_ending_others_claim(&self.view(), &before)?;
        }
        if strand != before {
            strand.updated_at = self.now.clone();
            self.changes.push(StrandChange::new(Some(&before), &strand));
            self.put(&strand, &strand.to_checked_json(Some(&before))?)?;
        }
        Ok(strand)
    }

    /// Has the transaction end with nothing saved, though it succeeds.
    pub fn discard_changes(&mut self) {
        self.store.discard();
    }

    /// Warns of what the changes may do that their author does not expect.
    pub(super) fn finish(self) -> Result<()> {
        review_changes(&self.view(), &self.changes)
    }

    /// Saves a strand as it is, unless it holds the doc id.
    pub fn put(&mut self, strand: &Strand, checked_json: &str) -> Result<()> {
        self.refuse_secrets(checked_json)?;
        self.store.put(strand, checked_json, &stamp(self.author, &self.now))?;
        Ok(())
    }

    /// [`Edit::put`] for an id that the store has never seen, with its first update made already.
    pub fn insert_new(&mut self, strand: &Strand, checked_json: &str, birth: &[u8]) -> Result<()> {
        self.refuse_secrets(checked_json)?;
        self.store.insert(strand, checked_json, birth)
    }

    /// A doc id from before a rotation may still lead to this one.
    fn refuse_secrets(&self, json: &str) -> Result<()> {
        self.view().doc_id.check_absent_from(json)?;
        for other in DocId::find_all_in(json) {
            if rotation::descends_from(self.store, &crate::sync::log_keys_of(&other))? {
                other.check_absent_from(json)?;
            }
        }
        Ok(())
    }

    pub fn record_tombstone(&mut self, id: &str) -> Result<()> {
        self.refuse_secrets(id)?;
        self.store.record_tombstone(id)
    }

    pub fn delete(&mut self, id: &StrandId) -> Result<()> {
        self.store.delete(id, &stamp(self.author, &self.now))?;
        Ok(())
    }

    /// Adds a claim that no relay has granted.
    pub fn add_local_claim(&mut self, id: &str, token: &str, hold: &Lease) -> Result<()> {
        self.store.add_claim(id, token, hold, false, &stamp(self.author, &self.now))
    }

    /// From now on the author is told if this claim is lost, and no longer of an earlier one.
    pub fn record_own_claim(&mut self, id: &str, token: &str, claims: &Claims) -> Result<()> {
        self.caller.warnings.take();
        self.store.remember_own_claim(id, self.author, token, claims)
    }
}

pub(super) fn lost_claim_warning(id: &str, taker: &str) -> String {
    format!("your claim on {id} was lost to {taker}: stop work on it")
}

fn stamp<'a>(author: &'a str, time: &'a Time) -> ChangeStamp<'a> {
    ChangeStamp { author, time, random: rand::random() }
}
