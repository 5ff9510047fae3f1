//! The dependency graph, whole or around one strand.

use std::collections::{HashSet, VecDeque};
use std::ops::ControlFlow;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Query, View};
use crate::error::Result;
use crate::skein::{EdgeType, Status, Strand, StrandId};
use crate::store::{Scope, parse};

pub struct Graph {
    /// All that this strand depends on and all that depends on it, or with none, every strand that is not closed.
    pub id: Option<String>,
    pub with_closed: bool,
    pub most: usize,
    /// Whether to leave out strands with no edge, when the graph is of the whole skein.
    pub only_linked: bool,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Drawing {
    pub nodes: Vec<Node>,
    pub edges: Vec<Arrow>,
    #[serde(skip)]
    pub is_cut: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Node {
    pub id: StrandId,
    pub title: String,
    pub status: Status,
    pub priority: i64,
}

/// `from` depends on `to`.
#[derive(Serialize, JsonSchema)]
pub struct Arrow {
    pub from: StrandId,
    pub to: StrandId,
    pub r#type: EdgeType,
}

impl Drawing {
    fn add(&mut self, strand: Strand, most: usize) -> ControlFlow<()> {
        self.is_cut = self.nodes.len() == most;
        if self.is_cut {
            return ControlFlow::Break(());
        }
        let Strand { id, title, status, priority, dependencies, .. } = strand;
        self.edges.extend(dependencies.into_values().map(|edge| Arrow {
            from: id.clone(),
            to: edge.depends_on_id,
            r#type: edge.r#type,
        }));
        self.nodes.push(Node { id, title, status, priority });
        ControlFlow::Continue(())
    }
}

impl Graph {
    /// Nearest first, so that a graph that is cut keeps what matters most.
    fn walk(
        &self,
        view: &View<'_>,
        starts: Vec<StrandId>,
        drawing: &mut Drawing,
        drawn: &mut HashSet<StrandId>,
    ) -> Result<()> {
        let mut due: VecDeque<_> = starts.into_iter().flat_map(|id| [(id.clone(), true), (id, false)]).collect();
        let mut seen: HashSet<_> = due.iter().cloned().collect();
        while let Some((id, is_outgoing)) = due.pop_front() {
            if drawn.insert(id.clone())
                && view.store.strand(&id)?.is_some_and(|strand| drawing.add(strand, self.most).is_break())
            {
                break;
            }
            for link in if is_outgoing { view.store.outgoing(&id)? } else { view.store.incoming(&id)? } {
                let is_wanted =
                    link.status.is_some_and(|status| self.id.is_some() || self.with_closed || status != Status::CLOSED);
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

impl Query for Graph {
    type Output = Drawing;

    fn answer(self, view: &View<'_>) -> Result<Drawing> {
        let (mut drawing, mut drawn) = (Drawing::default(), HashSet::new());
        match &self.id {
            Some(id) => self.walk(view, vec![view.resolve(id)?.id], &mut drawing, &mut drawn)?,
            None => view.store.scan(
                &if self.with_closed { Scope::All } else { Scope::Unclosed }.into(),
                &[],
                |_, json| {
                    let (id, before) = (parse::<Strand>(json)?.id, (drawing.nodes.len(), drawing.edges.len()));
                    if !drawn.contains(&id) {
                        self.walk(view, vec![id], &mut drawing, &mut drawn)?;
                    }
                    if self.only_linked && drawing.nodes.len() == before.0 + 1 {
                        drawing.nodes.pop();
                        drawing.edges.truncate(before.1);
                    }
                    Ok(if drawing.is_cut { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
                },
            )?,
        }
        let kept: HashSet<_> = drawing.nodes.iter().map(|node| &node.id).collect();
        drawing.edges.retain(|edge| kept.contains(&edge.to));
        Ok(drawing)
    }
}
