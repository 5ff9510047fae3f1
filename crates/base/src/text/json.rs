//! JSON that must mean exactly what it shows, because a person approves it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::Serialize;
use serde_json::{Map, Value};

use super::output::{escape_controls, shortened};
use crate::error::{Result, UserError};

/// A 64-bit float keeps no more significant digits than this.
const MAX_FLOAT_DIGITS: usize = 17;
/// How much of a number an error quotes.
const MAX_QUOTED_BYTES: usize = 40;

/// Matches each string and each number in JSON text.
static LITERAL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*"#).expect("a valid pattern"));

/// Matches a character that is drawn as nothing, such as a zero-width space.
static INVISIBLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[\p{Cf}\p{Default_Ignorable_Code_Point}]").expect("a valid pattern"));

/// The string that a value is in JSON, such as an enum variant's name. It is empty if the value is no string.
pub fn json_name(value: impl Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

/// Parses JSON, unless that would silently lose a part of it: a repeated key, or digits of a number.
///
/// The parser reports neither. So the value is written out again, and the literals of the two texts are compared.
fn parse_exact_json(text: &str) -> Result<Value> {
    let value: Value = serde_json::from_str(text)?;
    let rewritten = value.to_string();

    if literals(text).count() != literals(&rewritten).count() {
        return Err(UserError::new("an object has the same key twice"));
    }
    for (given, kept) in literals(text).zip(literals(&rewritten)) {
        // A literal may differ only in its spelling, as when 1e2 is rewritten as 100.0. It is refused only if it also
        // has more digits than a float keeps.
        if given != kept && significant_digits(given) > MAX_FLOAT_DIGITS {
            let number = shortened(given, MAX_QUOTED_BYTES);
            return Err(UserError::new(format!("the number {number} has more digits than can be kept")));
        }
    }
    Ok(value)
}

/// Parses a JSON object, unless that would silently lose a repeated key or digits of a number.
pub fn parse_exact_json_object(text: &str) -> Result<Map<String, Value>> {
    let value = parse_exact_json(text)?;
    Ok(serde_json::from_value(value)?)
}

/// Each string and each number in JSON text, in order. The keys of objects count as strings.
fn literals(json: &str) -> impl Iterator<Item = &str> {
    LITERAL.find_iter(json).map(|literal| literal.as_str())
}

/// How many digits a number has before its exponent, less the zeros at either end. A string has none.
fn significant_digits(literal: &str) -> usize {
    if literal.starts_with('"') {
        return 0;
    }
    let mantissa = literal.split(['e', 'E']).next().unwrap_or_default();
    let trimmed = mantissa.trim_matches(['-', '0', '.']);
    trimmed.bytes().filter(u8::is_ascii_digit).count()
}

/// Indented JSON for a person to approve, in which no character can hide, or reorder what is around it.
pub fn json_for_approval(value: &Value) -> String {
    let indented = format!("{value:#}");
    let visible = INVISIBLE.replace_all(&indented, |found: &Captures<'_>| as_unicode_escapes(&found[0]));
    escape_controls(&visible, "\n").into_owned()
}

/// JSON's `\uXXXX` escapes, which count in UTF-16 units.
fn as_unicode_escapes(text: &str) -> String {
    text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::parse_exact_json;

    #[test]
    fn zeros_before_an_exponent_are_not_digits_that_would_be_lost() {
        assert_eq!(parse_exact_json("1.000000000000000000e5").unwrap(), 100_000.0);
        assert!(parse_exact_json("1.000000000000000001e5").is_err());
    }
}
