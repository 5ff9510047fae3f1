//! The dependency graph, whole or around one strand.

use std::collections::{HashSet, VecDeque};
use std::ops::ControlFlow;

use braid_base::error::Result;
use braid_core::{EdgeType, Status, Strand, StrandId};
use braid_system::sqlite::parse_json;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Query, View};
use crate::store::StrandScope;

pub struct GraphQuery {
    /// All that this strand depends on and all that depends on it, or with none, every strand that is not closed.
    pub id: Option<String>,
    pub include_closed: bool,
    pub max_nodes: usize,
    /// Whether to leave out strands with no edge, when the graph is of the whole skein.
    pub only_linked: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Subgraph {
    pub nodes: Vec<GraphNode>,
    pub edges: Vec<GraphEdge>,
    #[serde(skip)]
    pub is_truncated: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct GraphNode {
    pub id: StrandId,
    pub title: String,
    pub status: Status,
    pub priority: i64,
}

/// `from` depends on `to`.
#[derive(Serialize, JsonSchema)]
pub struct GraphEdge {
    pub from: StrandId,
    pub to: StrandId,
    pub r#type: EdgeType,
}

impl Subgraph {
    fn add(&mut self, strand: Strand, most: usize) -> ControlFlow<()> {
        self.is_truncated = self.nodes.len() == most;
        if self.is_truncated {
            return ControlFlow::Break(());
        }
        let Strand { id, title, status, priority, dependencies, .. } = strand;
        self.edges.extend(dependencies.into_values().map(|edge| GraphEdge {
            from: id.clone(),
            to: edge.depends_on_id,
            r#type: edge.r#type,
        }));
        self.nodes.push(GraphNode { id, title, status, priority });
        ControlFlow::Continue(())
    }
}

impl GraphQuery {
    /// Nearest first, so that a graph that is cut keeps what matters most.
    fn walk(
        &self,
        view: &View<'_>,
        starts: Vec<StrandId>,
        drawing: &mut Subgraph,
        drawn: &mut HashSet<StrandId>,
    ) -> Result<()> {
        let mut due: VecDeque<_> = starts.into_iter().flat_map(|id| [(id.clone(), true), (id, false)]).collect();
        let mut seen: HashSet<_> = due.iter().cloned().collect();
        while let Some((id, is_outgoing)) = due.pop_front() {
            if drawn.insert(id.clone())
                && view.store.strand(&id)?.is_some_and(|strand| drawing.add(strand, self.max_nodes).is_break())
            {
                break;
            }
            for link in if is_outgoing { view.store.dependencies(&id)? } else { view.store.dependents(&id)? } {
                let is_wanted = link
                    .status
                    .is_some_and(|status| self.id.is_some() || self.include_closed || status != Status::CLOSED);
                // The whole skein is walked a cluster at a time, which takes both ways from every strand.
                for way in
                    [true, false].into_iter().filter(|way| is_wanted && (self.id.is_none() || *way == is_outgoing))
                {
                    due.extend(seen.insert((link.id.clone(), way)).then(|| (link.id.clone(), way)));
                }
            }
        }
        Ok(())
    }
}

impl Query for GraphQuery {
    type Output = Subgraph;

    fn answer(self, view: &View<'_>) -> Result<Subgraph> {
        let (mut drawing, mut drawn) = (Subgraph::default(), HashSet::new());
        match &self.id {
            Some(id) => self.walk(view, vec![view.resolve(id)?.id], &mut drawing, &mut drawn)?,
            None => view.store.scan_records(
                &if self.include_closed { StrandScope::All } else { StrandScope::Unclosed }.into(),
                &[],
                |_, json| {
                    let (id, before) = (parse_json::<Strand>(json)?.id, (drawing.nodes.len(), drawing.edges.len()));
                    if !drawn.contains(&id) {
                        self.walk(view, vec![id], &mut drawing, &mut drawn)?;
                    }
                    if self.only_linked && drawing.nodes.len() == before.0 + 1 {
                        drawing.nodes.pop();
                        drawing.edges.truncate(before.1);
                    }
                    Ok(if drawing.is_truncated { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
                },
            )?,
        }
        let kept: HashSet<_> = drawing.nodes.iter().map(|node| &node.id).collect();
        drawing.edges.retain(|edge| kept.contains(&edge.to));
        Ok(drawing)
    }
}
