//! Gives each strand of a cluster a [`Cell`] of a grid.
//!
//! Work flows from left to right. Only blocking edges decide a strand's column, so the first column has what waits for
//! nothing.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use super::clusters::{Arrow, ArrowKind};

/// A place in the grid, counted from the top left.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Cell {
    pub column: usize,
    pub row: usize,
}

/// A cell for each of a cluster's nodes. No two get the same.
pub(super) fn place(node_count: usize, arrows: &[Arrow]) -> Vec<Cell> {
    let mut blocked_by_node = vec![Vec::new(); node_count];
    let mut neighbours = vec![Vec::new(); node_count];
    for &Arrow { tail, head, kind } in arrows {
        neighbours[tail].push(head);
        neighbours[head].push(tail);
        if kind == ArrowKind::Blocks {
            blocked_by_node[tail].push(head);
        }
    }
    for list in blocked_by_node.iter_mut().chain(&mut neighbours) {
        list.sort_unstable();
    }

    let columns = assign_columns(&blocked_by_node);
    // Rows are handed out from the left, and among equals in an order that keeps neighbours together.
    let mut starts = depth_first_order(&neighbours);
    starts.sort_by_key(|&node| columns[node]);
    let rows = assign_rows(&starts, &blocked_by_node, &columns);

    columns.into_iter().zip(rows).map(|(column, row)| Cell { column, row }).collect()
}

/// Puts each node one column to the right of its rightmost blocker. In a cycle, some edge has to point back.
fn assign_columns(blocked_by_node: &[Vec<usize>]) -> Vec<usize> {
    let mut graph = DiGraph::<(), (), usize>::default();
    let nodes: Vec<NodeIndex<usize>> = blocked_by_node.iter().map(|_| graph.add_node(())).collect();
    for (blocker, blocked) in blocked_by_node.iter().enumerate() {
        graph.extend_with_edges(blocked.iter().map(|&node| (nodes[blocker], nodes[node])));
    }

    let mut columns = vec![0; blocked_by_node.len()];
    let mut is_settled = vec![false; blocked_by_node.len()];
    // The components come in reverse topological order.
    for blocker in kosaraju_scc(&graph).into_iter().rev().flatten().map(NodeIndex::index) {
        is_settled[blocker] = true;
        for &node in blocked_by_node[blocker].iter().filter(|&&node| !is_settled[node]) {
            columns[node] = columns[node].max(columns[blocker] + 1);
        }
    }
    columns
}

/// Lays out each start and the work that waits for it as a tree, under the trees before it.
fn assign_rows(starts: &[usize], blocked_by_node: &[Vec<usize>], columns: &[usize]) -> Vec<usize> {
    let mut rows = vec![None; columns.len()];
    let mut first_free_row = vec![0; columns.len()];
    let mut row_count = 0;

    for &start in starts {
        // A start that leads to nothing new needs no rows beside it, so it may fill a gap.
        let has_tree = blocked_by_node[start].iter().any(|&node| rows[node].is_none());
        let mut to_place = vec![(start, if has_tree { row_count } else { 0 })];

        while let Some((node, highest_row)) = to_place.pop() {
            if rows[node].is_some() {
                continue;
            }
            let row = first_free_row[columns[node]].max(highest_row);
            rows[node] = Some(row);
            first_free_row[columns[node]] = row + 1;
            row_count = row_count.max(row + 1);
            to_place.extend(blocked_by_node[node].iter().rev().map(|&blocked| (blocked, row)));
        }
    }
    rows.into_iter().flatten().collect()
}

/// Every node, in the order in which a depth-first search from the first one meets them.
fn depth_first_order(neighbours: &[Vec<usize>]) -> Vec<usize> {
    let mut order = Vec::new();
    let mut is_met = vec![false; neighbours.len()];
    let mut to_visit = Vec::from_iter((0..neighbours.len()).rev());
    while let Some(node) = to_visit.pop() {
        if !is_met[node] {
            is_met[node] = true;
            order.push(node);
            to_visit.extend(neighbours[node].iter().rev());
        }
    }
    order
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const NODE_COUNT: usize = 12;

    fn arrows_of(kind: ArrowKind, pairs: &[(usize, usize)]) -> Vec<Arrow> {
        pairs.iter().filter(|(tail, head)| tail != head).map(|&(tail, head)| Arrow { tail, head, kind }).collect()
    }

    fn columns_of(arrows: &[Arrow]) -> Vec<usize> {
        place(NODE_COUNT, arrows).iter().map(|cell| cell.column).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn no_two_boxes_share_a_cell_even_in_a_cycle(pairs in prop::collection::vec((0..NODE_COUNT, 0..NODE_COUNT), 0..30)) {
            let cells = place(NODE_COUNT, &arrows_of(ArrowKind::Blocks, &pairs));

            prop_assert_eq!(cells.len(), NODE_COUNT);
            for (index, cell) in cells.iter().enumerate() {
                prop_assert!(!cells[..index].contains(cell));
            }
        }

        #[test]
        fn blocking_edges_alone_set_the_columns(
            pairs in prop::collection::vec((0..NODE_COUNT, 0..NODE_COUNT), 0..20),
            other_pairs in prop::collection::vec((0..NODE_COUNT, 0..NODE_COUNT), 0..20),
        ) {
            let acyclic: Vec<_> = pairs.iter().map(|&(one, other)| (one.max(other), one.min(other))).collect();
            let blocking = arrows_of(ArrowKind::Blocks, &acyclic);
            let columns = columns_of(&blocking);
            prop_assert!(blocking.iter().all(|arrow| columns[arrow.tail] < columns[arrow.head]));

            for kind in [ArrowKind::Parent, ArrowKind::Relates] {
                prop_assert_eq!(&columns_of(&[blocking.clone(), arrows_of(kind, &other_pairs)].concat()), &columns);
            }
        }
    }
}
