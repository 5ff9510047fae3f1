//! Compares JSON with the patterns that scenarios write.
//!
//! A pattern is JSON in which some strings have a special meaning:
//!
//! | String | Matches |
//! |---|---|
//! | `"(absent)"` | A missing key |
//! | `"(any)"` | Any value |
//! | `"(time)"` | A time as braid writes it |
//! | `"~REGEX"` | A string that holds a match of the regular expression |

use std::str::FromStr;

use regex::Regex;
use serde_json::Value;

const TIME_REGEX: &str = r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$";

/// Whether an object may have keys that its pattern does not name.
#[derive(Clone, Copy, PartialEq)]
pub enum ExtraKeys {
    Allowed,
    Forbidden,
}

/// Reads the verb of a step: `has` allows extra keys, and `is` does not.
impl FromStr for ExtraKeys {
    type Err = String;

    fn from_str(verb: &str) -> Result<Self, String> {
        match verb {
            "has" => Ok(Self::Allowed),
            "is" => Ok(Self::Forbidden),
            _ => Err(format!("no such verb: {verb}")),
        }
    }
}

/// Checks that `actual` matches `pattern`, and fails the step with the first difference if not.
pub fn assert_matches(actual: &Value, pattern: &Value, extra_keys: ExtraKeys) {
    if let Err(difference) = compare(Some(actual), pattern, extra_keys, "") {
        panic!("{difference}");
    }
}

/// Whether `actual` matches `pattern`, with extra keys allowed.
pub fn matches(actual: &Value, pattern: &Value) -> bool {
    compare(Some(actual), pattern, ExtraKeys::Allowed, "").is_ok()
}

/// Compares `actual` with `pattern`, and returns a description of the first difference as the error.
///
/// `actual` is `None` for a missing key. `pointer` is the JSON pointer of `actual` within the whole value.
fn compare(actual: Option<&Value>, pattern: &Value, extra_keys: ExtraKeys, pointer: &str) -> Result<(), String> {
    let is_match = match (pattern, actual) {
        (Value::String(expected), _) => matches_string_pattern(actual, expected),
        (Value::Object(expected), Some(Value::Object(found))) => {
            for (key, inner_pattern) in expected {
                compare(found.get(key), inner_pattern, extra_keys, &format!("{pointer}/{key}"))?;
            }
            extra_keys == ExtraKeys::Allowed || found.keys().all(|key| expected.contains_key(key))
        }
        (Value::Array(expected), Some(Value::Array(found))) if expected.len() == found.len() => {
            for (index, inner_pattern) in expected.iter().enumerate() {
                compare(found.get(index), inner_pattern, extra_keys, &format!("{pointer}/{index}"))?;
            }
            true
        }
        _ => actual == Some(pattern),
    };
    if is_match {
        return Ok(());
    }

    let found = actual.map_or("nothing".to_owned(), Value::to_string);
    Err(format!("at \"{pointer}\" expected {pattern}, found {found}"))
}

/// Whether `actual` matches a string in a pattern: one of the special strings in the table above, or else literal text.
fn matches_string_pattern(actual: Option<&Value>, pattern: &str) -> bool {
    match (pattern, actual) {
        ("(absent)", _) => actual.is_none(),
        ("(any)", _) => actual.is_some(),
        ("(time)", Some(Value::String(text))) => matches_regex(text, TIME_REGEX),
        (_, Some(Value::String(text))) => match pattern.strip_prefix('~') {
            Some(regex) => matches_regex(text, regex),
            None => text == pattern,
        },
        _ => false,
    }
}

/// Whether `text` holds a match of a regular expression that the suite wrote.
pub fn matches_regex(text: &str, regex: &str) -> bool {
    Regex::new(regex).unwrap().is_match(text)
}
