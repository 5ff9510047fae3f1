//! What an operation works with: a [`View`] to read, or an [`Edit`] to write.

use std::collections::HashSet;

use crate::error::{Error, Result, some_of};
use crate::secret::DocId;
use crate::skein::{Edge, EdgeType, Instant, Stamp, Strand, StrandId, Time, limits};
use crate::store::{Presence, Reader, Writer};
use crate::sync::{Keys, cut};

/// More warnings than this would bury the result.
const MOST_WARNINGS: usize = 30;

pub struct View<'a> {
    pub store: &'a Reader<'a>,
    pub doc_id: &'a DocId,
    pub now: Instant,
}

impl View<'_> {
    /// The strand that an id argument means: an exact id, or a part of just one.
    pub fn resolve(&self, given: &str) -> Result<Strand> {
        limits::NAME.check_filled("an id", given)?;
        let given = given.trim();
        if let Some(strand) = self.store.strand(given)? {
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
    doc_id: &'a DocId,
    pub author: &'a str,
    pub now: Time,
    warnings: Vec<String>,
}

impl<'a, 'store> Edit<'a, 'store> {
    pub(super) fn new(store: &'a mut Writer<'store>, doc_id: &'a DocId, author: &'a str, now: Instant) -> Result<Self> {
        Ok(Self { store, doc_id, author, now: Time::at(now)?, warnings: Vec::new() })
    }

    pub fn view(&self) -> View<'_> {
        View { store: self.store, doc_id: self.doc_id, now: self.now.instant() }
    }

    pub fn warn(&mut self, warnings: impl IntoIterator<Item = String>) {
        self.warnings.extend(warnings);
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
        self.doc_id.refuse_in(json)?;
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

    /// The warnings, each once.
    pub(super) fn into_warnings(mut self) -> Vec<String> {
        let mut seen = HashSet::new();
        self.warnings.retain(|warning| seen.insert(warning.clone()));
        if self.warnings.len() > MOST_WARNINGS {
            let rest = self.warnings.split_off(MOST_WARNINGS - 1).len();
            self.warnings.push(format!("and {rest} more warnings"));
        }
        self.warnings
    }
}

fn stamp<'a>(author: &'a str, time: &'a Time) -> Stamp<'a> {
    Stamp { author, time, random: rand::random() }
}
