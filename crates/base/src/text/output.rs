//! Makes users' text safe, and short enough, to show.

use std::borrow::Cow;

/// The text, cut to at most `max_bytes` at the end of a character, with `…` after it if anything was cut.
pub fn shortened(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(max_bytes);
    format!("{}…", &text[..end])
}

/// The start of a text on one line, in at most `max_bytes`, with `…` after it if there is more.
///
/// It never cuts a run of ASCII letters and digits, since a part of a doc id would get past redaction.
pub fn excerpt(text: &str, max_bytes: usize) -> String {
    let mut line = String::new();
    for word in text.split_whitespace() {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
        if line.len() > max_bytes {
            let start = &line[..line.floor_char_boundary(max_bytes)];
            let whole_words = start.trim_end_matches(|character: char| character.is_ascii_alphanumeric());
            return format!("{}…", whole_words.trim_end());
        }
    }
    line
}

/// Whether a character could drive a terminal, start a line, or reorder the text around it.
pub fn is_control(character: char) -> bool {
    let is_separator = matches!(character, '\u{2028}' | '\u{2029}');
    let sets_direction = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    character.is_control() || is_separator || sets_direction
}

/// Spells out each [control](is_control) character as JSON would, except those that are in `keep`.
pub fn escape_controls<'a>(text: &'a str, keep: &str) -> Cow<'a, str> {
    let needs_escape = |character: char| is_control(character) && !keep.contains(character);
    if !text.contains(needs_escape) {
        return Cow::Borrowed(text);
    }

    let mut escaped = String::new();
    for character in text.chars() {
        match character {
            _ if !needs_escape(character) => escaped.push(character),
            '\n' => escaped.push_str("\\n"),
            '\t' => escaped.push_str("\\t"),
            _ => escaped.push_str(&format!("\\u{:04x}", u32::from(character))),
        }
    }
    Cow::Owned(escaped)
}
