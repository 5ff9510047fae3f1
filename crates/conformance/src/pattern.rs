//! Compares JSON with the patterns that scenarios write.
//!
//! A pattern is JSON. `"(absent)"` stands for a missing key, `"(any)"` for any value, `"(time)"` for
//! a time as braid writes it, and `"~…"` for a string that holds a match of a regular expression.

use regex::Regex;
use serde_json::Value;

const TIME: &str = r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$";

/// Whether an object may have keys that its pattern does not name.
#[derive(Clone, Copy, PartialEq)]
pub enum Keys {
    AtLeast,
    Exactly,
}

pub fn assert_matches(actual: &Value, pattern: &Value, keys: Keys) {
    if let Err(difference) = compare(Some(actual), pattern, keys, "") {
        panic!("{difference}");
    }
}

pub fn matches(actual: &Value, pattern: &Value) -> bool {
    compare(Some(actual), pattern, Keys::AtLeast, "").is_ok()
}

fn compare(actual: Option<&Value>, pattern: &Value, keys: Keys, at: &str) -> Result<(), String> {
    let same = match (pattern, actual) {
        (Value::String(word), _) if word == "(absent)" => actual.is_none(),
        (Value::String(word), _) if word == "(any)" => actual.is_some(),
        (Value::String(word), Some(Value::String(text))) => {
            let regex = word.strip_prefix('~').or((word == "(time)").then_some(TIME));
            regex.map_or(word == text, |r| Regex::new(r).unwrap().is_match(text))
        }
        (Value::Object(wanted), Some(Value::Object(found))) => {
            for (key, pattern) in wanted {
                compare(found.get(key), pattern, keys, &format!("{at}/{key}"))?;
            }
            keys == Keys::AtLeast || found.keys().all(|key| wanted.contains_key(key))
        }
        (Value::Array(wanted), Some(Value::Array(found))) if wanted.len() == found.len() => {
            for (index, pattern) in wanted.iter().enumerate() {
                compare(found.get(index), pattern, keys, &format!("{at}/{index}"))?;
            }
            true
        }
        _ => actual == Some(pattern),
    };
    same.then_some(()).ok_or_else(|| {
        let found = actual.map_or("nothing".into(), Value::to_string);
        format!("at \"{at}\" expected {pattern}, found {found}")
    })
}
