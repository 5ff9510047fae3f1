//! What an operation works with: a [`View`] to read, or an [`Edit`] to write.

use std::cell::RefCell;
use std::collections::HashSet;

use crate::config::Config;
use crate::error::{Error, Result, some_of};
use crate::secret::DocId;
use crate::skein::{Claims, Document, Edge, EdgeType, Hold, Instant, Stamp, Strand, StrandId, Time, limits};
use crate::store::{Claimability, Presence, Reader, Writer};
use crate::sync::{Keys, Watch, cut};

/// More warnings than this would bury the result.
const MOST_WARNINGS: usize = 30;

/// Who an operation is for, and what it has had to tell them.
pub(super) struct Caller<'a> {
    config: &'a Config,
    watch: Option<&'a Watch>,
    warnings: RefCell<Vec<String>>,
}

impl<'a> Caller<'a> {
    pub fn new(config: &'a Config, watch: Option<&'a Watch>) -> Self {
        Self { config, watch, warnings: RefCell::default() }
    }

    pub fn view(&'a self, store: &'a Reader<'a>, now: Instant) -> View<'a> {
        View { store, doc_id: &self.config.doc_id.value, now, watch: self.watch, caller: self }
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
    pub now: Instant,
    pub watch: Option<&'a Watch>,
    caller: &'a Caller<'a>,
}

impl View<'_> {
    pub fn author(&self) -> Result<String> {
        Ok(self.caller.config.author()?.value)
    }

    pub fn has_server(&self) -> bool {
        self.watch.is_some_and(|watch| watch.remote().is_some())
    }

    pub fn warn(&self, warnings: impl IntoIterator<Item = String>) {
        self.caller.warnings.borrow_mut().extend(warnings);
    }

    pub fn claimability<'a>(&'a self, author: &'a str) -> Claimability<'a> {
        Claimability::new(*self.store, author, self.now)
    }

    /// Who has taken a claim that the author made here.
    pub fn lost_to(&self, id: &str) -> Result<Option<String>> {
        let losers = self.store.losers(id, self.now)?;
        // There are seldom any, and finding the author may mean asking git.
        let author = (!losers.is_empty()).then(|| self.author()).transpose()?;
        Ok(losers.into_iter().find(|(loser, _)| Some(loser) == author.as_ref()).map(|(_, taker)| taker))
    }

    /// For the few operations that need more than the index has.
    pub fn document(&self, id: &str) -> Result<Document> {
        self.store.document(id)?.ok_or_else(|| Error::not_found(format!("no issue matching {id:?}")))
    }

    /// The strand that an id argument means: an exact id, or a part of just one.
    pub fn resolve(&self, given: &str) -> Result<Strand> {
        limits::NAME.check_filled("an id", given)?;
        let given = given.trim();
        if let Some(strand) = self.store.strand(given)? {
            self.warn(self.lost_to(given)?.map(|taker| lost(given, &taker)));
            return Ok(strand);
        }
        if self.store.presence(given)? == Presence::Deleted {
            return Err(Error::not_found(format!("no issue matching {given:?}: it was deleted")));
        }
        match &self.store.ids_containing(given)?[..] {
            [] => Err(Error::not_found(format!("no issue matching {given:?}")).hint("list or search to find its id")),
            [id] => self.resolve(id),
            ids => {
                Err(Error::new(format!("ambiguous id {given:?}: it matches {}", some_of(ids)))
                    .hint("give more of the id"))
            }
        }
    }

    /// The strands that several id arguments mean, each once, in the order given.
    pub fn resolve_all(&self, given: &[String]) -> Result<Vec<Strand>> {
        limits::IDS.check("the list of ids", given.len())?;
        let mut strands = given.iter().map(|id| self.resolve(id)).collect::<Result<Vec<_>>>()?;
        let mut seen = HashSet::new();
        strands.retain(|strand| seen.insert(strand.id.clone()));
        Ok(strands)
    }
}

pub struct Edit<'a, 'store> {
    store: &'a mut Writer<'store>,
    caller: &'a Caller<'a>,
    pub author: &'a str,
    pub now: Time,
}

impl<'a, 'store> Edit<'a, 'store> {
    pub(super) fn new(
        store: &'a mut Writer<'store>,
        caller: &'a Caller<'a>,
        author: &'a str,
        now: Instant,
    ) -> Result<Self> {
        Ok(Self { store, caller, author, now: Time::at(now)? })
    }

    pub fn view(&self) -> View<'_> {
        self.caller.view(self.store, self.now.instant())
    }

    pub fn warn(&mut self, warnings: impl IntoIterator<Item = String>) {
        self.view().warn(warnings);
    }

    pub fn edge(&mut self, target: StrandId, r#type: EdgeType) -> Edge {
        self.warn(r#type.warning());
        Edge { depends_on_id: target, r#type, created_at: self.now.clone(), created_by: self.author.to_owned() }
    }

    /// Applies `change` and saves the result. A change that changes nothing writes nothing.
    pub fn change(&mut self, before: Strand, change: impl FnOnce(&mut Strand, &Time) -> Result<()>) -> Result<Strand> {
        let mut strand = before.clone();
        change(&mut strand, &self.now)?;
        if strand != before {
            strand.updated_at = self.now.clone();
            self.put(&strand, &strand.to_checked_json(Some(&before))?)?;
        }
        Ok(strand)
    }

    /// Saves a strand as it is, unless it holds the doc id.
    pub fn put(&mut self, strand: &Strand, checked_json: &str) -> Result<()> {
        self.refuse_secrets(checked_json)?;
        self.store.put(strand, checked_json, &stamp(self.author, &self.now))?;
        Ok(())
    }

    /// [`Edit::put`] for an id that the store has never seen, with its first update made already.
    pub fn insert(&mut self, strand: &Strand, checked_json: &str, birth: &[u8]) -> Result<()> {
        self.refuse_secrets(checked_json)?;
        self.store.insert(strand, checked_json, birth)
    }

    /// A doc id from before a rotation may still lead to this one.
    fn refuse_secrets(&self, json: &str) -> Result<()> {
        self.view().doc_id.refuse_in(json)?;
        for other in DocId::all_in(json) {
            if cut::descends_from(self.store, &Keys::of(&other))? {
                other.refuse_in(json)?;
            }
        }
        Ok(())
    }

    pub fn delete(&mut self, id: &StrandId) -> Result<()> {
        self.store.delete(id, &stamp(self.author, &self.now))?;
        Ok(())
    }

    /// Adds a claim that no relay has granted.
    pub fn claim(&mut self, id: &str, token: &str, hold: &Hold) -> Result<()> {
        self.store.claim(id, token, hold, false, &stamp(self.author, &self.now))
    }

    /// From now on the author is told if this claim is lost, and no longer of an earlier one.
    pub fn note_claim(&mut self, id: &str, token: &str, claims: &Claims) -> Result<()> {
        self.caller.warnings.take();
        self.store.note_claim(id, self.author, token, claims)
    }
}

pub(super) fn lost(id: &str, taker: &str) -> String {
    format!("your claim on {id} was lost to {taker}: stop work on it")
}

fn stamp<'a>(author: &'a str, time: &'a Time) -> Stamp<'a> {
    Stamp { author, time, random: rand::random() }
}
