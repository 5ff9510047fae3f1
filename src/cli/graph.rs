//! `braid graph`: the dependency graph as Mermaid or DOT. An arrow points from a strand to what it depends on.

use std::collections::HashMap;

use braid_base::error::Result;
use braid_base::text::shortened;
use braid_core::{EdgeType, Status};
use braid_tracker::ops::graph::{self, GraphEdge, GraphNode, Subgraph};
use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::Serialize;

use super::Shell;
use super::render::line;

#[derive(Args)]
pub struct Graph {
    /// Only this strand, all that it depends on, and all that depends on it
    id: Option<String>,
    /// The language to write
    #[arg(long, default_value = "mermaid")]
    format: Format,
    /// Include closed strands
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, ValueEnum, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    Mermaid,
    Dot,
}

#[derive(Serialize, JsonSchema)]
pub struct Drawn {
    format: Format,
    graph: String,
    #[serde(flatten)]
    drawing: Subgraph,
}

impl Graph {
    pub fn run(self, shell: &mut Shell) -> Result<()> {
        let drawing = shell.ask(graph::GraphQuery {
            id: self.id,
            include_closed: self.all,
            max_nodes: usize::MAX,
            only_linked: false,
        })?;
        let drawn = Drawn { format: self.format, graph: self.format.write(&drawing), drawing };
        shell.out.result(&drawn, || drawn.graph.clone())
    }
}

impl Format {
    /// Nodes are numbered, so that users' text is only ever inside a quoted label.
    fn write(self, drawing: &Subgraph) -> String {
        let numbers: HashMap<_, _> = drawing.nodes.iter().map(|node| &node.id).zip(0..).collect();
        let node = |GraphNode { id, title, status, .. }: &GraphNode| {
            let (n, label, is_closed) =
                (numbers[id], self.quoted(&format!("{id}: {}", shortened(title, 120))), *status == Status::CLOSED);
            match self {
                Self::Mermaid => format!("  n{n}[{label}]{}", if is_closed { ":::closed" } else { "" }),
                Self::Dot => {
                    format!("  n{n} [label={label}{}];", if is_closed { ", color=gray, fontcolor=gray" } else { "" })
                }
            }
        };
        let edge = |GraphEdge { from, to, r#type }: &GraphEdge| {
            let (from, to, label) = (numbers[from], numbers[to], self.quoted(r#type));
            match (self, r#type.blocks()) {
                (Self::Mermaid, _) if *r#type == EdgeType::BLOCKS => format!("  n{from} --> n{to}"),
                (Self::Mermaid, blocks) => format!("  n{from} {}|{label}| n{to}", if blocks { "-->" } else { "-.->" }),
                (Self::Dot, _) if *r#type == EdgeType::BLOCKS => format!("  n{from} -> n{to};"),
                (Self::Dot, blocks) => {
                    format!("  n{from} -> n{to} [label={label}{}];", if blocks { "" } else { ", style=dashed" })
                }
            }
        };
        let (first, last) = match self {
            Self::Mermaid => ("flowchart RL", "  classDef closed opacity:0.5"),
            Self::Dot => ("digraph braid {\n  rankdir=RL;\n  node [shape=box];", "}"),
        };
        let body = drawing.nodes.iter().map(node).chain(drawing.edges.iter().map(edge));
        [first.to_owned()].into_iter().chain(body).chain([last.to_owned()]).collect::<Vec<_>>().join("\n")
    }

    fn quoted(self, text: &str) -> String {
        let escape = |c: char| match (self, c) {
            (Self::Mermaid, c) if c.is_ascii_punctuation() && !"-_.,:/?!'".contains(c) => format!("#{};", u32::from(c)),
            (Self::Dot, '"' | '\\') => format!("\\{c}"),
            (Self::Dot, '&') => "&amp;".to_owned(),
            (_, c) => c.to_string(),
        };
        format!("\"{}\"", line(text).chars().map(escape).collect::<String>())
    }
}
