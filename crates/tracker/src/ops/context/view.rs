//! The [`View`] through which an operation reads a skein.

use braid_base::error::{Result, UserError};
use braid_core::{Agent, DocId, Document, Instant, Lease, StrandId};
use braid_log::SyncHandle;

use super::caller::Caller;
use crate::store::Reader;
use crate::store::index::claims::OwnClaim;

/// One consistent state of a skein, as one caller sees it at one time.
pub struct View<'a> {
    /// The store, inside the operation's transaction.
    pub store: &'a Reader<'a>,
    /// The skein's secret, which no input may contain.
    pub doc_id: &'a DocId,
    /// The time by which leases and deferrals end. It is the relay's time while there is a connection.
    pub now: Instant,
    /// The state of the connection to the relay. `None` if the session has no sync thread.
    pub sync_handle: Option<&'a SyncHandle>,
    caller: &'a Caller<'a>,
}

impl<'a> View<'a> {
    pub(crate) fn new(store: &'a Reader<'a>, caller: &'a Caller<'a>, now: Instant) -> Self {
        Self { store, doc_id: &caller.config.doc_id.value, now, sync_handle: caller.sync_handle, caller }
    }
}

impl View<'_> {
    /// The caller's name. The first call may have to run git, so a query asks only if it needs to know.
    pub fn author(&self) -> Result<String> {
        Ok(self.caller.config.author()?.value)
    }

    /// The name as it was given, unless it is `@me`, which stands for the caller's.
    pub fn resolve_name(&self, given: String) -> Result<String> {
        if given == "@me" { self.author() } else { Ok(given) }
    }

    /// Which of the author's agents the caller is.
    pub fn agent(&self) -> Result<&Agent> {
        Ok(&self.caller.config.agent()?.value)
    }

    /// Whether the lease is the caller's own, and not that of another author or of another of this author's agents.
    pub fn is_own_lease(&self, lease: &Lease) -> Result<bool> {
        Ok(lease.belongs_to(&self.author()?, Some(self.agent()?)))
    }

    /// The lease in force on a strand, unless it is the caller's own.
    pub fn anothers_lease(&self, id: &str) -> Result<Option<Lease>> {
        match self.store.lease(id)? {
            Some(lease) if !self.is_own_lease(&lease)? => Ok(Some(lease)),
            _ => Ok(None),
        }
    }

    /// An ancestor that keeps a strand from being claimed by anyone, by being blocked or asleep.
    pub fn ancestor_holding_back(&self, id: &StrandId) -> Result<Option<StrandId>> {
        self.store.claim_rule("", self.now).ancestor_holding_back(id)
    }

    /// How many calls to this machine's shared tools await the user's approval.
    pub fn count_awaited_approvals(&self) -> usize {
        (self.caller.config.count_awaited_approvals)()
    }

    /// Whether a sync server is set, whether or not it answers.
    pub fn has_sync_server(&self) -> bool {
        self.sync_handle.is_some_and(SyncHandle::has_server)
    }

    /// Adds warnings to the operation's result.
    pub fn warn(&self, warnings: impl IntoIterator<Item = String>) {
        self.caller.add_warnings(warnings);
    }

    /// Keeps the first items of a result's list, and warns if that leaves any out.
    pub fn keep_first<T>(&self, max_items: usize, list_name: &str, items: &mut Vec<T>) {
        if items.len() > max_items {
            self.warn([format!("{list_name} has the first {max_items} of {}", items.len())]);
            items.truncate(max_items);
        }
    }

    /// Who took this strand from the caller. `None` unless the caller claimed it on this machine, and lost that claim
    /// in the last three days.
    pub fn claim_lost_to(&self, id: &str) -> Result<Option<String>> {
        let claims = self.store.own_claims_on(id, self.now)?;
        // `author` may have to run git, so it is not called in the usual case that no claim was lost.
        if claims.iter().all(|claim| claim.lost_to.is_none()) {
            return Ok(None);
        }

        for claim in claims {
            if self.made(&claim)? {
                return Ok(claim.lost_to);
            }
        }
        Ok(None)
    }

    /// Whether the caller made this claim. One that names no agent counts for every agent of its author.
    fn made(&self, claim: &OwnClaim) -> Result<bool> {
        Ok(claim.author == self.author()? && Agent::may_be_same(claim.agent.as_ref(), Some(self.agent()?)))
    }

    /// Loads a strand's whole document, for the few operations that need more than the index holds.
    pub fn document(&self, id: &str) -> Result<Document> {
        match self.store.document(id)? {
            Some(document) => Ok(document),
            None => Err(UserError::not_found(format!("no issue matching {id:?}"))),
        }
    }
}

/// The warning for a caller whose claim on the strand `id` has gone to `taker`.
pub(crate) fn lost_claim_warning(id: &str, taker: &str) -> String {
    format!("your claim on {id} was lost to {taker}: stop work on it")
}
