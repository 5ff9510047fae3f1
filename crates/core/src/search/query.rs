//! A [`WordQuery`], and the snippet that shows why a strand matches it.

use std::collections::BTreeSet;

use braid_base::error::Result;
use braid_base::text::excerpt;

use super::strand_terms::body_texts;
use super::terms::{normalized, phrases, words};
use crate::{Strand, limits};

const MAX_SNIPPET_BYTES: usize = 140;
/// About how much of a snippet comes before its first match.
const LEAD_IN_BYTES: usize = 30;

/// The words that someone is looking for. A strand matches if it has any of them.
#[derive(Clone)]
pub struct WordQuery {
    phrases: BTreeSet<String>,
}

/// A part of one text that has some of a query's phrases.
struct Passage {
    /// How good a snippet it makes. Longer phrases count for more, since the commonest words are short.
    score: usize,
    /// Where its first match starts.
    start: usize,
}

impl WordQuery {
    /// Reads a user's text. Only its letters and digits count, so nothing in it is an operator.
    pub fn new(text: &str) -> Result<Self> {
        limits::TITLE.check_not_blank("the words to find", text)?;
        Ok(Self { phrases: phrases(&normalized(text)).map(|phrase| phrase.terms).collect() })
    }

    /// What to look up. Each is one term, or several with spaces between them that must be neighbours.
    pub fn phrases(&self) -> impl Iterator<Item = &str> {
        self.phrases.iter().map(String::as_str)
    }

    /// One line from the strand's text that has the most of the words. It is the title if only that has any.
    pub fn snippet(&self, strand: &Strand) -> String {
        let mut snippet = excerpt(&strand.title, MAX_SNIPPET_BYTES);
        let mut best_score = 0;
        for text in body_texts(strand) {
            let text = normalized(text);
            if let Some(passage) = self.best_passage(&text)
                && passage.score > best_score
            {
                best_score = passage.score;
                snippet = snippet_around(&text, passage.start);
            }
        }
        snippet
    }

    fn best_passage(&self, text: &str) -> Option<Passage> {
        let matches = self.matches_in(text);
        let mut best: Option<Passage> = None;
        for (index, &(start, _)) in matches.iter().enumerate() {
            let end = start + MAX_SNIPPET_BYTES - LEAD_IN_BYTES;
            let nearby = matches[index..].iter().take_while(|(other_start, _)| *other_start < end);
            let distinct: BTreeSet<&str> = nearby.map(|(_, phrase)| *phrase).collect();

            let score = distinct.into_iter().map(str::len).sum();
            if best.as_ref().is_none_or(|best| score > best.score) {
                best = Some(Passage { score, start });
            }
        }
        best
    }

    /// Each place in the text that has one of the query's phrases, with that phrase.
    fn matches_in(&self, text: &str) -> Vec<(usize, &str)> {
        let mut matches = Vec::new();
        for phrase in phrases(text) {
            // The query may be one character of a pair.
            let candidates = [phrase.terms.as_str()].into_iter().chain(phrase.terms.split(' '));
            if let Some(wanted) = candidates.filter_map(|candidate| self.phrases.get(candidate)).next() {
                matches.push((phrase.start, wanted.as_str()));
            }
        }
        matches
    }
}

/// The text from a few words before `position`, with `…` at each end where there is more.
fn snippet_around(text: &str, position: usize) -> String {
    if position <= LEAD_IN_BYTES {
        return excerpt(text, MAX_SNIPPET_BYTES);
    }
    let first_word = words(text).find(|word| word.start + LEAD_IN_BYTES >= position);
    let start = first_word.map_or(position, |word| word.start);
    format!("…{}", excerpt(&text[start..], MAX_SNIPPET_BYTES))
}
