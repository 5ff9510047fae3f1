//! The doc id: the secret that names a skein, and lets whoever has it read and write the skein.
//!
//! **This file enforces that the doc id never leaks.**
//!
//! - A [`DocId`] has no `Display`, `Debug` or `Serialize`, so code that would print, log or serialise one by accident
//!   does not compile. Its text comes only from [`DocId::expose`], whose callers are easy to find.
//! - Text that is to be stored, searched for or sent elsewhere goes through [`DocId::check_absent_from`].
//! - Results go out through [`DocId::redact`], and errors and warnings through [`redact_lookalikes`].

use std::borrow::Cow;
use std::sync::LazyLock;

use bech32::primitives::decode::CheckedHrpstring;
use bech32::{Bech32m, Hrp};
use braid_base::error::{Result, UserError};
use memchr::memchr2;
use memchr::memmem::Finder;
use regex::Regex;

/// What is shown in place of a secret.
pub const REDACTED: &str = "[redacted]";

/// A doc id is written in bech32m: this prefix, then the payload that spells its random bytes, then a checksum.
const PREFIX: &str = "braid1";
/// The prefix as bech32 names it, without the `1` that ends it.
const HUMAN_READABLE_PART: Hrp = Hrp::parse_unchecked("braid");
const PAYLOAD_LENGTH: usize = 52;

/// Text that has the prefix and the length of a doc id.
static WHOLE_DOC_ID: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i-u)braid1[0-9a-z]{58}").expect("a valid pattern"));
/// Text that may be a mistyped or partial doc id: the prefix and at least 16 more characters, or a run of bech32's
/// alphabet that is as long as a payload.
static LOOKALIKE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i-u)braid1[0-9a-z]{16,}|[02-9ac-hj-np-z]{52,}").expect("a valid pattern"));

/// The secret of a skein. The only way to get its text is [`DocId::expose`].
///
/// ```
/// let doc_id = braid_core::DocId::from_bytes([7; 32]);
/// assert!(format!("{}", doc_id.expose()).starts_with("braid1"));
/// ```
///
/// Neither of these compiles:
///
/// ```compile_fail
/// let doc_id = braid_core::DocId::from_bytes([7; 32]);
/// println!("{doc_id}");
/// ```
///
/// ```compile_fail
/// let doc_id = braid_core::DocId::from_bytes([7; 32]);
/// println!("{doc_id:?}");
/// ```
#[derive(Clone)]
pub struct DocId {
    bytes: [u8; 32],
    text: String,
    /// Searches for the payload alone, since the rest of the text can be worked out from it.
    payload_finder: Box<Finder<'static>>,
}

impl DocId {
    /// The doc id that has these random bytes.
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        let text = bech32::encode::<Bech32m>(HUMAN_READABLE_PART, &bytes).expect("32 bytes fit in a bech32 string");
        let (payload, _checksum) = payload_and_checksum(&text);
        let payload_finder = Box::new(Finder::new(payload).into_owned());
        Self { bytes, text, payload_finder }
    }

    /// Reads a doc id in any letter case, alone or inside a longer text.
    ///
    /// No error quotes `text`, because a mistyped secret is still a secret.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim().to_ascii_lowercase();
        if text.is_empty() {
            let hint = "`braid secret` prints it, on a machine that has the skein";
            return Err(UserError::new("the doc id is blank").hint(hint));
        }
        if !text.contains(PREFIX) {
            let hint = "copy it from `braid secret` on a machine that has the skein. An id from braid 0.5 is not \
                        carried over: run `braid export` with 0.5, move the old config aside, then `braid init` and \
                        `braid import` here";
            return Err(UserError::new(format!("the doc id does not start with `{PREFIX}`")).hint(hint));
        }

        let word = if text.starts_with(PREFIX) { &text } else { only_word_with_prefix(&text)? };
        Self::decode(word).ok_or_else(|| {
            UserError::new("the doc id is mistyped or cut short: its checksum does not match")
                .hint("copy it again from `braid secret` on a machine that has the skein")
        })
    }

    /// `None` unless `word` is exactly the lower-case text of a doc id.
    fn decode(word: &str) -> Option<Self> {
        let checked = CheckedHrpstring::new::<Bech32m>(word).ok()?;
        let bytes: Vec<u8> = checked.byte_iter().collect();
        let doc_id = Self::from_bytes(bytes.try_into().ok()?);

        // Decoding ignores the prefix and the payload's spare bits, so other words can give the same bytes.
        (doc_id.text == word).then_some(doc_id)
    }

    /// Each whole doc id in the text, of any skein.
    pub fn find_all_in(text: &str) -> impl Iterator<Item = Self> {
        // The pattern is compiled at its first use, which would cost a small command a tenth of its time. So first
        // look for the parts that a doc id must have.
        let may_hold_doc_id = may_hold_payload(text) && text.to_ascii_lowercase().contains(PREFIX);
        let candidates = if may_hold_doc_id { Some(WHOLE_DOC_ID.find_iter(text)) } else { None };

        candidates.into_iter().flatten().filter_map(|candidate| Self::parse(candidate.as_str()).ok())
    }

    /// The secret as text. Call this only to give it to its owner, or to a file or a message that is meant to hold it.
    pub fn expose(&self) -> &str {
        &self.text
    }

    /// The secret as bytes, for deriving the keys of its log.
    pub fn bytes(&self) -> &[u8; 32] {
        &self.bytes
    }

    /// A key for one purpose, from which the doc id cannot be worked out.
    pub fn derive_key(&self, purpose: &str) -> [u8; 32] {
        blake3::derive_key(purpose, &self.bytes)
    }

    /// Refuses text that holds the doc id in any letter case.
    ///
    /// It guards input that will be stored, searched for or sent to another person. Redacting results is not enough:
    /// searches would give a stored doc id away a character at a time.
    pub fn check_absent_from(&self, text: &str) -> Result<()> {
        if self.is_in(text) {
            return Err(UserError::new("the text contains this skein's doc id, which is a secret")
                .hint("take the doc id out and try again"));
        }
        Ok(())
    }

    /// Replaces this doc id in a result. The ids of other skeins are the users' own text, and stay.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if !self.is_in(text) {
            return Cow::Borrowed(text);
        }
        let (payload, checksum) = payload_and_checksum(&self.text);
        let pattern = format!("(?i-u)({PREFIX})?{payload}({checksum})?");
        let any_spelling = Regex::new(&pattern).expect("bech32 has no special characters");
        any_spelling.replace_all(text, REDACTED)
    }

    /// Whether `text` contains this doc id's payload, in any letter case.
    fn is_in(&self, text: &str) -> bool {
        may_hold_payload(text) && self.payload_finder.find(text.to_ascii_lowercase().as_bytes()).is_some()
    }
}

