//! [`DepTree`] shows a strand's descendants as a [`Tree`].
//!
//! A strand may have several parents, so a full tree could be exponentially larger than the graph. This one shows each
//! strand's children once.

use std::collections::HashSet;

use braid_base::error::Result;
use braid_core::{EdgeType, Status, Strand, StrandId};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Query, View};

/// Each level nests the JSON twice, and common parsers stop at 128. This bounds the recursion here too.
const MAX_DEPTH: usize = 50;
/// Roughly what a node takes in JSON, apart from its id and title.
const NODE_OVERHEAD_BYTES: usize = 100;

/// Asks for the descendants of a strand, by `parent-child` edges.
#[derive(Args, Deserialize, JsonSchema)]
pub struct DepTree {
    /// Strand id
    pub id: String,
    /// About how large the tree may be. The command line has no limit, and a request that came as JSON has one.
    #[arg(skip = usize::MAX)]
    #[serde(skip, default = "max_bytes_for_a_tool")]
    max_bytes: usize,
}

/// The size limit of a tree that was asked for in JSON: 1 MiB.
fn max_bytes_for_a_tool() -> usize {
    1 << 20
}

/// A strand and its descendants.
#[derive(Serialize, JsonSchema)]
pub struct Tree {
    /// The strand's id.
    pub id: StrandId,
    /// Its title.
    pub title: String,
    /// Its status.
    pub status: Status,
    /// The type of the edge to its parent. The root has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dep_type: Option<EdgeType>,
    /// Whether the strand is also one of the nodes above this one.
    pub cycle: bool,
    /// Whether it has children that are not shown here.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    /// Its children, in order of id.
    #[schemars(with = "Vec<Map<String, Value>>")]
    pub children: Vec<Tree>,
}

impl Query for DepTree {
    type Output = Tree;

    fn answer(self, view: &View<'_>) -> Result<Tree> {
        let root = view.resolve(&self.id)?;
        let mut builder =
            TreeBuilder { view, ancestors: Vec::new(), expanded: HashSet::new(), bytes_left: self.max_bytes };
        builder.build(root, None)
    }
}

/// Builds a tree depth first.
struct TreeBuilder<'a> {
    view: &'a View<'a>,
    /// The nodes above the one that is being built.
    ancestors: Vec<StrandId>,
    /// The strands whose children are shown somewhere already. A strand with no children is never here.
    expanded: HashSet<StrandId>,
    bytes_left: usize,
}

impl TreeBuilder<'_> {
    /// Builds the tree under `strand`, which was reached by an edge of `dep_type`. If its children are already shown
    /// elsewhere in the tree, it is marked as `truncated` and gets none.
    fn build(&mut self, strand: Strand, dep_type: Option<EdgeType>) -> Result<Tree> {
        let Strand { id, title, status, .. } = strand;
        self.bytes_left = self.bytes_left.saturating_sub(NODE_OVERHEAD_BYTES + id.len() + title.len());

        let cycle = self.ancestors.contains(&id);
        let mut tree = Tree { id, title, status, dep_type, cycle, truncated: false, children: Vec::new() };
        if self.expanded.contains(&tree.id) {
            tree.truncated = true;
        } else {
            self.add_children(&mut tree)?;
        }
        Ok(tree)
    }

    /// Adds as many children as the limits on depth and size allow.
    fn add_children(&mut self, parent: &mut Tree) -> Result<()> {
        for link in self.view.store.children(&parent.id)? {
            if self.ancestors.len() == MAX_DEPTH || self.bytes_left == 0 {
                parent.truncated = true;
                break;
            }
            self.expanded.insert(parent.id.clone());

            let child = self.view.resolve(&link.id)?;
            self.ancestors.push(parent.id.clone());
            let subtree = self.build(child, Some(link.edge_type))?;
            self.ancestors.pop();
            parent.children.push(subtree);
        }
        Ok(())
    }
}
