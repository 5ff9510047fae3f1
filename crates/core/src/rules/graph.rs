//! Finds each [`Cycle`] of edges: all those of a graph, or one through a given edge.
//!
//! Nothing here recurses, so a long chain cannot overflow the stack. The functions take their graph from a callback
//! that may fail, and pass its error on.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::convert::Infallible;
use std::hash::Hash;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Topo, Walker};

use crate::StrandId;

/// Strands of which each depends on the next, and the last on the first. The smallest id comes first.
pub type Cycle = Vec<StrandId>;

/// A cycle as messages show it: `A -> B`.
pub fn format_cycle(cycle: &Cycle) -> String {
    let ids: Vec<&str> = cycle.iter().map(|id| &**id).collect();
    ids.join(" -> ")
}

/// For each strongly connected component, a shortest cycle through its smallest id. The cycles are sorted.
///
/// An edge is a source and a target, given as small numbers so that a whole skein takes little memory. `id_of` is
/// asked only for the ids of nodes that are in a cycle.
pub fn shortest_cycles<Id: Clone + Ord + Hash, E>(
    edges: Vec<(u32, u32)>,
    id_of: impl Fn(u32) -> Result<Id, E>,
) -> Result<Vec<Vec<Id>>, E> {
    let graph = without_sortable_nodes(edges);
    let mut cycles = Vec::new();
    for component in kosaraju_scc(&graph) {
        if component.len() == 1 {
            continue;
        }
        let mut ids = HashMap::new();
        for node in component {
            ids.insert(node, id_of(graph[node])?);
        }
        cycles.extend(cycle_through_smallest_id(&graph, &ids));
    }
    cycles.sort();
    Ok(cycles)
}

/// The graph of these edges, without the nodes that a topological sort can place. The remaining nodes get new indices,
/// so each keeps its original number as its weight.
///
/// The removed nodes are in no cycle, and they are most of a skein. Removing them saves `kosaraju_scc` from allocating
/// a one-node component for each.
fn without_sortable_nodes(edges: Vec<(u32, u32)>) -> DiGraph<u32, ()> {
    let whole = DiGraph::<(), ()>::from_edges(edges);
    let mut is_sortable = vec![false; whole.node_count()];
    for node in Topo::new(&whole).iter(&whole) {
        is_sortable[node.index()] = true;
    }

    let keep_node = |node: NodeIndex, _: &()| if is_sortable[node.index()] { None } else { Some(node.index() as u32) };
    let keep_edge = |_, _: &()| Some(());
    whole.filter_map(keep_node, keep_edge)
}

/// A shortest cycle through the smallest id of one component. `ids` has the id of each node of that component.
fn cycle_through_smallest_id<Id: Clone + Ord + Hash>(
    graph: &DiGraph<u32, ()>,
    ids: &HashMap<NodeIndex, Id>,
) -> Option<Vec<Id>> {
    // Replicas number their strands differently, so targets are visited in order of id. Then every replica chooses the
    // same cycle when several are equally short.
    let targets_in_order_of_id = |node: &NodeIndex| {
        let mut targets = BTreeSet::new();
        for target in graph.neighbors(*node) {
            if let Some(id) = ids.get(&target) {
                targets.insert((id, target));
            }
        }
        Ok::<_, Infallible>(targets.into_iter().map(|(_, target)| target).collect())
    };

    let (start, _) = ids.iter().min_by_key(|(_, id)| *id)?;
    let Ok(path) = shortest_path(start, start, targets_in_order_of_id);
    let mut nodes = path?;
    // The path ends with the node that it starts with.
    nodes.pop();
    Some(nodes.iter().map(|node| ids[node].clone()).collect())
}

/// A shortest cycle through the edge from `source` to `target`. It looks only at what `target` can reach.
pub fn cycle_through<E>(
    source: &StrandId,
    target: &StrandId,
    targets_of: impl FnMut(&StrandId) -> Result<Vec<StrandId>, E>,
) -> Result<Option<Cycle>, E> {
    let way_back = shortest_path(target, source, targets_of)?;
    Ok(way_back.map(starting_at_smallest))
}

/// The same cycle, turned so that its smallest id comes first.
pub(super) fn starting_at_smallest(mut cycle: Vec<StrandId>) -> Cycle {
    let position_of_smallest = (0..cycle.len()).min_by_key(|&position| &cycle[position]);
    cycle.rotate_left(position_of_smallest.unwrap_or(0));
    cycle
}

/// A shortest path of one edge or more, with both its ends, by breadth-first search. If `start` is `goal`, the path is
/// a cycle.
///
/// Of equally short paths it gives the one whose nodes `targets_of` lists first.
pub(super) fn shortest_path<Node: Clone + Eq + Hash, E>(
    start: &Node,
    goal: &Node,
    mut targets_of: impl FnMut(&Node) -> Result<Vec<Node>, E>,
) -> Result<Option<Vec<Node>>, E> {
    let mut reached_from = HashMap::new();
    let mut to_visit = VecDeque::from([start.clone()]);
    while let Some(node) = to_visit.pop_front() {
        for target in targets_of(&node)? {
            if target == *goal {
                let mut path = path_from_start(node, reached_from);
                path.push(target);
                return Ok(Some(path));
            }
            if target != *start && !reached_from.contains_key(&target) {
                reached_from.insert(target.clone(), node.clone());
                to_visit.push_back(target);
            }
        }
    }
    Ok(None)
}

/// The path by which a search came to `end`. `reached_from` has the node before each node but the start.
fn path_from_start<Node: Eq + Hash>(end: Node, mut reached_from: HashMap<Node, Node>) -> Vec<Node> {
    let mut path = Vec::new();
    let mut next = Some(end);
    while let Some(node) = next {
        next = reached_from.remove(&node);
        path.push(node);
    }
    path.reverse();
    path
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The cycles among nodes whose ids are their numbers.
    fn cycles_of(edges: &[(u32, u32)]) -> Vec<Vec<u32>> {
        let Ok(cycles) = shortest_cycles(edges.to_vec(), Ok::<u32, Infallible>);
        cycles
    }

    #[test]
    fn a_diamond_is_no_cycle() {
        assert!(cycles_of(&[(0, 1), (0, 2), (1, 3), (2, 3)]).is_empty());
    }

    #[test]
    fn each_component_gives_its_shortest_cycle_through_its_smallest_id() {
        let long_and_short = [(0, 1), (1, 2), (2, 0), (0, 3), (3, 0)];
        let bridge = [(3, 5)];
        let pair = [(5, 4), (4, 5)];

        let edges = [&long_and_short[..], &bridge, &pair].concat();
        assert_eq!(cycles_of(&edges), [[0, 3], [4, 5]]);
    }

    #[test]
    fn the_order_of_edges_does_not_decide_between_equally_short_cycles() {
        assert_eq!(cycles_of(&[(0, 1), (1, 0), (0, 2), (2, 0)]), [[0, 1]]);
        assert_eq!(cycles_of(&[(0, 2), (2, 0), (0, 1), (1, 0)]), [[0, 1]]);
    }

    #[test]
    fn a_long_ring_needs_no_deep_stack() {
        let length = 50_000;
        let ring: Vec<_> = (0..length).map(|node| (node, (node + 1) % length)).collect();

        assert_eq!(cycles_of(&ring), [Vec::from_iter(0..length)]);
    }
}
