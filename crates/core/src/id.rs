//! The ids of strands and comments: which are valid, and how new ones are spelled.
//!
//! A new [`StrandId`] is the skein's [`IdPrefix`], an optional slug, and a random part, as in `br-fix-login-k3j9x0aa`.
//! An imported one may have any form.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use braid_base::error::{Result, UserError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::limits;

/// How many base-36 digits end a new id.
pub(crate) const RANDOM_PART_LENGTH: usize = 8;
const MAX_SLUG_LENGTH: usize = 48;
/// The most that follows the prefix in a new id: the slug and the random part, each after a hyphen.
const MAX_LENGTH_AFTER_PREFIX: usize = 1 + MAX_SLUG_LENGTH + 1 + RANDOM_PART_LENGTH;

/// A strand's id. It has no white space, and no colon, since that separates the parts of an edge's key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(description = "")]
pub struct StrandId(String);

impl StrandId {
    /// The id for a new strand. `slug` may be any text: its ASCII letters and digits are used, if it has any.
    pub fn generate(prefix: &IdPrefix, slug: &str, random: u64) -> Self {
        let prefix = &prefix.0;
        let slug = slugify(slug);
        let random_part = random_part(random);

        if slug.is_empty() {
            Self(format!("{prefix}-{random_part}"))
        } else {
            Self(format!("{prefix}-{slug}-{random_part}"))
        }
    }
}

impl TryFrom<String> for StrandId {
    type Error = UserError;

    fn try_from(id: String) -> Result<Self> {
        check_spelling("the id", &id)?;
        Ok(Self(id))
    }
}

impl Deref for StrandId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for StrandId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The start of every new id in a skein. It is short enough to leave room for the longest slug.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct IdPrefix(String);

impl IdPrefix {
    /// A prefix that braid itself has chosen.
    pub(crate) fn from_static(prefix: &'static str) -> Self {
        Self(prefix.to_owned())
    }

    /// The prefix that these ids were most likely made with, or the default if they show none.
    ///
    /// Any start of an id that ends before a hyphen may be its prefix, since a slug may follow. The commonest such
    /// start wins, and of those the longest.
    pub fn guess_from<'a>(ids: impl Iterator<Item = &'a str>) -> Self {
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for id in ids {
            for (hyphen_offset, _) in id.match_indices('-') {
                *counts.entry(&id[..hyphen_offset]).or_default() += 1;
            }
        }

        match counts.into_iter().max_by_key(|(start, count)| (*count, start.len())) {
            Some((likeliest, _count)) => likeliest.parse().unwrap_or_default(),
            None => Self::default(),
        }
    }
}

impl Default for IdPrefix {
    fn default() -> Self {
        Self::from_static("br")
    }
}

impl fmt::Display for IdPrefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for IdPrefix {
    type Err = UserError;

    /// Reads a prefix, with or without the hyphen that follows it.
    fn from_str(text: &str) -> Result<Self> {
        let prefix = text.trim_end_matches('-');
        check_spelling("the prefix", prefix)?;
        limits::NAME.check("an id with this prefix", prefix.len() + MAX_LENGTH_AFTER_PREFIX)?;
        if prefix.starts_with('-') {
            return Err(UserError::new("the prefix must not start with a hyphen: ids would read as flags"));
        }
        Ok(Self(prefix.to_owned()))
    }
}

/// Bytes that sort as listings and trees sort ids: a number after a dot counts as a number, so `.2` comes before `.10`.
///
/// Up to and including the first dot, they are the id's own bytes.
pub fn id_sort_key(id: &str) -> Vec<u8> {
    let mut parts = id.split('.');
    let mut key = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        key.push(b'.');
        // Of two numbers, the one with fewer digits is the smaller. An id is short enough for the count to fit a byte.
        let digit_count = part.bytes().take_while(u8::is_ascii_digit).count();
        if digit_count > 0 {
            key.extend([b'0', digit_count as u8]);
        }
        key.extend(part.bytes());
    }
    key
}

/// The id of a comment, made from a random number or a hash.
pub fn comment_id(random: u64) -> String {
    format!("c-{}", random_part(random))
}

/// Refuses text that cannot be in an id. `what` names the text in the message.
fn check_spelling(what: &str, text: &str) -> Result<()> {
    limits::NAME.check_not_blank(what, text)?;
    if text.contains(is_forbidden_in_id) {
        return Err(UserError::new(format!("{what} {text:?} must not contain a colon or white space")));
    }
    Ok(())
}

fn is_forbidden_in_id(character: char) -> bool {
    // Unicode does not count this as a space, but the `\s` in the published JSON Schema does.
    const BYTE_ORDER_MARK: char = '\u{feff}';
    character == ':' || character == BYTE_ORDER_MARK || character.is_whitespace()
}

/// The runs of ASCII letters and digits in `text`, in lower case, joined with hyphens and cut to length.
fn slugify(text: &str) -> String {
    let pieces = text.split(|character: char| !character.is_ascii_alphanumeric());
    let words: Vec<&str> = pieces.filter(|piece| !piece.is_empty()).collect();

    let mut slug = words.join("-").to_ascii_lowercase();
    slug.truncate(MAX_SLUG_LENGTH);
    slug.trim_end_matches('-').to_owned()
}

/// The lowest base-36 digits of a number, lowest first.
fn random_part(mut number: u64) -> String {
    const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";

    let mut part = String::with_capacity(RANDOM_PART_LENGTH);
    for _ in 0..RANDOM_PART_LENGTH {
        part.push(char::from(DIGITS[(number % 36) as usize]));
        number /= 36;
    }
    part
}
