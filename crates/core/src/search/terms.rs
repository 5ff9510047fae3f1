//! Cuts text into words, and turns each word into its term.
//!
//! A store's index holds these terms. So a change to what this file gives needs a migration that rebuilds that index.

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::RangeInclusive;

use foldhash::HashMap;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::char::is_combining_mark;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

use super::substring::fold_case;

/// The scripts in which spaces do not mark where a word ends. Korean has spaces, but joins particles to its words.
const UNSPACED_SCRIPTS: [RangeInclusive<char>; 8] = [
    '\u{0e00}'..='\u{0eff}',   // Thai and Lao
    '\u{1000}'..='\u{109f}',   // Myanmar
    '\u{1780}'..='\u{17ff}',   // Khmer
    '\u{3005}'..='\u{30ff}',   // Japanese kana
    '\u{3400}'..='\u{9fff}',   // Chinese characters
    '\u{ac00}'..='\u{d7af}',   // Korean
    '\u{f900}'..='\u{faff}',   // More Chinese characters
    '\u{20000}'..='\u{3ffff}', // Rare ones
];
/// The accents of Latin, Greek and Cyrillic letters. In other scripts a combining mark may be a vowel, and so stays.
const ACCENTS: RangeInclusive<char> = '\u{0300}'..='\u{036f}';

/// A longer word, such as a hash, has no ending to take off.
const MAX_STEMMED_BYTES: usize = 40;
const MAX_REMEMBERED_TERMS: usize = 20_000;

thread_local! {
    /// The terms of the words that this thread has met. Stemming takes ten times as long as a look-up here.
    static KNOWN_TERMS: RefCell<HashMap<String, String>> = RefCell::default();
}

/// A run of letters and digits or, in a script without spaces, one character.
pub(super) struct Word<'a> {
    /// Where it starts in its text, in bytes.
    pub start: usize,
    pub text: &'a str,
    is_unspaced: bool,
}

impl Word<'_> {
    /// Adds the word's term to the end of `terms`.
    pub fn append_term(&self, terms: &mut String) {
        if self.is_unspaced {
            return terms.push_str(self.text);
        }
        if self.text.len() > MAX_STEMMED_BYTES {
            return terms.push_str(&fold_case(self.text));
        }

        KNOWN_TERMS.with_borrow_mut(|known| {
            if let Some(term) = known.get(self.text) {
                return terms.push_str(term);
            }
            if known.len() == MAX_REMEMBERED_TERMS {
                known.clear();
            }
            let term = term_of(self.text);
            terms.push_str(&term);
            known.insert(self.text.to_owned(), term);
        });
    }

    fn term(&self) -> String {
        let mut term = String::new();
        self.append_term(&mut term);
        term
    }

    /// Whether `next` is the very next character, in a script without spaces.
    fn runs_into(&self, next: &Self) -> bool {
        self.is_unspaced && next.is_unspaced && self.start + self.text.len() == next.start
    }
}

fn term_of(word: &str) -> String {
    let plain: String = fold_case(word).nfd().filter(|character| !ACCENTS.contains(character)).nfc().collect();
    Stemmer::create(Algorithm::English).stem(&plain).into_owned()
}

/// The text with one spelling for characters that Unicode has several for, such as wide Latin letters.
pub(super) fn normalized(text: &str) -> Cow<'_, str> {
    if text.is_ascii() || is_nfkc_quick(text.chars()) == IsNormalized::Yes {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.nfkc().collect())
}

/// The words of a text that is [`normalized`].
pub(super) fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].find(char::is_alphanumeric)?;
        let is_unspaced = text[start..].starts_with(is_in_unspaced_script);
        end = start + if is_unspaced { length_of_character(&text[start..]) } else { length_of_word(&text[start..]) };
        Some(Word { start, text: &text[start..end], is_unspaced })
    })
}

/// How many bytes the first character of a text takes, with any marks on it.
fn length_of_character(text: &str) -> usize {
    let next = text.char_indices().skip(1).find(|(_, character)| !is_combining_mark(*character));
    next.map_or(text.len(), |(offset, _)| offset)
}

/// How many bytes the first word of a text takes, in a script that has spaces.
fn length_of_word(text: &str) -> usize {
    // Most words are ASCII, whose bytes are much quicker to test than characters.
    let ascii_length = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    if text.as_bytes().get(ascii_length).is_none_or(u8::is_ascii) {
        return ascii_length;
    }

    let continues_word = |character: char| {
        is_combining_mark(character) || (character.is_alphanumeric() && !is_in_unspaced_script(character))
    };
    text.find(|character| !continues_word(character)).unwrap_or(text.len())
}

fn is_in_unspaced_script(character: char) -> bool {
    !character.is_ascii() && UNSPACED_SCRIPTS.iter().any(|script| script.contains(&character))
}

/// What is looked for as a unit: one term, or the terms of two neighbouring characters with a space between them.
pub(super) struct Phrase {
    /// Where it starts in its text, in bytes.
    pub start: usize,
    pub terms: String,
}

/// The phrases of a text that is [`normalized`].
///
/// Finding the words of a script without spaces takes a dictionary. Each pair of neighbours stands in for them.
pub(super) fn phrases(text: &str) -> impl Iterator<Item = Phrase> {
    let mut words = words(text).peekable();
    let mut is_in_last_pair = false;
    std::iter::from_fn(move || {
        loop {
            let word = words.next()?;
            if let Some(next) = words.peek().filter(|next| word.runs_into(next)) {
                is_in_last_pair = true;
                return Some(Phrase { start: word.start, terms: format!("{} {}", word.term(), next.term()) });
            }
            if !is_in_last_pair {
                return Some(Phrase { start: word.start, terms: word.term() });
            }
            is_in_last_pair = false;
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_gives_these_phrases() {
        let cases = [
            ("Retrying failed_logins, v1.2", "retri|fail|login|v1|2"),
            ("Cafés, CAFE\u{301} and ＣＡＦＥ", "cafe|cafe|and|cafe"),
            ("登录失败 API错 误", "登 录|录 失|失 败|api|错|误"),
            ("ログイン", "ロ グ|グ イ|イ ン"),
            ("हिन्दी भाषा", "हिन्दी|भाषा"),
            ("\"*\" -- ()", ""),
        ];

        for (text, expected) in cases {
            let found: Vec<_> = phrases(&normalized(text)).map(|phrase| phrase.terms).collect();
            assert_eq!(found.join("|"), expected);
        }
    }
}
