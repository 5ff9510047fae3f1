//! What the three vocabularies have in common: a [`Vocabulary`] of spellings, and the methods of a word.

use std::borrow::Cow;

use braid_base::error::Result;

use crate::limits;

/// Pairs of another spelling and the known word that it points to.
type Spellings = &'static [(&'static str, &'static str)];

/// The words of one kind that braid knows, and the other spellings that it recognises.
pub struct Vocabulary {
    /// What a message calls a word of this kind.
    pub name: &'static str,
    /// The same with its article, to start a refusal.
    pub name_with_article: &'static str,
    pub known: &'static [&'static str],
    /// These are read as the known word everywhere, in stored documents too. Every replica must read a document alike,
    /// so this list cannot grow.
    pub aliases: Spellings,
    /// These are read as the known word only in new input. One that is already stored is read as it is written, because
    /// that is how replicas on earlier releases read it.
    pub synonyms: Spellings,
    /// These are kept as written, and the warning suggests the known word.
    pub near_misses: Spellings,
    /// What the warning says has become of an unknown word.
    pub effect_if_kept: &'static str,
}

impl Vocabulary {
    /// The known word that `text` spells or is an alias of, or else `text` as it is. Blank or overlong text is refused.
    pub fn parse(&self, text: &str) -> Result<Cow<'static, str>> {
        limits::NAME.check_not_blank(self.name_with_article, text)?;

        let known_word = self.known.iter().copied().find(|word| is_same_word(word, text));
        match known_word.or_else(|| look_up(self.aliases, text)) {
            Some(word) => Ok(Cow::Borrowed(word)),
            None => Ok(Cow::Owned(text.to_owned())),
        }
    }

    /// The known word that `word` is a synonym of.
    pub fn meaning_of_synonym(&self, word: &str) -> Option<&'static str> {
        look_up(self.synonyms, word)
    }

    /// A warning that says what `effect` an unknown word has. `None` if the word is known.
    pub fn warning_if_unknown(&self, word: &str, effect: &str) -> Option<String> {
        if self.known.contains(&word) {
            return None;
        }

        let nearest = self.meaning_of_synonym(word).or_else(|| look_up(self.near_misses, word));
        let suggestion = match nearest {
            Some(nearest) => format!(" (braid's word is {nearest})"),
            None => String::new(),
        };
        let known = self.known.join(", ");
        Some(format!("unknown {} {word:?}{suggestion} {effect}; the known ones are {known}", self.name))
    }
}

fn look_up(spellings: Spellings, text: &str) -> Option<&'static str> {
    let (_spelling, word) = spellings.iter().find(|(spelling, _word)| is_same_word(spelling, text))?;
    Some(word)
}

/// Whether `text` is `word`, apart from letter case, the choice of separator, and space around it.
fn is_same_word(word: &str, text: &str) -> bool {
    let normalise = |byte: u8| if matches!(byte, b'-' | b' ') { b'_' } else { byte.to_ascii_lowercase() };
    word.bytes().map(normalise).eq(text.trim().bytes().map(normalise))
}

/// Implements the methods and conversions of a word for `$type`, which wraps a `Cow<'static, str>`.
macro_rules! impl_word {
    ($type:ident, $vocabulary:ident) => {
        impl $type {
            /// The words that mean something to braid.
            pub const KNOWN: &[&str] = $vocabulary.known;

            /// The known word that this one plainly means, or else this one. It is only for new input.
            pub fn resolve_synonym(&self) -> Self {
                match $vocabulary.meaning_of_synonym(self) {
                    Some(word) => Self(word.into()),
                    None => self.clone(),
                }
            }

            /// What to tell someone who has stored this word, if it means nothing to braid.
            pub fn warning_if_unknown(&self) -> Option<String> {
                $vocabulary.warning_if_unknown(self, $vocabulary.effect_if_kept)
            }

            /// What to tell someone who filtered by this word and found nothing, if it means nothing to braid.
            pub fn filter_warning_if_unknown(&self) -> Option<String> {
                $vocabulary.warning_if_unknown(self, "matches nothing")
            }
        }

        impl std::str::FromStr for $type {
            type Err = braid_base::error::UserError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                $vocabulary.parse(text).map(Self)
            }
        }

        impl TryFrom<String> for $type {
            type Error = braid_base::error::UserError;

            fn try_from(text: String) -> Result<Self, Self::Error> {
                text.parse()
            }
        }

        impl std::ops::Deref for $type {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self)
            }
        }
    };
}

pub(super) use impl_word;
