//! Steps that judge side effects: on the skein, on files, and on subscribers.

use std::{fs, os::unix::fs::PermissionsExt};

use cucumber::{gherkin::Step, then};
use serde_json::Value;

use crate::{
    invariants::exported_records,
    machine::in_time,
    outcome::Status,
    pattern::{Keys, assert_matches, matches},
    placeholders::items,
    world::World,
};

async fn records(world: &World) -> Vec<Value> {
    world.outcome();
    exported_records(&world.export().await)
}

#[then("nothing has changed")]
async fn unchanged(world: &mut World) {
    world.outcome();
    world.assert_unchanged().await;
}

#[then(regex = r#"(?s)^strand "([^"]+)" (has|is)([ :].*)$"#)]
async fn strand(world: &mut World, step: &Step, id: String, verb: String, pattern: String) {
    let (id, records) = (world.text(&id), records(world).await);
    let record = records.iter().find(|record| record["id"] == id);
    let record = record.unwrap_or_else(|| panic!("the export has no strand {id}"));
    let keys = if verb == "is" { Keys::Exactly } else { Keys::AtLeast };
    assert_matches(record, &world.json(&pattern, step), keys);
}

#[then(regex = r#"^the skein holds "([^"]*)"$"#)]
async fn holds(world: &mut World, ids: String) {
    let records = records(world).await;
    let found: Vec<_> = records.iter().filter_map(|r| r["id"].as_str()).collect();
    assert_eq!(found, items(&world.text(&ids)));
}

#[then(regex = r#"^the (ready|blocked) strands are "([^"]*)"$"#)]
async fn queue_is(world: &mut World, queue: String, ids: String) {
    world.outcome();
    let found = world.observe(&[&queue, "--json"]).await.listed_ids();
    assert_eq!(found, items(&world.text(&ids)));
}

#[then(regex = r#"^there is no file "([^"]+)"$"#)]
fn no_file(world: &mut World, name: String) {
    assert!(!world.machine().path(&name).exists(), "it exists");
}

/// For a `folder`, the path may also name a file in it.
#[then(regex = r#"^the (file|folder of) "([^"]+)" has mode (\d+)$"#)]
fn has_mode(world: &mut World, kind: String, name: String, mode: String) {
    let mut path = world.machine().path(&world.text(&name));
    if kind != "file" && path.is_file() {
        path.pop();
    }
    let found = fs::metadata(path).expect("the path").permissions().mode();
    assert_eq!(format!("{:04o}", found & 0o777), mode);
}

/// Reads the resource after each notice, as a subscriber does, until it fits.
#[then(regex = r#"^I am notified, and "([^"]+)" (?:has (.+)|is gone)$"#)]
async fn notified(world: &mut World, step: &Step, uri: String, pattern: String) {
    world.outcome();
    in_time("a notice of that", async {
        loop {
            world.server().await.await_update(&uri).await;
            world.read(&uri).await;
            if pattern.is_empty() {
                if world.last.status == Status::ProtocolError {
                    return world.expect_failure(&[Status::ProtocolError]);
                }
            } else if matches(&world.outcome().result, &world.json(&pattern, step)) {
                return;
            }
        }
    })
    .await
}

#[then(regex = r#"^I am notified, and reading "([^"]+)" fails, saying (.+)$"#)]
async fn notified_of_failure(world: &mut World, step: &Step, uri: String, fragments: String) {
    notified(world, step, uri, String::new()).await;
    super::results::fails(world, step, fragments);
}

#[then(regex = r#"^in time "([^"]+)" has (.+)$"#)]
async fn in_time_has(world: &mut World, step: &Step, uri: String, pattern: String) {
    world.outcome();
    world.await_resource(&uri, &world.json(&pattern, step)).await;
}

#[then(regex = r#"^I have had at most (\d+) notices of "([^"]+)"$"#)]
async fn few_notices(world: &mut World, most: usize, uri: String) {
    let updates = &world.server().await.updates;
    let count = updates.iter().filter(|updated| **updated == uri).count();
    assert!(count <= most, "there were {count}");
}

/// Looks with a command, to which it adds `--json`.
#[then(regex = r"(?s)^(in time |)(?:for ([a-z]+), )?`([^`]+)` (has|includes|counts)([ :].*)$")]
async fn shows(world: &mut World, step: &Step, wait: String, name: String, line: String, verb: String, text: String) {
    world.outcome();
    if !name.is_empty() {
        world.visit(&name).await;
    }
    let pattern = world.json(&text, step);
    let holds = |seen: &Value| match verb.as_str() {
        "has" => matches(seen, &pattern),
        "includes" => seen.as_array().expect("a list").iter().any(|item| matches(item, &pattern)),
        _ => pattern == seen.as_array().expect("a list").len(),
    };
    let seen = world.await_look(&line, |seen| wait.is_empty() || holds(seen)).await;
    if verb == "has" {
        assert_matches(&seen, &pattern, Keys::AtLeast);
    }
    assert!(holds(&seen), "it gives {seen}");
}
