//! A [`Model`] is a skein as plain records in memory. It answers with the core's rules alone, and with no SQL.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;

use braid_core::rules::edges::{is_blocker, is_open_child};
use braid_core::rules::readiness::Readiness;
use braid_core::rules::relations::{Relations, WorkState, WorkStates};
use braid_core::{EdgeType, Lease, Status, Strand, StrandId};
use braid_tracker::store::{Reader, StrandScope};

use super::replica::{NOW, records_in};

#[derive(Clone)]
pub struct Model {
    pub strands: BTreeMap<StrandId, Strand>,
    leases: BTreeMap<StrandId, Lease>,
}

impl Model {
    /// Reads every strand, and its lease, from its document.
    pub fn of(reader: &Reader<'_>) -> Self {
        let mut model = Self { strands: BTreeMap::new(), leases: BTreeMap::new() };
        for json in records_in(reader, StrandScope::AllById) {
            let indexed: Strand = serde_json::from_str(&json).unwrap();
            let document = reader.document(&indexed.id).unwrap().unwrap();
            let (strand, claims) = document.strand_and_claims().unwrap().unwrap();

            if let Some(lease) = claims.current_lease() {
                model.leases.insert(strand.id.clone(), lease.clone());
            }
            model.strands.insert(strand.id.clone(), strand);
        }
        model
    }

    fn status_of(&self, id: &StrandId) -> Option<&Status> {
        self.strands.get(id).map(|strand| &strand.status)
    }

    /// The blockers of a strand, sorted, even if it is closed.
    pub fn blockers(&self, strand: &Strand) -> Vec<StrandId> {
        let mut blockers = BTreeSet::new();
        for edge in strand.dependencies.values() {
            if is_blocker(&edge.r#type, self.status_of(&edge.depends_on_id)) {
                blockers.insert(edge.depends_on_id.clone());
            }
        }
        Vec::from_iter(blockers)
    }

    /// The strands that have this readiness, sorted.
    pub fn ids_that_are(&self, wanted: Readiness) -> Vec<StrandId> {
        let mut ids = Vec::new();
        for strand in self.strands.values() {
            let has_blockers = !self.blockers(strand).is_empty();
            if Readiness::of(strand.awake_from(), has_blockers, NOW) == wanted {
                ids.push(strand.id.clone());
            }
        }
        ids
    }
}

impl Relations for Model {
    type Id = StrandId;
    type Error = Infallible;

    fn open_blockers(&self, id: &StrandId) -> Result<Vec<StrandId>, Infallible> {
        match self.strands.get(id) {
            Some(strand) if !strand.is_closed() => Ok(self.blockers(strand)),
            _ => Ok(Vec::new()),
        }
    }

    fn open_children(&self, id: &StrandId) -> Result<Vec<StrandId>, Infallible> {
        let mut children = Vec::new();
        for strand in self.strands.values() {
            for edge in strand.dependencies.values() {
                if edge.depends_on_id == *id && is_open_child(&edge.r#type, Some(&strand.status)) {
                    children.push(strand.id.clone());
                }
            }
        }
        Ok(children)
    }

    fn all_parents(&self, id: &StrandId) -> Result<Vec<StrandId>, Infallible> {
        let Some(strand) = self.strands.get(id) else {
            return Ok(Vec::new());
        };
        let edges_to_parents = strand.dependencies.values().filter(|edge| edge.r#type == EdgeType::PARENT_CHILD);
        Ok(edges_to_parents.map(|edge| edge.depends_on_id.clone()).collect())
    }
}

impl WorkStates for Model {
    fn work_state(&self, id: &StrandId) -> Result<Option<WorkState>, Infallible> {
        match self.strands.get(id) {
            Some(strand) => WorkState::of(self, strand).map(Some),
            None => Ok(None),
        }
    }

    fn current_lease(&self, id: &StrandId) -> Result<Option<Lease>, Infallible> {
        Ok(self.leases.get(id).cloned())
    }

    fn first_open_children(&self, id: &StrandId, count: usize) -> Result<Vec<StrandId>, Infallible> {
        let mut children = self.open_children(id)?;
        children.truncate(count);
        Ok(children)
    }
}
