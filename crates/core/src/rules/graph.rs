//! Cycles among strands. Nothing here recurses, so depth costs no stack.

use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

use braid_base::error::Result;
use pathfinding::directed::bfs::{bfs, bfs_loop};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Topo, Walker};

use crate::StrandId;

/// Each strand depends on the next, and the last on the first, which is the smallest.
pub type Cycle = Vec<StrandId>;

/// One shortest cycle through the smallest id of each tangle. Strands come as
/// small numbers, and `id_of` is asked only about those in a tangle.
pub fn find_cycles<Id: Clone + Ord + Hash>(
    edges: Vec<(u32, u32)>,
    id_of: impl Fn(u32) -> Result<Id>,
) -> Result<Vec<Vec<Id>>> {
    let whole = DiGraph::<(), ()>::from_edges(edges);
    // Most strands can be put in order, and leaving those out spares a list for each.
    let mut is_ordered = vec![false; whole.node_count()];
    Topo::new(&whole).iter(&whole).for_each(|node| is_ordered[node.index()] = true);
    let graph =
        whole.filter_map(|node, ()| (!is_ordered[node.index()]).then_some(node.index() as u32), |_, ()| Some(()));
    let mut cycles = Vec::new();
    for tangle in kosaraju_scc(&graph).into_iter().filter(|tangle| tangle.len() > 1) {
        let named = tangle.into_iter().map(|node| Ok((node, id_of(graph[node])?)));
        let ids = named.collect::<Result<HashMap<_, _>>>()?;
        // Going by id makes the choice among equally short cycles the same on every replica.
        let by_id = |nodes: &mut dyn Iterator<Item = NodeIndex>| {
            BTreeSet::from_iter(nodes.filter_map(|node| Some((ids.get(&node)?, node))))
        };
        let smallest = by_id(&mut ids.keys().copied()).pop_first();
        if let Some(path) = smallest.and_then(|start| bfs_loop(&start, |(_, node)| by_id(&mut graph.neighbors(*node))))
        {
            cycles.push(path[..path.len() - 1].iter().map(|(id, _)| (*id).clone()).collect());
        }
    }
    cycles.sort();
    Ok(cycles)
}

/// A shortest cycle through the edge from `source` to `target`, found by
/// looking only at what `target` can reach.
pub fn cycle_through(
    source: &StrandId,
    target: &StrandId,
    mut targets_of: impl FnMut(&StrandId) -> Result<Vec<StrandId>>,
) -> Result<Option<Cycle>> {
    let mut outcome = Ok(());
    let step = |id: &StrandId| targets_of(id).map_err(|error| outcome = Err(error)).unwrap_or_default();
    let path = bfs(target, step, |id| id == source);
    outcome?;
    Ok(path.map(|mut cycle| {
        rotate_to_smallest(&mut cycle);
        cycle
    }))
}

pub fn rotate_to_smallest(cycle: &mut Cycle) {
    let smallest = (0..cycle.len()).min_by_key(|&at| &cycle[at]).unwrap_or(0);
    cycle.rotate_left(smallest);
}
