//! What an edge means for the strands at its two ends.
//!
//! An edge reads "the source depends on the target", and a `parent-child` edge points from the child to its parent.
//! A status of `None` stands for a strand that is not in the skein, as the target of a dangling edge is not.

use crate::{EdgeType, Status};

/// Whether a strand with this status is still to be finished: it exists, and is not closed.
pub fn is_unfinished(status: Option<&Status>) -> bool {
    status.is_some_and(|status| *status != Status::CLOSED)
}

/// Whether the target of an edge blocks its source now.
pub fn is_blocker(edge_type: &EdgeType, target_status: Option<&Status>) -> bool {
    edge_type.blocks() && is_unfinished(target_status)
}

/// Whether the source of an edge is a child that its target, the parent, still waits for.
pub fn is_open_child(edge_type: &EdgeType, source_status: Option<&Status>) -> bool {
    *edge_type == EdgeType::PARENT_CHILD && is_unfinished(source_status)
}

/// Whether edges of this type count in the search for cycles. The other types only inform.
pub fn can_be_in_cycle(edge_type: &EdgeType) -> bool {
    edge_type.blocks() || *edge_type == EdgeType::PARENT_CHILD
}
