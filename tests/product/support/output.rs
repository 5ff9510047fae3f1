//! Running a command to its end, and reading what it printed.

use std::process::Command;

use assert_cmd::assert::OutputAssertExt;
use serde_json::Value;

/// Runs a command that must succeed. Returns its stdout, with no white space at the end.
#[track_caller]
pub fn stdout_of(command: &mut Command) -> String {
    let outcome = command.assert().success();
    let stdout = str::from_utf8(&outcome.get_output().stdout).unwrap();
    stdout.trim_end().to_owned()
}

/// Runs a command that braid must refuse, with exit code 1. Returns its stderr.
#[track_caller]
pub fn stderr_of_refusal(command: &mut Command) -> String {
    let outcome = command.assert().code(1);
    String::from_utf8(outcome.get_output().stderr.clone()).unwrap()
}

/// Parses text that has one JSON value on each line.
pub fn json_lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The text of `field` in each object of a JSON array.
pub fn fields_of<'a>(array: &'a Value, field: &str) -> Vec<&'a str> {
    let objects = array.as_array().unwrap();
    objects.iter().map(|object| object[field].as_str().unwrap()).collect()
}

/// Checks that `text` contains each of `phrases`.
#[track_caller]
pub fn assert_mentions(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is not in {text:?}");
    }
}
