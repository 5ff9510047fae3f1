//! Finds the strand that an id argument means. The rules are ID-1 to ID-9 in `spec/rules.md`.
//!
//! An argument is a whole id in any letter case, or else a *fragment* of one. [`braid_core::fragment`] judges one
//! fragment against one id; this module chooses among all the ids of the skein.
//!
//! Two more terms come from beads' ids. A *short id* is all that follows a hyphen, such as `7` for `bd-7`. A *dotted
//! child* is numbered under another id, as `bd-7.1` is under `bd-7`. A *live* strand is one that is not deleted.

use std::collections::{BTreeSet, HashSet};

use braid_base::advice::advice;
use braid_base::error::{ENOUGH_TO_NAME, FailureKind, Result, UserError, list_first_few};
use braid_core::fragment::{self, ArgumentPosition};
use braid_core::{Strand, StrandId, limits};
use braid_log::SyncHandle;

use super::View;
use super::context::lost_claim_warning;
use crate::store::Presence;

impl View<'_> {
    /// The strand that has this id, in any letter case, or else the only one that it abbreviates.
    pub fn resolve(&self, given: &str) -> Result<Strand> {
        self.resolve_in_position(given, ArgumentPosition::Alone)
    }

    /// The strands that a list of id arguments means, each once, in the order given.
    pub fn resolve_all(&self, arguments: &[String]) -> Result<Vec<Strand>> {
        limits::IDS.check("the list of ids", arguments.len())?;
        let has_whole_id = self.has_exact_live_id(arguments)?;

        let mut strands = Vec::new();
        let mut seen = HashSet::new();
        for (index, given) in arguments.iter().enumerate() {
            let position = if has_whole_id {
                ArgumentPosition::BesideWholeId
            } else if index == 0 {
                ArgumentPosition::Alone
            } else {
                ArgumentPosition::AfterFragments
            };

            let strand = self.resolve_in_position(given, position)?;
            let is_new = seen.insert(strand.id.clone());
            if is_new {
                strands.push(strand);
            }
        }
        Ok(strands)
    }

    /// Resolves an argument that names the target of one of `source`'s edges. Unlike `resolve`, it accepts the target
    /// of a dangling edge: a strand that was deleted, or was never in the skein.
    pub fn resolve_edge_target(&self, source: &Strand, given: &str) -> Result<StrandId> {
        let given = given.trim();
        if let Some(edge) = source.dependencies.values().find(|edge| *edge.depends_on_id == *given) {
            return Ok(edge.depends_on_id.clone());
        }

        let dangling = self.dangling_targets(source)?;
        if let Some(id) = self.find_whole_id(given)? {
            // `resolve` refuses a deleted strand, so it is skipped for one that `source` still has an edge to.
            return if dangling.contains(&id) { Ok(id) } else { Ok(self.resolve(&id)?.id) };
        }

        let candidates = self.edge_target_candidates(given, dangling)?;
        match candidates.as_slice() {
            [only] => Ok(only.clone()),
            several => Err(ambiguous_error(given, several)),
        }
    }

    /// The id, of a live or a deleted strand, that `given` spells in any letter case.
    pub fn find_whole_id(&self, given: &str) -> Result<Option<StrandId>> {
        let given = given.trim();
        if self.store.presence(given)? != Presence::Unknown {
            let id = StrandId::try_from(given.to_owned())?;
            return Ok(Some(id));
        }

        let mut ids = self.store.known_ids(|id| fragment::is_whole_id(given, id))?;
        if ids.len() > 1 {
            return Err(ambiguous_error(given, &ids));
        }
        Ok(ids.pop())
    }

    /// Finds the strand, and warns the author if they have lost a claim on it. `position` is where the argument stands
    /// in a list of ids, which decides how much a fragment must look like an id.
    fn resolve_in_position(&self, given: &str, position: ArgumentPosition) -> Result<Strand> {
        limits::NAME.check_not_blank("an id", given)?;
        let given = given.trim();
        let id = match self.find_whole_id(given)? {
            Some(id) => id,
            None => self.expand_fragment(given, position)?,
        };

        let Some(strand) = self.store.strand(&id)? else {
            return Err(deleted_error(given));
        };
        if let Some(taker) = self.claim_lost_to(&id)? {
            self.warn([lost_claim_warning(&id, &taker)]);
        }
        Ok(strand)
    }

    /// The id of the one live strand that a fragment stands for.
    fn expand_fragment(&self, given: &str, position: ArgumentPosition) -> Result<StrandId> {
        let ids_containing = self.store.known_ids(|id| id.contains(given))?;
        // If `bd-ab` was deleted, `ab` still means that strand, and must not match a live `bd-abc`.
        if self.is_short_id_of_deleted_only(given, &ids_containing)? {
            return Err(deleted_error(given));
        }

        let live = self.first_live_ids(&ids_containing, |_| true)?;
        let abbreviated = self.first_live_ids(&ids_containing, |id| fragment::abbreviates(given, id))?;
        let id = match abbreviated.as_slice() {
            [] => return Err(no_match_error(given, &live, self.sync_handle)),
            // The fragment abbreviates just one live id. If other live ids contain it too, the user may have mistyped
            // one of those. So it is then accepted only as a short id.
            [id] if live.len() == 1 || fragment::is_short_id(given, id) => id,
            _ => return Err(ambiguous_error(given, &live)),
        };

        // If `bd-abc` was deleted, `ab` must not match its child `bd-abc.1`. When `id` is the only live match, any
        // ancestor among the matches is a deleted one.
        let has_dotted_ancestor = ids_containing.iter().any(|other| fragment::is_dotted_descendant(id, other));
        if has_dotted_ancestor && live.len() == 1 {
            return Err(deleted_error(given));
        }

        self.check_meant_as_id(given, id, position)?;
        Ok(id.clone())
    }

    /// Whether `given` is the short id of some of these ids, and all of those are deleted.
    fn is_short_id_of_deleted_only(&self, given: &str, ids: &[StrandId]) -> Result<bool> {
        let has_this_short_id = |id: &StrandId| fragment::is_short_id(given, id);
        Ok(ids.iter().any(has_this_short_id) && self.first_live_ids(ids, has_this_short_id)?.is_empty())
    }

    /// Refuses a fragment that reads as a stray word, and warns of one that may have matched `id` by chance.
    fn check_meant_as_id(&self, given: &str, id: &StrandId, position: ArgumentPosition) -> Result<()> {
        if !fragment::is_deliberate(given, id, position) {
            let message = format!("no issue matching {given:?}, which reads as a word and not as an id");
            let hint =
                format!("a reason or a time needs its flag (--reason, --until); if you meant {id}, give that whole id");
            return Err(UserError::not_found(message).hint(hint));
        }

        if fragment::needs_warning(given, id, position) {
            self.warn([format!("{given:?} was taken as the id {id}")]);
        }
        Ok(())
    }

    /// The first `ENOUGH_TO_NAME` of `ids` that are live and pass `is_wanted`. That is enough to tell one match from
    /// several, and to list them in an error.
    fn first_live_ids(&self, ids: &[StrandId], is_wanted: impl Fn(&StrandId) -> bool) -> Result<Vec<StrandId>> {
        let mut live = Vec::new();
        for id in ids {
            if is_wanted(id) && self.is_live(id)? {
                live.push(id.clone());
            }
            if live.len() == ENOUGH_TO_NAME {
                break;
            }
        }
        Ok(live)
    }

    fn has_exact_live_id(&self, arguments: &[String]) -> Result<bool> {
        for given in arguments {
            if self.is_live(given.trim())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The targets of a strand's edges that are deleted, or were never in the skein.
    fn dangling_targets(&self, source: &Strand) -> Result<BTreeSet<StrandId>> {
        let mut dangling = BTreeSet::new();
        for edge in source.dependencies.values() {
            if !self.is_live(&edge.depends_on_id)? {
                dangling.insert(edge.depends_on_id.clone());
            }
        }
        Ok(dangling)
    }

    /// The ids that `given` may mean, among the `dangling` targets and the live strands. It fails if there are none.
    fn edge_target_candidates(&self, given: &str, dangling: BTreeSet<StrandId>) -> Result<Vec<StrandId>> {
        let spelled_whole: Vec<_> = dangling.iter().filter(|id| fragment::is_whole_id(given, id)).cloned().collect();
        if !spelled_whole.is_empty() {
            return Ok(spelled_whole);
        }

        let mut candidates: Vec<_> = dangling.into_iter().filter(|id| fragment::abbreviates(given, id)).collect();
        match self.resolve(given) {
            Ok(live) => candidates.push(live.id),
            // No live strand matches, which is fine if a dangling target does.
            Err(error) if error.kind == FailureKind::NotFound && !candidates.is_empty() => {}
            Err(error) => return Err(error),
        }
        Ok(candidates)
    }

    fn is_live(&self, id: &str) -> Result<bool> {
        Ok(self.store.presence(id)? == Presence::Live)
    }
}

fn deleted_error(given: &str) -> UserError {
    UserError::not_found(format!("no issue matching {given:?}: it was deleted"))
}

fn no_match_error(given: &str, similar_ids: &[StrandId], sync_handle: Option<&SyncHandle>) -> UserError {
    let error = UserError::not_found(format!("no issue matching {given:?}"));
    if similar_ids.is_empty() {
        let may_be_behind = sync_handle.is_some_and(|handle| handle.is_between_fetches() || handle.is_server_polled());
        let if_new = if may_be_behind { "; if it is new, `braid sync` fetches it" } else { "" };
        return error.hint(advice(format!("list or search to find its id{if_new}"), "search the board to find its id"));
    }
    error.hint(format!("other strands have similar ids: {}", list_first_few(similar_ids)))
}

fn ambiguous_error(given: &str, ids: &[StrandId]) -> UserError {
    UserError::new(format!("ambiguous id {given:?}: it matches {}", list_first_few(ids))).hint("give more of the id")
}
