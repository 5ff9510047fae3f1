//! Steps that write large plans, and measure what they leave in the skein and its log.
//!
//! A *plan* is a JSON file of strands that are to be created together. Its strands refer to each other by keys.

use std::fs;

use cucumber::{given, then};
use serde_json::json;

use super::arguments::Optional;
use crate::world::World;

/// An edge of a plan.
struct Edge {
    /// The number of the strand that is blocked.
    blocked: usize,
    /// The key or id of the strand that blocks it.
    blocker: String,
}

#[given(regex = r#"^a plan of (\d+) strands and (\d+) edges in "([^"]+)"(?:, the last of them to "([^"]+)")?$"#)]
fn write_plan(world: &mut World, strand_count: usize, edge_count: usize, file: String, last_blocker: Optional<String>) {
    let mut edges = forward_edges(strand_count, edge_count);
    if let Some(blocker) = last_blocker.text() {
        edges[edge_count - 1].blocker = blocker.to_owned();
    }

    let mut strands = Vec::new();
    for number in 0..strand_count {
        let blockers: Vec<_> = edges.iter().filter(|edge| edge.blocked == number).map(|edge| &edge.blocker).collect();
        strands.push(json!({"key": plan_key(number), "title": format!("Step {number}"), "blocked_by": blockers}));
    }
    let plan = json!({"strands": strands});
    fs::write(world.machine().path(&file), plan.to_string()).unwrap();
}

/// Makes `edge_count` edges with no cycle. First each strand is blocked by the strand one place after it, then by the
/// strand two places after it, and so on. So every edge names a key that comes later in the plan.
fn forward_edges(strand_count: usize, edge_count: usize) -> Vec<Edge> {
    let mut edges = Vec::new();
    for distance in 1..strand_count {
        for blocked in 0..strand_count - distance {
            if edges.len() == edge_count {
                return edges;
            }
            edges.push(Edge { blocked, blocker: plan_key(blocked + distance) });
        }
    }
    edges
}

fn plan_key(number: usize) -> String {
    format!("k{number}")
}

#[then(regex = r"^the skein has (\d+) strands and (\d+) edges$")]
async fn skein_has_size(world: &mut World, strand_count: usize, edge_count: usize) {
    world.assert_no_unexpected_failure();
    let records = world.exported_records().await;
    let edge_maps = records.iter().filter_map(|record| record["dependencies"].as_object());
    let edges_found: usize = edge_maps.map(|edges| edges.len()).sum();
    assert_eq!((records.len(), edges_found), (strand_count, edge_count));
}

#[given("I have measured the log")]
async fn measure_log(world: &mut World) {
    world.measured_log_length = Some(log_length(world).await);
}

#[then(regex = r"^the log is longer by (\d+)$")]
async fn log_is_longer(world: &mut World, added_entries: u64) {
    let length_before = world.measured_log_length.expect("a measured log");
    let length_now = log_length(world).await;
    assert_eq!(length_now - length_before, added_entries);
}

/// The number of entries that have ever been appended to the skein's log.
async fn log_length(world: &World) -> u64 {
    world.assert_no_unexpected_failure();
    let mut client = world.connect_bare_client().await;
    let opened = client.open_log().await;
    opened["head"].as_u64().expect("the log's head")
}
