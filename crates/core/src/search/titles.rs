//! Tells whether two titles are likely to be about one thing.
//!
//! A warning that is often wrong is soon ignored. So this looks only for titles that have nearly the same words, in any
//! order and form. The usual false alarm is a series, such as "Test the lexer" and "Test the parser".

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::terms::{normalized, phrases};
use crate::hash::derive_number;

/// The terms of the words that say nothing about what a title is for.
const FILLER_TERMS: [&str; 32] = [
    "a", "an", "and", "are", "as", "at", "be", "bug", "by", "do", "doe", "fix", "for", "from", "if", "in", "is",
    "issu", "it", "its", "of", "on", "or", "s", "should", "that", "the", "this", "to", "was", "when", "with",
];

/// The share of their terms that two titles must have in common, if one only adds to the other.
const MIN_SHARE_IF_ADDED_TO: f64 = 0.6;
/// The same, if each has a term that the other lacks. That is how a series looks, so it takes more.
const MIN_SHARE_IF_REWORDED: f64 = 0.7;

// No term has either of these, so no key can be mistaken for one.
const TERM_KEY_MARK: char = '§';
const WHOLE_KEY_MARK: char = '¶';

/// The terms of a title that say what it is about.
pub struct TitleTerms(BTreeSet<String>);

impl TitleTerms {
    /// Works out a title's terms.
    pub fn of(title: &str) -> Self {
        let mut terms = BTreeSet::new();
        for phrase in phrases(&normalized(title)) {
            if !FILLER_TERMS.contains(&phrase.terms.as_str()) {
                terms.insert(phrase.terms.replace(' ', ""));
            }
        }
        Self(terms)
    }

    /// What to index the title under: first a key for all its terms together, and then one for each, longest first.
    ///
    /// A similar title shares many of them. Looking up a key is quick, since it passes over strands that only mention
    /// the word.
    pub fn keys(&self) -> Vec<String> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let mut term_keys: Vec<String> = self.0.iter().map(|term| format!("{TERM_KEY_MARK}{term}")).collect();
        let hash = derive_number("braid 1 terms of a title", term_keys.concat().as_bytes());

        term_keys.sort_by_key(|key| Reverse(key.len()));
        let mut keys = vec![format!("{WHOLE_KEY_MARK}{hash:x}")];
        keys.extend(term_keys);
        keys
    }

    /// The share of their terms that the titles have in common, if it is enough to make them likely duplicates.
    pub fn likeness(&self, other: &Self) -> Option<f64> {
        let only_here: Vec<_> = self.0.difference(&other.0).collect();
        let only_there: Vec<_> = other.0.difference(&self.0).collect();
        let shared_count = self.0.len() - only_here.len();

        // "Step 1" is not "Step 2", however long the rest is.
        let are_both_numbered = self.numbers().next().is_some() && other.numbers().next().is_some();
        if shared_count == 0 || (are_both_numbered && !self.numbers().eq(other.numbers())) {
            return None;
        }

        let is_reworded = !only_here.is_empty() && !only_there.is_empty();
        let min_share = if is_reworded { MIN_SHARE_IF_REWORDED } else { MIN_SHARE_IF_ADDED_TO };
        let share = shared_count as f64 / (shared_count + only_here.len() + only_there.len()) as f64;
        (share >= min_share).then_some(share)
    }

    fn numbers(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|term| term.contains(char::is_numeric))
    }
}

#[cfg(test)]
mod tests {
    use super::TitleTerms;

    #[test]
    fn titles_are_alike_only_if_they_have_nearly_the_same_words() {
        let cases = [
            ("Crash when the config file is empty", "An empty config file causes crashes", true),
            ("Fix the login timeout", "Bug: login timeouts", true),
            ("登录页面加载失败", "登录页面加载失败了", true),
            ("Add tests for the parser module", "Add tests for the lexer module", false),
            ("Move the billing tables to the new cluster, part 1", "Move billing tables to new cluster, part 2", false),
            ("2.4 Manual testing", "4.4 Manual testing", false),
            ("Login", "Login fails in Safari", false),
            ("Fix it", "Fix this", false),
        ];

        for (one, other, expected) in cases {
            assert_eq!(TitleTerms::of(one).likeness(&TitleTerms::of(other)).is_some(), expected, "{one}");
        }
    }
}
