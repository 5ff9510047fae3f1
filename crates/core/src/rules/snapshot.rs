//! A [`Snapshot`] holds the relations of a whole skein in memory, for a search that would ask a store too many
//! questions.

use std::convert::Infallible;

use super::edges::{is_blocker, is_open_child, is_unfinished};
use super::relations::Relations;
use crate::{EdgeType, Status};

/// One end of an edge, as a snapshot needs it.
#[derive(Clone, Copy)]
pub struct EdgeEnd<'a> {
    /// A small number that stands for the strand.
    pub number: u32,
    /// The strand's status.
    pub status: &'a Status,
}

/// Collects the edges of a [`Snapshot`].
#[derive(Default)]
pub struct SnapshotBuilder(Snapshot);

impl SnapshotBuilder {
    /// Adds an edge between two strands that both exist.
    pub fn add_edge(&mut self, source: EdgeEnd<'_>, edge_type: &EdgeType, target: EdgeEnd<'_>) {
        let snapshot = &mut self.0;
        if is_unfinished(Some(source.status)) && is_blocker(edge_type, Some(target.status)) {
            snapshot.blockers.push(Pair { strand: source.number, relative: target.number });
        }
        if is_open_child(edge_type, Some(source.status)) {
            snapshot.children.push(Pair { strand: target.number, relative: source.number });
        }
        if *edge_type == EdgeType::PARENT_CHILD {
            snapshot.parents.push(Pair { strand: source.number, relative: target.number });
        }
    }

    /// Sorts what was added, so that it can be looked up.
    pub fn build(self) -> Snapshot {
        let mut snapshot = self.0;
        snapshot.blockers.sort_unstable();
        snapshot.children.sort_unstable();
        snapshot.parents.sort_unstable();
        snapshot
    }
}

/// The relations between numbered strands. Sorted lists of pairs take far less memory than a list for each strand.
#[derive(Default)]
pub struct Snapshot {
    blockers: Vec<Pair>,
    children: Vec<Pair>,
    parents: Vec<Pair>,
}

/// A strand and one of its blockers, children or parents.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Pair {
    strand: u32,
    relative: u32,
}

impl Snapshot {
    /// Each strand that has a blocker, a child or a parent, once for each.
    pub(super) fn strands_with_relatives(&self) -> impl Iterator<Item = u32> {
        let pairs = self.blockers.iter().chain(&self.children).chain(&self.parents);
        pairs.map(|pair| pair.strand)
    }

    /// Each strand that is a parent, once for each child.
    pub(super) fn parents(&self) -> impl Iterator<Item = u32> {
        self.parents.iter().map(|pair| pair.relative)
    }
}

impl Relations for Snapshot {
    type Id = u32;
    type Error = Infallible;

    fn open_blockers(&self, strand: &u32) -> Result<Vec<u32>, Infallible> {
        Ok(relatives_of(*strand, &self.blockers))
    }

    fn open_children(&self, strand: &u32) -> Result<Vec<u32>, Infallible> {
        Ok(relatives_of(*strand, &self.children))
    }

    fn all_parents(&self, strand: &u32) -> Result<Vec<u32>, Infallible> {
        Ok(relatives_of(*strand, &self.parents))
    }
}

fn relatives_of(strand: u32, sorted_pairs: &[Pair]) -> Vec<u32> {
    let first = sorted_pairs.partition_point(|pair| pair.strand < strand);
    let own_pairs = sorted_pairs[first..].iter().take_while(|pair| pair.strand == strand);
    own_pairs.map(|pair| pair.relative).collect()
}
