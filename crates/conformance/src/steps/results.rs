//! Steps that judge the JSON and the listings that the last action gave back.

use cucumber::gherkin::Step;
use cucumber::then;
use jiff::Timestamp;
use serde_json::Value;

use crate::checks::pattern::{ExtraKeys, assert_matches, matches};
use crate::text::list_items;
use crate::world::World;

/// Matches the last result or the whole JSON-RPC reply against a pattern. `pointer` is a JSON pointer to the part to
/// match. If the step has no `at`, it is empty, which means the whole value.
#[then(regex = r#"(?s)^the (result|reply)(?: at "([^"]*)")? (has|is)([ :].*)$"#)]
fn json_matches(world: &mut World, step: &Step, part: String, pointer: String, extra_keys: ExtraKeys, pattern: String) {
    let outcome = world.outcome();
    let whole = if part == "reply" { &outcome.reply } else { &outcome.result };
    let actual = whole.pointer(&pointer).expect("a value at that place");
    assert_matches(actual, &world.expand_json(&pattern, step), extra_keys);
}

#[then(regex = r#"^the result at "([^"]+)" includes (.+)$"#)]
fn array_includes(world: &mut World, step: &Step, pointer: String, pattern: String) {
    let result = &world.outcome().result;
    let items = result.pointer(&pointer).and_then(Value::as_array).expect("an array at that place");
    let pattern = world.expand_json(&pattern, step);
    assert!(items.iter().any(|item| matches(item, &pattern)), "no item matches");
}

#[then(regex = r#"^the time at "([^"]+)" lies between "([^"]+)" and "([^"]+)"$"#)]
fn time_lies_between(world: &mut World, pointer: String, earliest: String, latest: String) {
    let result = &world.outcome().result;
    let found: Timestamp = result.pointer(&pointer).and_then(Value::as_str).expect("a time").parse().unwrap();
    let earliest: Timestamp = world.expand(&earliest).parse().unwrap();
    let latest: Timestamp = world.expand(&latest).parse().unwrap();
    assert!((earliest..=latest).contains(&found), "{found} is outside {earliest} to {latest}");
}

#[then(regex = r#"^it lists "([^"]*)"$"#)]
fn it_lists(world: &mut World, ids: String) {
    assert_eq!(world.outcome().listed_ids(), list_items(&world.expand(&ids)));
}

#[then(regex = r"^it lists (\d+) strands$")]
fn it_lists_so_many(world: &mut World, count: usize) {
    assert_eq!(world.outcome().listed_ids().len(), count);
}

#[then(regex = r"^it lists the same as `braid ([^`]+)`$")]
async fn it_lists_the_same_as(world: &mut World, arguments: String) {
    let arguments: Vec<_> = arguments.split(' ').collect();
    let other_listing = world.query_skein(&arguments).await;
    assert_eq!(world.outcome().listed_ids(), other_listing.listed_ids());
}

#[then("it returns the whole export")]
async fn it_returns_the_export(world: &mut World) {
    let export = world.export().await;
    assert!(world.outcome().result["jsonl"] == export, "it differs from:\n{export}");
}

#[then("the text block repeats the result")]
fn text_block_repeats_result(world: &mut World) {
    let outcome = world.outcome();
    let text_as_json: Option<Value> = outcome.output.parse().ok();
    assert_eq!(text_as_json.as_ref(), Some(&outcome.result));
}
