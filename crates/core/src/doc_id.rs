//! The doc id, and the two guards that keep it in: [`DocId::refuse_in`] on
//! every way in, and [`DocId::redact`] or [`redact_lookalikes`] on every way out.

use std::borrow::Cow;
use std::sync::LazyLock;

use bech32::primitives::decode::CheckedHrpstring;
use bech32::{Bech32m, Hrp};
use braid_base::error::{Result, UserError};
use memchr::memmem;
use regex::Regex;

pub const REDACTED: &str = "[redacted]";
const HRP: Hrp = Hrp::parse_unchecked("braid");
const PREFIX: &str = "braid1";
const CHECKSUM_LENGTH: usize = 6;

/// The bearer secret of a skein. It has no `Display`, `Debug` or `Serialize`,
/// so the only way to print it is [`DocId::expose`].
#[derive(Clone)]
pub struct DocId {
    bytes: [u8; 32],
    text: String,
    /// Finds the part that carries the random bits: the rest can be worked out from it.
    payload: Box<memmem::Finder<'static>>,
}

impl DocId {
    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        let text = bech32::encode::<Bech32m>(HRP, &bytes).expect("32 bytes fit in a bech32 string");
        let payload = memmem::Finder::new(&text[PREFIX.len()..text.len() - CHECKSUM_LENGTH]).into_owned();
        Self { bytes, text, payload: Box::new(payload) }
    }

    /// Reads a doc id. No error quotes `text`: a mistyped secret is still a secret.
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim().to_ascii_lowercase();
        if !text.starts_with(PREFIX) && text.contains(PREFIX) {
            return Self::quoted_in(&text);
        }
        if text.is_empty() {
            return Err(
                UserError::new("the doc id is blank").hint("`braid secret` prints it, on a machine that has the skein")
            );
        }
        if !text.starts_with(PREFIX) {
            return Err(UserError::new(format!(
                "the doc id does not start with `{PREFIX}`; ids made by braid 0.5 are not carried over"
            ))
            .hint("run `braid export` with braid 0.5, move the old config aside, then `braid init` and `braid import` here"));
        }
        CheckedHrpstring::new::<Bech32m>(&text)
            .ok()
            .and_then(|checked| checked.byte_iter().collect::<Vec<_>>().try_into().ok())
            .map(Self::from_bytes)
            .filter(|id| id.text == text)
            .ok_or_else(|| {
                UserError::new("the doc id is mistyped or cut short: its checksum does not match")
                    .hint("copy it again from `braid secret` on a machine that has the skein")
            })
    }

    /// The one doc id in a longer text, such as all that `braid secret` prints.
    fn quoted_in(text: &str) -> Result<Self> {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric());
        match words.filter(|word| word.starts_with(PREFIX)).collect::<Vec<_>>()[..] {
            [word] => Self::parse(word),
            _ => {
                Err(UserError::new("the text is not one doc id")
                    .hint(format!("give just the word that starts `{PREFIX}`")))
            }
        }
    }

    pub fn expose(&self) -> &str {
        &self.text
    }

    /// For deriving the keys of its log.
    pub fn bytes(&self) -> &[u8; 32] {
        &self.bytes
    }

    /// A key for one purpose, from which the doc id cannot be worked out.
    pub fn derive_key(&self, purpose: &str) -> [u8; 32] {
        blake3::derive_key(purpose, &self.bytes)
    }

    /// Refuses text that holds the doc id in any letter case. Once stored,
    /// search would give it away a character at a time.
    pub fn check_absent_from(&self, text: &str) -> Result<()> {
        match self.payload.find(text.to_ascii_lowercase().as_bytes()) {
            Some(_) => Err(UserError::new("the text contains this skein's doc id, which is a secret")
                .hint("take the doc id out and try again")),
            None => Ok(()),
        }
    }

    /// Each whole doc id in the text, of any skein.
    pub fn find_all_in(text: &str) -> impl Iterator<Item = Self> {
        static WHOLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("(?i-u)braid1[0-9a-z]{58}").expect("a valid pattern"));
        // Compiling the pattern would cost a small command a tenth of its time.
        let has_one = memmem::find(text.to_ascii_lowercase().as_bytes(), PREFIX.as_bytes()).is_some();
        has_one
            .then(|| WHOLE.find_iter(text))
            .into_iter()
            .flatten()
            .filter_map(|found| Self::parse(found.as_str()).ok())
    }

    /// Replaces this doc id in a result. Other skeins' ids are users' text, and stay.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        if self.check_absent_from(text).is_ok() {
            return Cow::Borrowed(text);
        }
        let (payload, checksum) = self.text[PREFIX.len()..].split_at(self.payload.needle().len());
        let pattern = format!("(?i-u)({PREFIX})?{payload}({checksum})?");
        Regex::new(&pattern).expect("bech32 has no special characters").replace_all(text, REDACTED)
    }
}

/// Replaces whatever looks like a doc id, whole or mistyped. For diagnostics,
/// which may be written before the real one is known.
pub fn redact_lookalikes(text: &str) -> Cow<'_, str> {
    static LOOKALIKE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("(?i-u)braid1[0-9a-z]{16,}|[02-9ac-hj-np-z]{52,}").expect("a valid pattern"));
    LOOKALIKE.replace_all(text, REDACTED)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> DocId {
        DocId::from_bytes(std::array::from_fn(|i| i as u8))
    }

    #[test]
    fn every_single_typo_is_caught() {
        let text = sample().text;
        assert!(DocId::parse(&format!(" {}\n", text.to_uppercase())).is_ok_and(|id| id.bytes == sample().bytes));
        for at in PREFIX.len()..text.len() {
            let mut typo = text.clone();
            typo.replace_range(at..=at, if &text[at..=at] == "q" { "p" } else { "q" });
            let message = DocId::parse(&typo).err().expect("a refusal").to_string();
            assert!(message.contains("checksum"), "{message}");
            assert_eq!(redact_lookalikes(&typo), REDACTED);
        }
    }

    #[test]
    fn each_spelling_is_refused_and_redacted() {
        let id = sample();
        let mixed = id.text[..30].to_uppercase() + &id.text[30..];
        for spelling in [&id.text, &id.text.to_uppercase(), &mixed, &id.text[6..58]] {
            let text = format!("é <{spelling}>");
            assert!(id.check_absent_from(&text).is_err());
            assert_eq!(id.redact(&text), "é <[redacted]>");
            assert_eq!(redact_lookalikes(&text), "é <[redacted]>");
        }
        let other = DocId::from_bytes([9; 32]).text;
        assert_eq!(id.redact(&other), other);
    }
}
