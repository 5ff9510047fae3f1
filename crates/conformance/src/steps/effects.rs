//! Steps that judge side effects: on the skein, on files, and on subscribers.

use cucumber::gherkin::Step;
use cucumber::then;
use serde_json::Value;

use super::arguments::{Optional, Timing, as_list};
use super::failures::assert_failed_saying;
use crate::checks::pattern::{ExtraKeys, assert_matches, matches};
use crate::outcome::Status;
use crate::system::files::permission_bits;
use crate::system::wait::with_deadline;
use crate::text::list_items;
use crate::world::World;

#[then("nothing has changed")]
async fn nothing_has_changed(world: &mut World) {
    world.assert_no_unexpected_failure();
    world.assert_unchanged().await;
}

#[then(regex = r#"(?s)^strand "([^"]+)" (has|is)([ :].*)$"#)]
async fn strand_matches(world: &mut World, step: &Step, id: String, extra_keys: ExtraKeys, pattern: String) {
    world.assert_no_unexpected_failure();
    let id = world.expand(&id);
    let records = world.exported_records().await;

    let Some(record) = records.iter().find(|record| record["id"] == id) else {
        panic!("the export has no strand {id}");
    };
    assert_matches(record, &world.expand_json(&pattern, step), extra_keys);
}

#[then(regex = r#"^the skein holds "([^"]*)"$"#)]
async fn skein_holds(world: &mut World, ids: String) {
    world.assert_no_unexpected_failure();
    let records = world.exported_records().await;
    let found: Vec<_> = records.iter().filter_map(|record| record["id"].as_str()).collect();
    assert_eq!(found, list_items(&world.expand(&ids)));
}

#[then(regex = r#"^the (ready|blocked) strands are "([^"]*)"$"#)]
async fn command_lists(world: &mut World, subcommand: String, ids: String) {
    world.assert_no_unexpected_failure();
    let listing = world.query_skein(&[&subcommand, "--json"]).await;
    assert_eq!(listing.listed_ids(), list_items(&world.expand(&ids)));
}

#[then(regex = r#"^there is no file "([^"]+)"$"#)]
fn there_is_no_file(world: &mut World, file: String) {
    assert!(!world.machine().path(&file).exists(), "it exists");
}

/// After `folder of`, the path may be that of the folder or of a file in it.
#[then(regex = r#"^the (file|folder of) "([^"]+)" has mode (\d+)$"#)]
fn path_has_mode(world: &mut World, kind: String, path: String, octal_mode: String) {
    let mut path = world.machine().path(&world.expand(&path));
    if kind == "folder of" && path.is_file() {
        path.pop();
    }
    assert_eq!(format!("{:04o}", permission_bits(&path)), octal_mode);
}

/// Waits for notices about a resource until it matches the pattern or, for `is gone`, until reading it fails.
#[then(regex = r#"^I am notified, and "([^"]+)" (?:has (.+)|is gone)$"#)]
async fn notified_of_change(world: &mut World, step: &Step, uri: String, pattern: Optional<String>) {
    match pattern.text() {
        Some(pattern) => {
            let has_pattern = |world: &World| matches(&world.outcome().result, &world.expand_json(pattern, step));
            read_after_each_notice(world, &uri, has_pattern).await;
        }
        None => await_failing_read(world, &uri).await,
    }
}

#[then(regex = r#"^I am notified, and reading "([^"]+)" fails, saying (.+)$"#)]
async fn notified_of_failure(world: &mut World, step: &Step, uri: String, quoted_fragments: String) {
    await_failing_read(world, &uri).await;
    assert_failed_saying(world, step, &quoted_fragments);
}

async fn await_failing_read(world: &mut World, uri: &str) {
    read_after_each_notice(world, uri, |world| world.last.status == Status::ProtocolError).await;
    world.accept_status(&[Status::ProtocolError]);
}

/// Does what a subscriber does: waits for a notice, then reads the resource. It repeats that until `is_done`.
async fn read_after_each_notice(world: &mut World, uri: &str, is_done: impl Fn(&World) -> bool) {
    world.assert_no_unexpected_failure();
    with_deadline("a notice of that", async {
        loop {
            world.server().await.await_update(uri).await;
            world.read_resource(uri).await;
            if is_done(world) {
                return;
            }
        }
    })
    .await;
}

#[then(regex = r#"^in time "([^"]+)" has (.+)$"#)]
async fn resource_eventually_matches(world: &mut World, step: &Step, uri: String, pattern: String) {
    world.assert_no_unexpected_failure();
    let pattern = world.expand_json(&pattern, step);
    world.read_resource_until(&uri, &pattern).await;
}

#[then(regex = r#"^I have had at most (\d+) notices of "([^"]+)"$"#)]
async fn notices_are_few(world: &mut World, most: usize, uri: String) {
    let updated_uris = &world.server().await.updated_uris;
    let count = updated_uris.iter().filter(|updated| **updated == uri).count();
    assert!(count <= most, "there were {count}");
}

/// Runs the command with `--json`, and checks its result. The verb `has` matches the result against a pattern,
/// `includes` looks for an item that matches a pattern, and `counts` checks the number of items.
#[then(regex = r"(?s)^(in time |)(?:for ([a-z]+), )?`([^`]+)` (has|includes|counts)([ :].*)$")]
async fn query_gives(
    world: &mut World,
    step: &Step,
    timing: Timing,
    name: Optional<String>,
    line: String,
    verb: String,
    expected: String,
) {
    world.assert_no_unexpected_failure();
    if let Some(name) = name.text() {
        world.switch_to(name).await;
    }

    let expected = world.expand_json(&expected, step);
    let is_as_expected = |result: &Value| match verb.as_str() {
        "has" => matches(result, &expected),
        "includes" => as_list(result).iter().any(|item| matches(item, &expected)),
        "counts" => expected == as_list(result).len(),
        _ => unreachable!("the step has no other verb"),
    };
    let result = timing.query(world, &line, is_as_expected).await;

    if verb == "has" {
        // This failure points to the first difference.
        assert_matches(&result, &expected, ExtraKeys::Allowed);
    } else {
        assert!(is_as_expected(&result), "it gives {result}");
    }
}
