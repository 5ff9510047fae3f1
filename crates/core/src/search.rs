//! What a search looks through, and how letter case is set aside.

use caseless::Caseless;
use unicode_normalization::UnicodeNormalization;

use super::Strand;

/// Never part of UTF-8, so no search text can match across two fields.
const SEPARATOR: u8 = 0xff;

/// Text in the form in which it is compared: case-folded, with accents composed.
pub fn fold_case(text: &str) -> String {
    // Unicode's tables are slow, and most lines have no use for them.
    let mut folded = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.is_ascii() {
            folded.push_str(&line.to_ascii_lowercase());
        } else {
            folded.extend(line.nfd().default_case_fold().nfc());
        }
    }
    folded
}

/// Every searchable field of the strand, folded.
pub fn searchable_text(strand: &Strand) -> Vec<u8> {
    let fields = [&strand.title, &strand.assignee, &strand.external_ref]
        .into_iter()
        .chain(strand.prose().map(|(_, text)| text))
        .chain(&strand.labels)
        .chain(strand.comments.values().map(|comment| &comment.text));
    let mut haystack = fold_case(&strand.id).into_bytes();
    for field in fields.filter(|field| !field.is_empty()) {
        haystack.push(SEPARATOR);
        haystack.extend(fold_case(field).as_bytes());
    }
    haystack
}
