//! A strand's descendants, as a tree no bigger than the graph that it comes from.

use std::collections::HashSet;

use braid_base::error::Result;
use braid_core::{EdgeType, Status, Strand, StrandId};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Query, View};

/// Each level nests JSON twice, and common parsers stop at 128. It bounds the recursion here too.
const DEEPEST: usize = 50;
/// Roughly what a node costs in JSON, apart from its id and title.
const NODE_SIZE: usize = 100;

#[derive(Args, Deserialize, JsonSchema)]
pub struct DepTree {
    /// Strand id
    pub id: String,
    /// How many bytes the tree may take. A shell's is unlimited.
    #[arg(skip = usize::MAX)]
    #[serde(skip, default = "reply_room")]
    room: usize,
}

fn reply_room() -> usize {
    1 << 20
}

#[derive(Serialize, JsonSchema)]
pub struct Tree {
    pub id: StrandId,
    pub title: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dep_type: Option<EdgeType>,
    /// The strand is its own ancestor.
    pub cycle: bool,
    /// It has children that are not shown here.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncated: bool,
    #[schemars(with = "Vec<Map<String, Value>>")]
    pub children: Vec<Tree>,
}

impl Query for DepTree {
    type Output = Tree;

    fn answer(self, view: &View<'_>) -> Result<Tree> {
        let mut walk = Walk { view, ancestors: Vec::new(), expanded: HashSet::new(), room: self.room };
        walk.node(view.resolve(&self.id)?, None)
    }
}

struct Walk<'a> {
    view: &'a View<'a>,
    ancestors: Vec<StrandId>,
    expanded: HashSet<StrandId>,
    room: usize,
}

impl Walk<'_> {
    fn node(&mut self, strand: Strand, dep_type: Option<EdgeType>) -> Result<Tree> {
        let Strand { id, title, status, .. } = strand;
        self.room = self.room.saturating_sub(NODE_SIZE + id.len() + title.len());
        let cycle = self.ancestors.contains(&id);
        let mut tree = Tree { id, title, status, dep_type, cycle, truncated: false, children: Vec::new() };
        // Only a strand with children is ever in `expanded`.
        if self.expanded.contains(&tree.id) {
            tree.truncated = true;
            return Ok(tree);
        }
        for child in self.view.store.children(&tree.id)? {
            if self.ancestors.len() == DEEPEST || self.room == 0 {
                tree.truncated = true;
                break;
            }
            self.expanded.insert(tree.id.clone());
            self.ancestors.push(tree.id.clone());
            tree.children.push(self.node(self.view.resolve(&child.id)?, Some(child.edge_type))?);
            self.ancestors.pop();
        }
        Ok(tree)
    }
}