/// A quick test that spares most text a search, which an export would spend much of its time on.
///
/// It cuts the text into chunks that are half as long as a payload. Wherever a payload starts, it covers at least one
/// whole chunk, and that chunk then has only letters and digits.
fn may_hold_payload(text: &str) -> bool {
    for chunk in text.as_bytes().chunks_exact(PAYLOAD_LENGTH / 2) {
        // Nearly every chunk of prose or JSON has one of these, and `memchr2` looks at many bytes at once.
        let has_space_or_quote = memchr2(b' ', b'"', chunk).is_some();
        if !has_space_or_quote && chunk.iter().all(u8::is_ascii_alphanumeric) {
            return true;
        }
    }
    false
}

/// Replaces whatever looks like a doc id, whole or mistyped. It is for errors and warnings, which may be written
/// before the real one is known.
pub fn redact_lookalikes(text: &str) -> Cow<'_, str> {
    LOOKALIKE.replace_all(text, REDACTED)
}

fn payload_and_checksum(doc_id_text: &str) -> (&str, &str) {
    doc_id_text[PREFIX.len()..].split_at(PAYLOAD_LENGTH)
}

/// Picks the doc id out of a longer text, such as all that `braid secret` prints.
fn only_word_with_prefix(text: &str) -> Result<&str> {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric());
    let candidates: Vec<&str> = words.filter(|word| word.starts_with(PREFIX)).collect();

    match candidates[..] {
        [word] => Ok(word),
        _ => {
            let hint = format!("give just the word that starts `{PREFIX}`");
            Err(UserError::new("the text is not one doc id").hint(hint))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> DocId {
        DocId::from_bytes(std::array::from_fn(|index| index as u8))
    }

    #[test]
    fn letter_case_and_surrounding_space_are_ignored() {
        let shouted = format!(" {}\n", sample().text.to_uppercase());

        assert_eq!(DocId::parse(&shouted).unwrap().bytes, sample().bytes);
    }

    #[test]
    fn every_single_typo_is_caught_and_redacted() {
        let text = sample().text;

        for position in PREFIX.len()..text.len() {
            let wrong_letter = if text[position..].starts_with('q') { "p" } else { "q" };
            let mut typo = text.clone();
            typo.replace_range(position..=position, wrong_letter);

            let refusal = DocId::parse(&typo).err().expect("a refusal");
            assert!(refusal.message.contains("checksum"), "{refusal}");
            assert_eq!(redact_lookalikes(&typo), REDACTED);
        }
    }

    #[test]
    fn each_spelling_is_refused_and_redacted() {
        let doc_id = sample();
        let upper_case = doc_id.text.to_uppercase();
        let mixed_case = format!("{}{}", &upper_case[..30], &doc_id.text[30..]);
        let (payload_alone, _checksum) = payload_and_checksum(&doc_id.text);

        for spelling in [&doc_id.text, &upper_case, &mixed_case, payload_alone] {
            let text = format!("é <{spelling}>");

            assert!(doc_id.check_absent_from(&text).is_err());
            assert_eq!(doc_id.redact(&text), "é <[redacted]>");
            assert_eq!(redact_lookalikes(&text), "é <[redacted]>");
        }
    }

    #[test]
    fn a_payload_is_found_wherever_it_starts() {
        let doc_id = sample();
        let (payload, _checksum) = payload_and_checksum(&doc_id.text);

        for offset in 0..=PAYLOAD_LENGTH {
            let spaces = " ".repeat(offset);

            assert!(doc_id.is_in(&format!("{spaces}{payload}")), "{offset}");
            assert!(doc_id.is_in(&format!("{spaces}{payload}{spaces}")), "{offset}");
        }
    }

    #[test]
    fn the_doc_id_of_another_skein_is_left_in_a_result() {
        let other = DocId::from_bytes([9; 32]).text;

        assert_eq!(sample().redact(&other), other);
    }
}
