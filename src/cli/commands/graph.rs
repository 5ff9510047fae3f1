//! `braid graph` prints the dependency graph as Mermaid or DOT. An arrow points from a strand to what it depends on.
//!
//! The nodes are called `n0`, `n1` and so on. So any text that users wrote, even a strand's id, appears only inside
//! a quoted label, where it cannot be read as syntax.

use std::collections::HashMap;

use braid_base::error::Result;
use braid_base::text::shortened;
use braid_core::{EdgeType, Status};
use braid_tracker::ops::graph::{GraphNode, GraphQuery, Subgraph};
use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::context::CommandContext;
use crate::cli::text;

const MAX_TITLE_BYTES: usize = 120;
/// The punctuation that means nothing to Mermaid inside a label.
const PLAIN_IN_MERMAID: &str = "-_.,:/?!'";

#[derive(Args)]
pub struct GraphArgs {
    /// Only this strand, with what it depends on, what depends on it, and what blocks its children
    id: Option<String>,
    /// The language to write
    #[arg(long, default_value = "mermaid")]
    format: Language,
    /// Include closed strands
    #[arg(long)]
    all: bool,
}

#[derive(Clone, Copy, ValueEnum, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Language {
    Mermaid,
    Dot,
}

/// The graph's text, beside the nodes and edges that it was written from.
#[derive(Serialize, JsonSchema)]
// `Drawn` is its title in the published schema.
#[schemars(rename = "Drawn", description = "")]
pub struct GraphResult {
    format: Language,
    graph: String,
    #[serde(flatten)]
    subgraph: Subgraph,
}

pub fn run(context: &mut CommandContext, args: GraphArgs) -> Result<()> {
    let request = GraphQuery { id: args.id, include_closed: args.all };
    let subgraph = context.query(request)?;

    let result = GraphResult { format: args.format, graph: args.format.write_graph(&subgraph), subgraph };
    context.out.print(&result, || result.graph.clone())
}

impl Language {
    /// The whole text of the graph in this language: a line for each node, and then a line for each edge.
    fn write_graph(self, subgraph: &Subgraph) -> String {
        let mut lines = vec![self.opening().to_owned()];

        let mut node_numbers = HashMap::new();
        for (number, node) in subgraph.nodes.iter().enumerate() {
            node_numbers.insert(&node.id, number);
            lines.push(self.node_line(number, node));
        }
        for edge in &subgraph.edges {
            lines.push(self.edge_line(node_numbers[&edge.from], node_numbers[&edge.to], &edge.r#type));
        }

        lines.push(self.closing().to_owned());
        lines.join("\n")
    }

    fn opening(self) -> &'static str {
        match self {
            Self::Mermaid => "flowchart RL",
            Self::Dot => "digraph braid {\n  rankdir=RL;\n  node [shape=box];",
        }
    }

    fn closing(self) -> &'static str {
        match self {
            Self::Mermaid => "  classDef closed opacity:0.5",
            Self::Dot => "}",
        }
    }

    /// The line that declares the node `n{number}`, labelled with its id and title. A closed strand is drawn faint.
    fn node_line(self, number: usize, node: &GraphNode) -> String {
        let label = self.quoted(&format!("{}: {}", node.id, shortened(&node.title, MAX_TITLE_BYTES)));
        let is_closed = node.status == Status::CLOSED;

        match self {
            Self::Mermaid if is_closed => format!("  n{number}[{label}]:::closed"),
            Self::Mermaid => format!("  n{number}[{label}]"),
            Self::Dot if is_closed => format!("  n{number} [label={label}, color=gray, fontcolor=gray];"),
            Self::Dot => format!("  n{number} [label={label}];"),
        }
    }

    /// The line that draws an arrow between the nodes numbered `from` and `to`.
    ///
    /// The arrow is labelled with the edge's type, unless that is `blocks`. It is dashed if the type does not block.
    fn edge_line(self, from: usize, to: usize, edge_type: &EdgeType) -> String {
        let label = self.quoted(edge_type);
        let is_plain = *edge_type == EdgeType::BLOCKS;

        match self {
            Self::Mermaid if is_plain => format!("  n{from} --> n{to}"),
            Self::Mermaid if edge_type.blocks() => format!("  n{from} -->|{label}| n{to}"),
            Self::Mermaid => format!("  n{from} -.->|{label}| n{to}"),
            Self::Dot if is_plain => format!("  n{from} -> n{to};"),
            Self::Dot if edge_type.blocks() => format!("  n{from} -> n{to} [label={label}];"),
            Self::Dot => format!("  n{from} -> n{to} [label={label}, style=dashed];"),
        }
    }

    /// A label in quotes, in which no character can be read as syntax or markup.
    fn quoted(self, label: &str) -> String {
        let label = text::line(label);
        let escaped = match self {
            Self::Mermaid => escape_for_mermaid(&label),
            Self::Dot => label.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"),
        };
        format!("\"{escaped}\"")
    }
}

/// Replaces each punctuation mark that Mermaid could read as syntax with its numeric escape, such as `#34;` for `"`.
fn escape_for_mermaid(label: &str) -> String {
    let mut escaped = String::new();
    for character in label.chars() {
        if character.is_ascii_punctuation() && !PLAIN_IN_MERMAID.contains(character) {
            escaped += &format!("#{};", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}
