//! Finds the strand that an id argument means.

use std::collections::{BTreeSet, HashSet};

use braid_base::error::{ENOUGH_TO_NAME, FailureKind, Result, UserError, list_first_few};
use braid_core::fragment::{self, ArgumentPosition};
use braid_core::{Strand, StrandId, limits};

use super::View;
use super::context::lost_claim_warning;
use crate::store::Presence;

impl View<'_> {
    /// The strand that has this id, in any letter case, or else the only one that it abbreviates.
    pub fn resolve(&self, given: &str) -> Result<Strand> {
        self.resolve_at(given, ArgumentPosition::Alone)
    }

    /// The strands that a list of id arguments means, each once, in the order given.
    pub fn resolve_all(&self, given: &[String]) -> Result<Vec<Strand>> {
        limits::IDS.check("the list of ids", given.len())?;
        let mut has_whole_id = false;
        for id in given {
            has_whole_id |= self.store.presence(id.trim())? == Presence::Live;
        }
        let mut strands = Vec::new();
        let mut seen = HashSet::new();
        for (index, id) in given.iter().enumerate() {
            let position = match (has_whole_id, index) {
                (true, _) => ArgumentPosition::BesideWholeId,
                (false, 0) => ArgumentPosition::Alone,
                (false, _) => ArgumentPosition::AfterFragments,
            };
            let strand = self.resolve_at(id, position)?;
            if seen.insert(strand.id.clone()) {
                strands.push(strand);
            }
        }
        Ok(strands)
    }

    /// The id that an argument means, where that may also be the target of one of `source`'s dangling edges.
    pub fn resolve_edge_target(&self, source: &Strand, given: &str) -> Result<StrandId> {
        let given = given.trim();
        let mut dangling = BTreeSet::new();
        for edge in source.dependencies.values() {
            let target = &edge.depends_on_id;
            if **target == *given {
                return Ok(target.clone());
            }
            if self.store.presence(target)? != Presence::Live {
                dangling.insert(target.clone());
            }
        }
        match self.find_whole_id(given)? {
            Some(id) if dangling.contains(&id) => return Ok(id),
            Some(id) => return Ok(self.resolve(&id)?.id),
            None => {}
        }

        let mut candidates: Vec<_> = dangling.iter().filter(|id| fragment::is_whole_id(given, id)).cloned().collect();
        if candidates.is_empty() {
            candidates.extend(dangling.into_iter().filter(|id| fragment::abbreviates(given, id)));
            match self.resolve(given) {
                Ok(live) => candidates.push(live.id),
                Err(error) if error.kind == FailureKind::NotFound && !candidates.is_empty() => {}
                Err(error) => return Err(error),
            }
        }
        match &candidates[..] {
            [only] => Ok(only.clone()),
            several => Err(ambiguous(given, several)),
        }
    }

    /// The id, of a live or a deleted strand, that `given` spells in any letter case.
    pub fn find_whole_id(&self, given: &str) -> Result<Option<StrandId>> {
        let given = given.trim();
        if self.store.presence(given)? != Presence::Unknown {
            return given.to_owned().try_into().map(Some);
        }
        let mut ids = self.store.known_ids(|id| fragment::is_whole_id(given, id))?;
        if ids.len() > 1 {
            return Err(ambiguous(given, &ids));
        }
        Ok(ids.pop())
    }

    fn resolve_at(&self, given: &str, position: ArgumentPosition) -> Result<Strand> {
        limits::NAME.check_not_blank("an id", given)?;
        let given = given.trim();
        let id = match self.find_whole_id(given)? {
            Some(id) => id,
            None => self.abbreviated_id(given, position)?,
        };
        let strand = self.store.strand(&id)?.ok_or_else(|| no_match(given, ": it was deleted"))?;
        self.warn(self.claim_lost_to(&id)?.map(|taker| lost_claim_warning(&id, &taker)));
        Ok(strand)
    }

    /// The id that a fragment stands for, which may be a deleted strand's.
    fn abbreviated_id(&self, given: &str, position: ArgumentPosition) -> Result<StrandId> {
        let containing = self.store.known_ids(|id| id.contains(given))?;
        let short: Vec<_> = containing.iter().filter(|id| fragment::is_short_id(given, id)).collect();
        // The short id of a deleted strand must not fall through to a longer one.
        if let Some(deleted) = short.first()
            && self.first_live(short.iter().copied())?.is_empty()
        {
            return Ok((*deleted).clone());
        }

        let live = self.first_live(containing.iter())?;
        let candidates = self.first_live(containing.iter().filter(|id| fragment::abbreviates(given, id)))?;
        let id = match &candidates[..] {
            [] => return Err(not_found(given, &live)),
            // An id that the fragment cannot stand for may still be the one that was mistyped.
            [id] if live.len() == 1 || short.contains(&id) => id,
            _ => return Err(ambiguous(given, &live)),
        };
        if let Some(deleted) = containing.iter().find(|other| fragment::is_dotted_descendant(id, other))
            && live.len() == 1
        {
            return Ok(deleted.clone());
        }
        if !fragment::is_deliberate(given, id, position) {
            return Err(no_match(given, ", which reads as a word and not as an id").hint(format!(
                "a reason or a time needs its flag (--reason, --until); if you meant {id}, give that whole id"
            )));
        }
        let may_be_a_stray_word = position != ArgumentPosition::Alone && fragment::may_be_a_word(given, id);
        if may_be_a_stray_word || fragment::may_match_by_chance(given, id) {
            self.warn([format!("{given:?} was taken as the id {id}")]);
        }
        Ok(id.clone())
    }

    fn first_live<'a>(&self, ids: impl Iterator<Item = &'a StrandId>) -> Result<Vec<StrandId>> {
        let mut live = Vec::new();
        for id in ids {
            if self.store.presence(id)? == Presence::Live {
                live.push(id.clone());
            }
            if live.len() == ENOUGH_TO_NAME {
                break;
            }
        }
        Ok(live)
    }
}

fn no_match(given: &str, detail: &str) -> UserError {
    UserError::not_found(format!("no issue matching {given:?}{detail}"))
}

fn not_found(given: &str, similar: &[StrandId]) -> UserError {
    no_match(given, "").hint(match similar {
        [] => "list or search to find its id".to_owned(),
        ids => format!("other strands have similar ids: {}", list_first_few(ids)),
    })
}

fn ambiguous(given: &str, ids: &[StrandId]) -> UserError {
    UserError::new(format!("ambiguous id {given:?}: it matches {}", list_first_few(ids))).hint("give more of the id")
}
