//! Steps that judge what the last action gave back.

use std::{collections::HashSet, fs};

use cucumber::{gherkin::Step, then};
use regex::Regex;
use serde_json::Value;

use crate::{
    outcome::Status,
    pattern::{Keys, assert_matches, matches},
    placeholders::items,
    world::World,
};

#[then("it succeeds")]
fn succeeds(world: &mut World) {
    assert!(world.last.status == Status::Success, "the action failed");
}

#[then(regex = r"(?s)^it is refused(?:, saying (.+))?$")]
async fn refused(world: &mut World, step: &Step, fragments: String) {
    world.expect_failure(&[Status::Exit(1), Status::ToolError]);
    fails(world, step, fragments);
    world.assert_unchanged().await;
}

#[then("it is refused or is a usage error")]
async fn refused_either_way(world: &mut World) {
    world.expect_failure(&[Status::Exit(1), Status::Exit(2)]);
    world.assert_unchanged().await;
}

/// For when there is no export to compare, or catching up with the relay has changed it.
#[then(regex = r"^it fails(?:, saying (.+))?$")]
pub fn fails(world: &mut World, step: &Step, fragments: String) {
    world.expect_failure(&[Status::Exit(1), Status::ToolError, Status::ProtocolError]);
    let last = &world.last;
    if last.status == Status::Exit(1) {
        let said = last.diagnostics.lines().any(|l| l.starts_with("error: "));
        assert!(said, "no line of stderr begins with `error: `");
        assert!(last.output.is_empty(), "a refusal wrote to stdout");
    }
    if !fragments.is_empty() {
        let fragments = world.strings(&fragments, step);
        assert_text(&last.diagnostics, "contain", &fragments);
    }
}

#[then(regex = r"^it may fail, saying (.+)$")]
fn may_fail(world: &mut World, step: &Step, fragments: String) {
    world.excused = world.last.status != Status::Success;
    if world.excused {
        fails(world, step, fragments);
    }
}

/// Each row is a command line, or a tool and its arguments.
#[then(regex = r"^each of these (?:calls|commands) (has|fails, saying) (.+):$")]
async fn each(world: &mut World, step: &Step, verb: String, expected: String) {
    world.outcome();
    for row in &step.table.as_ref().expect("a table").rows {
        match &row[..] {
            [tool, arguments] => world.call(tool, world.json(arguments, step)).await,
            line => world.run_line(&line[0]).await,
        }
        match verb.as_str() {
            "has" => assert_matches(&world.outcome().result, &world.json(&expected, step), Keys::AtLeast),
            _ => fails(world, step, expected.clone()),
        }
    }
}

#[then(regex = r"^it is (a protocol error|an error of either kind)$")]
async fn protocol_error(world: &mut World, kind: String) {
    world.expect_failure(match kind.as_str() {
        "a protocol error" => &[Status::ProtocolError],
        _ => &[Status::ProtocolError, Status::ToolError],
    });
    world.assert_unchanged().await;
}

#[then(regex = r"^it exits with ([1-9])$")]
async fn exits(world: &mut World, code: i32) {
    world.expect_failure(&[Status::Exit(code)]);
    if code <= 2 {
        world.assert_unchanged().await;
    }
}

#[then(regex = r#"(?s)^the (result|reply)(?: at "([^"]*)")? (has|is)([ :].*)$"#)]
fn json(world: &mut World, step: &Step, part: String, at: String, verb: String, pattern: String) {
    let outcome = world.outcome();
    let whole = if part == "reply" { &outcome.reply } else { &outcome.result };
    let actual = whole.pointer(&at).expect("a value at that place");
    let keys = if verb == "is" { Keys::Exactly } else { Keys::AtLeast };
    assert_matches(actual, &world.json(&pattern, step), keys);
}

#[then(regex = r#"^the result at "([^"]+)" includes (.+)$"#)]
fn includes(world: &mut World, step: &Step, at: String, pattern: String) {
    let list = world.outcome().result.pointer(&at).and_then(Value::as_array);
    let pattern = world.json(&pattern, step);
    let mut list = list.expect("an array at that place").iter();
    assert!(list.any(|item| matches(item, &pattern)), "no item matches");
}

