//! The text that a search for a substring looks through, and how it ignores letter case.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;

use crate::Strand;

/// This byte is never part of UTF-8, so no search can match across two fields.
const FIELD_SEPARATOR: u8 = 0xff;

/// Text in the form in which it is compared: case-folded, with accents composed.
pub fn fold_case(text: &str) -> String {
    let mut folded = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        // Unicode's tables are slow, and most lines do not need them.
        if line.is_ascii() {
            folded.push_str(&line.to_ascii_lowercase());
        } else {
            folded.extend(line.nfd().default_case_fold().nfc());
        }
    }
    folded
}

/// Every searchable field of the strand, each put through [`fold_case`], as one run of bytes.
pub fn searchable_text(strand: &Strand) -> Vec<u8> {
    let mut searchable = fold_case(&strand.id).into_bytes();
    let mut add_field = |text: &str| {
        if !text.is_empty() {
            searchable.push(FIELD_SEPARATOR);
            searchable.extend_from_slice(fold_case(text).as_bytes());
        }
    };

    add_field(&strand.title);
    add_field(&strand.assignee);
    add_field(&strand.external_ref);
    for (_, text) in strand.prose() {
        add_field(text);
    }
    for label in &strand.labels {
        add_field(label);
    }
    for comment in strand.comments.values() {
        add_field(&comment.text);
    }
    searchable
}
