//! Steps that write large plans, and measure what they leave in the skein and its log.

use std::fs;

use cucumber::{given, then};
use serde_json::json;

use crate::{bare_client::BareClient, invariants::exported_records, world::World};

/// Each strand is blocked by the next few, so that every target is a key that has yet to come.
#[given(regex = r#"^a plan of (\d+) strands and (\d+) edges in "([^"]+)"(?:, the last of them to "([^"]+)")?$"#)]
fn a_plan(world: &mut World, strands: usize, edges: usize, file: String, last_target: String) {
    let pairs = (1..strands).flat_map(|gap| (gap..strands).map(move |to| (to - gap, format!("k{to}"))));
    let mut pairs: Vec<_> = pairs.take(edges).collect();
    if !last_target.is_empty() {
        pairs[edges - 1].1 = last_target;
    }
    let item = |n| {
        let targets: Vec<_> = pairs.iter().filter(|(from, _)| *from == n).map(|(_, to)| to).collect();
        json!({"key": format!("k{n}"), "title": format!("Step {n}"), "blocked_by": targets})
    };
    let plan = json!({"strands": Vec::from_iter((0..strands).map(item))});
    fs::write(world.machine().path(&file), plan.to_string()).unwrap();
}

#[then(regex = r"^the skein has (\d+) strands and (\d+) edges$")]
async fn skein_size(world: &mut World, strands: usize, edges: usize) {
    world.outcome();
    let records = exported_records(&world.export().await);
    let found = records.iter().filter_map(|record| record["dependencies"].as_object()).flatten().count();
    assert_eq!((records.len(), found), (strands, edges));
}

async fn log_length(world: &World) -> u64 {
    world.outcome();
    let mut client = BareClient::connect(&world.relays[0], &world.secrets.0[0]).await;
    client.open(&client.access_key()).await["head"].as_u64().expect("the log's head")
}

#[given("I have measured the log")]
async fn measure_log(world: &mut World) {
    let length = log_length(world).await;
    world.remembered.insert("log length".into(), length.to_string());
}

#[then(regex = r"^the log is longer by (\d+)$")]
async fn log_is_longer(world: &mut World, entries: u64) {
    assert_eq!(log_length(world).await - world.remembered["log length"].parse::<u64>().unwrap(), entries);
}