#[then(regex = r#"^the time at "([^"]+)" lies between "([^"]+)" and "([^"]+)"$"#)]
fn between(world: &mut World, at: String, earliest: String, latest: String) {
    let found = world.outcome().result.pointer(&at).and_then(Value::as_str);
    let [found, earliest, latest] =
        [found.expect("a time"), &earliest, &latest].map(|time| world.text(time).parse::<jiff::Timestamp>().unwrap());
    assert!((earliest..=latest).contains(&found), "{found} is outside {earliest} to {latest}");
}

#[then(regex = r#"^it lists "([^"]*)"$"#)]
fn lists(world: &mut World, ids: String) {
    assert_eq!(world.outcome().listed_ids(), items(&world.text(&ids)));
}

#[then(regex = r"^it lists (\d+) strands$")]
fn lists_so_many(world: &mut World, count: usize) {
    assert_eq!(world.outcome().listed_ids().len(), count);
}

#[then(regex = r"^it lists the same as `braid ([^`]+)`$")]
async fn lists_the_same(world: &mut World, line: String) {
    let other = world.observe(&line.split(' ').collect::<Vec<_>>()).await;
    assert_eq!(world.outcome().listed_ids(), other.listed_ids());
}

#[then("it returns the whole export")]
async fn returns_the_export(world: &mut World) {
    let export = world.export().await;
    assert!(world.outcome().result["jsonl"] == export, "it differs from:\n{export}");
}

#[then("the text block repeats the result")]
fn text_repeats_result(world: &mut World) {
    let outcome = world.outcome();
    assert_eq!(outcome.output.parse::<Value>().ok().as_ref(), Some(&outcome.result));
}

#[then(regex = r"^it says (.+)$")]
fn says(world: &mut World, step: &Step, fragments: String) {
    let outcome = world.outcome();
    let both = format!("{}{}", outcome.output, outcome.diagnostics);
    assert_text(&both, "contain", &world.strings(&fragments, step));
}

/// Each regular expression must first match at the same column of every line.
#[then(regex = r"^the output is aligned on (.+)$")]
fn aligned(world: &mut World, step: &Step, columns: String) {
    for column in world.strings(&columns, step) {
        let (regex, lines) = (Regex::new(&column).unwrap(), world.outcome().output.lines());
        let starts: HashSet<_> = lines.map(|l| regex.find(l).expect("a match").start()).collect();
        assert!(starts.len() == 1, "{column} starts at {starts:?}");
    }
}

#[then(regex = r"^the output is under (\d+) bytes$")]
fn output_is_under(world: &mut World, limit: usize) {
    let size = world.outcome().output.len();
    assert!(size < limit, "it has {size} bytes");
}

#[then(
    regex = r#"(?s)^the (output|diagnostics|export|file "[^"]+") (is|are|contain|lack|match|avoid)(?:e?s)?( ["'].*|:)$"#
)]
async fn text(world: &mut World, step: &Step, subject: String, verb: String, expected: String) {
    let outcome = world.outcome();
    let actual = match subject.as_str() {
        "output" => outcome.output.clone(),
        "diagnostics" => outcome.diagnostics.clone(),
        "export" => world.export().await,
        file => {
            let name = world.strings(file, step).remove(0);
            fs::read_to_string(world.machine().path(&name)).expect("the file")
        }
    };
    assert_text(&actual, &verb, &world.strings(&expected, step));
}

fn assert_text(actual: &str, verb: &str, expected: &[String]) {
    for expected in expected {
        let holds = match verb {
            "contain" => actual.contains(expected),
            "lack" => !actual.contains(expected),
            "match" => Regex::new(expected.trim_end()).unwrap().is_match(actual),
            "avoid" => !Regex::new(expected).unwrap().is_match(actual),
            _ => actual == expected || actual.strip_suffix('\n') == Some(expected),
        };
        assert!(holds, "expected ({verb}) {expected:?}, found {actual:?}");
    }
}
