//! The names that other people's tools go by in `braid mcp --shared`, such as `ann__search`.

use std::collections::HashSet;

use super::offer::{CAPABILITY_ID_PREFIX, Manifest};

/// The strictest MCP host allows 60 characters for a server's name and a tool's name together.
const MAX_ALIAS_LENGTH: usize = 54;
/// The limit on the part of an alias that names the person.
const MAX_PREFIX_LENGTH: usize = 20;
/// How many hex digits are added to tell two names apart.
const SHORT_SUFFIX_LENGTH: usize = 6;

/// Chooses `<person>__<tool>`, or if that is taken or too long, a form that ends with digits of the capability's id.
///
/// `None` if even the form with the whole id is taken.
pub fn choose_alias(person_name: &str, manifest: &Manifest, taken: &HashSet<String>) -> Option<String> {
    let tool = manifest.name.replace(is_separator, "_");
    let plain = format!("{}__{tool}", alias_prefix(person_name));

    let id_digits = &manifest.id[CAPABILITY_ID_PREFIX.len()..];
    let with_short_id = with_suffix(&plain, &id_digits[..SHORT_SUFFIX_LENGTH], MAX_ALIAS_LENGTH);
    let with_whole_id = with_suffix(&plain, id_digits, MAX_ALIAS_LENGTH);

    let candidates = [plain, with_short_id, with_whole_id];
    candidates.into_iter().find(|alias| alias.len() <= MAX_ALIAS_LENGTH && !taken.contains(alias))
}

/// A person's name, in a form that hosts allow at the start of a tool's name.
///
/// The prefix never contains `__`, so one person's tool cannot pass for another's. If the name is too long, is not
/// ASCII or starts with a digit, only its ASCII letters are kept, and part of its hash is added to keep it distinct.
pub fn alias_prefix(person_name: &str) -> String {
    let name = person_name.to_lowercase();
    let words: Vec<_> = name.split(is_separator).filter(|word| !word.is_empty()).collect();
    let joined = words.join("_");
    if name.is_ascii() && joined.len() <= MAX_PREFIX_LENGTH && joined.starts_with(char::is_alphabetic) {
        return joined;
    }

    let letters: String = joined.chars().filter(char::is_ascii_alphabetic).collect();
    let readable_part = if letters.is_empty() { "contact" } else { &letters };
    let hash = blake3::hash(name.as_bytes()).to_hex();
    with_suffix(readable_part, &hash[..SHORT_SUFFIX_LENGTH], MAX_PREFIX_LENGTH)
}

/// Whether a character becomes `_` in an alias.
fn is_separator(character: char) -> bool {
    !character.is_ascii_alphanumeric() && character != '-'
}

/// `<text>_<suffix>`, with the text cut short so that the whole fits `max_length`.
fn with_suffix(text: &str, suffix: &str, max_length: usize) -> String {
    let room = max_length - "_".len() - suffix.len();
    format!("{text:.room$}_{suffix}")
}
