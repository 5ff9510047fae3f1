//! Text on its way in from a file that a person saved, and on its way out to be read by one.

use std::borrow::Cow;
use std::fmt::Write;
use std::io::Read;
use std::sync::LazyLock;

use encoding_rs_io::DecodeReaderBytesBuilder;
use regex::Regex;
use serde_json::Value;

use crate::error::{Result, UserError};

/// Drops a byte-order mark, and turns the UTF-16 that one announces into UTF-8.
pub fn decode_by_bom(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// UTF-16 with no byte-order mark can pass for UTF-8, but for its zero bytes.
pub fn utf8(bytes: &[u8]) -> Result<&str> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| UserError::new("the text is not UTF-8").hint("save the file in the UTF-8 encoding"))
}

/// Names the line, and does not quote it: a settings file may hold a secret.
pub fn toml_error(text: &str, span: Option<std::ops::Range<usize>>, message: &str) -> UserError {
    let before = span.and_then(|span| text.get(..span.start)).unwrap_or_default();
    UserError::new(format!("line {}: {message}", before.matches('\n').count() + 1))
}

/// At most so many bytes of it, and a mark if there was more.
pub fn shortened(text: &str, most: usize) -> String {
    if text.len() <= most { text.to_owned() } else { format!("{}…", &text[..text.floor_char_boundary(most)]) }
}

/// The lines that differ, marked `-` or `+`, with a few on each side marked with a space.
pub fn changed_lines<'a>(old: &'a str, new: &'a str) -> Vec<(char, &'a str)> {
    let (old, new) = (Vec::from_iter(old.lines()), Vec::from_iter(new.lines()));
    let deadline = std::time::Instant::now() + std::time::Duration::from_millis(500);
    let steps = similar::capture_diff_slices_deadline(similar::Algorithm::Myers, &old, &new, Some(deadline));
    let mut lines = Vec::new();
    for step in similar::group_diff_ops(steps, 2).into_iter().flatten() {
        let is_same = step.tag() == similar::DiffTag::Equal;
        lines.extend(old[step.old_range()].iter().map(|line| (if is_same { ' ' } else { '-' }, *line)));
        lines.extend(new[step.new_range()].iter().filter(|_| !is_same).map(|line| ('+', *line)));
    }
    lines
}

/// Whether a character could drive a terminal, or reorder the text around it.
pub fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out such characters as JSON would, except those in `keep`.
pub fn escape_controls<'a>(text: &'a str, keep: &str) -> Cow<'a, str> {
    let is_unsafe = |c: char| is_control(c) && !keep.contains(c);
    if !text.contains(is_unsafe) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.chars().fold(String::new(), |mut safe, c| {
        match c {
            c if !is_unsafe(c) => safe.push(c),
            '\n' => safe.push_str("\\n"),
            '\t' => safe.push_str("\\t"),
            c => _ = write!(safe, "\\u{:04x}", u32::from(c)),
        }
        safe
    }))
}

/// A value as JSON spells it, without the quotes.
pub fn json_name(value: impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

/// Reads JSON, unless that would silently lose a part of it: a repeated key, or digits of a number.
pub fn parse_exact_json(text: &str) -> Result<Value> {
    static TOKENS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|-?[0-9][0-9.eE+-]*"#).expect("a valid pattern"));
    /// More digits than any float keeps.
    const EXACT: usize = 17;
    let value: Value = serde_json::from_str(text)?;
    let again = value.to_string();
    let (given, kept) = (TOKENS.find_iter(text), TOKENS.find_iter(&again));
    if TOKENS.find_iter(text).count() != TOKENS.find_iter(&again).count() {
        return Err(UserError::new("an object has the same key twice"));
    }
    let digits = |token: &str| {
        token
            .trim_matches(['-', '0', '.'])
            .bytes()
            .take_while(|byte| !b"\"eE".contains(byte))
            .filter(u8::is_ascii_digit)
            .count()
    };
    match given
        .zip(kept)
        .map(|(given, kept)| (given.as_str(), kept.as_str()))
        .find(|(given, kept)| given != kept && digits(given) > EXACT)
    {
        Some((number, _)) => {
            Err(UserError::new(format!("the number {} has more digits than can be kept", shortened(number, 40))))
        }
        None => Ok(value),
    }
}

/// JSON for a person to approve, in which no character can hide, or reorder what is around it.
pub fn json_for_approval(value: &Value) -> String {
    static UNSEEN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[\p{Cf}\p{Default_Ignorable_Code_Point}]").expect("a valid pattern"));
    let spell = |unseen: &regex::Captures<'_>| {
        unseen[0].encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect::<String>()
    };
    escape_controls(&UNSEEN.replace_all(&format!("{value:#}"), spell), "\n").into_owned()
}
