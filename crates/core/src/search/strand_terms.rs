//! [`StrandTerms`], which is what the full-text index holds of one strand.

use super::terms::{normalized, words};
use super::titles::TitleTerms;
use crate::Strand;
use crate::hash::derive_number;

/// The terms of a strand, with a space after each.
pub struct StrandTerms {
    /// Those of its title, which count for more.
    pub title: String,
    /// Those of its prose, closing reason, comments and labels.
    pub body: String,
    /// The [keys](TitleTerms::keys) by which a strand with a similar title finds this one.
    pub title_keys: String,
}

impl StrandTerms {
    /// Works out a strand's terms.
    pub fn of(strand: &Strand) -> Self {
        Self {
            title: terms_of([strand.title.as_str()]),
            body: terms_of(body_texts(strand)),
            title_keys: TitleTerms::of(&strand.title).keys().join(" "),
        }
    }

    /// A hash of the text that the terms come from. While it stays the same, they need not be worked out again.
    pub fn source_hash(strand: &Strand) -> u64 {
        let mut texts = vec![strand.title.as_str()];
        texts.extend(body_texts(strand));
        derive_number("braid 1 text of a strand", texts.join("\0").as_bytes())
    }
}

/// Each text besides the title in which `find` looks.
pub(super) fn body_texts(strand: &Strand) -> impl Iterator<Item = &str> {
    let prose = strand.prose().map(|(_, text)| text);
    let comments = strand.comments.values().map(|comment| &comment.text);
    prose.chain([&strand.close_reason]).chain(comments).chain(&strand.labels).map(String::as_str)
}

fn terms_of<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let mut terms = String::new();
    for text in texts {
        for word in words(&normalized(text)) {
            word.append_term(&mut terms);
            terms.push(' ');
        }
    }
    terms
}
