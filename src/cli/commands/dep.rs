//! `braid dep` adds, removes and shows the edges between strands.

use braid_base::error::Result;
use braid_core::rules::graph::format_cycle;
use braid_tracker::ops::deps::{Cycles, DepAdd, DepCycles, DepList, DepRemove, Neighbour, Neighbours};
use braid_tracker::ops::tree::{DepTree, Tree};
use clap::Subcommand;

use crate::cli::context::CommandContext;
use crate::cli::text;

#[derive(Subcommand)]
pub enum DepCommand {
    /// Make ID depend on TARGET
    Add(DepAdd),
    /// Remove the edges from ID to TARGET
    Remove(DepRemove),
    /// List a strand's edges, both ways
    List(DepList),
    /// Show a strand's descendants
    Tree(DepTree),
    /// List cycles among blocking and parent-child edges
    Cycles(DepCycles),
}

pub fn run(context: &mut CommandContext, command: DepCommand) -> Result<()> {
    match command {
        DepCommand::Add(request) => {
            let saved = context.mutate(request)?;
            context.out.print(&saved, || text::line(format!("{}: {}", saved.result.issue.id, saved.result.key)))
        }
        DepCommand::Remove(request) => {
            let saved = context.mutate(request)?;
            context.out.print(&saved, || text::line(&saved.result.id))
        }
        DepCommand::List(request) => {
            let neighbours = context.query(request)?;
            context.out.print(&neighbours, || neighbours_text(&neighbours))
        }
        DepCommand::Tree(request) => {
            let tree = context.query(request)?;
            context.out.print(&tree, || tree_text(&tree))
        }
        DepCommand::Cycles(request) => {
            let cycles = context.query(request)?;
            context.out.print(&cycles, || cycles_text(&cycles))
        }
    }
}

fn neighbours_text(neighbours: &Neighbours) -> String {
    let outgoing = neighbours.outgoing.iter().map(|neighbour| neighbour_line("outgoing", neighbour));
    let incoming = neighbours.incoming.iter().map(|neighbour| neighbour_line("incoming", neighbour));
    text::lines(outgoing.chain(incoming))
}

fn neighbour_line(direction: &str, neighbour: &Neighbour) -> String {
    format!("{direction}  {} ({}) [{}]", neighbour.id, neighbour.dep_type, neighbour.status)
}

/// One line for each strand, indented by its depth.
fn tree_text(root: &Tree) -> String {
    let mut lines = Vec::new();
    let mut to_visit = vec![(0, root)];

    while let Some((depth, node)) = to_visit.pop() {
        let indent = "  ".repeat(depth);
        let remark = if node.cycle {
            " (cycle)"
        } else if node.truncated {
            " (truncated)"
        } else {
            ""
        };
        lines.push(format!("{indent}{}  {}  [{}]{remark}", node.id, node.title, node.status));

        // The last child is pushed first, so that the first is visited next.
        for child in node.children.iter().rev() {
            to_visit.push((depth + 1, child));
        }
    }
    text::lines(lines)
}

fn cycles_text(found: &Cycles) -> String {
    if found.cycles.is_empty() {
        return "no cycles".to_owned();
    }
    text::lines(found.cycles.iter().map(format_cycle))
}
