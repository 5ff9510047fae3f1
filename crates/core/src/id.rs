//! Ids of strands and comments: which are valid, and how new ones are spelled.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use braid_base::error::{Result, UserError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::limits;

pub(super) const RANDOM_LENGTH: usize = 8;
const SLUG_LENGTH: usize = 48;

/// Text with no colon or white space: the colon separates the parts of an edge's key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(description = "")]
pub struct StrandId(String);

impl StrandId {
    pub fn generate(prefix: &IdPrefix, slug: &str, random: u64) -> Self {
        let mut id = prefix.0.clone();
        for part in [slugify(slug), base36(random)] {
            if !part.is_empty() {
                id = id + "-" + &part;
            }
        }
        Self(id)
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

/// The start of every new id. It leaves room for the longest slug.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct IdPrefix(String);

impl IdPrefix {
    /// The prefix that these ids were most likely made with.
    ///
    /// Any start of an id up to a hyphen may be its prefix, since a slug may follow. The longest of the commonest wins.
    pub fn guess_from<'a>(ids: impl Iterator<Item = &'a str>) -> Self {
        let mut counts = BTreeMap::<_, usize>::new();
        for id in ids {
            for (end, _) in id.match_indices('-') {
                *counts.entry(&id[..end]).or_default() += 1;
            }
        }
        let likeliest = counts.into_iter().max_by_key(|(start, count)| (*count, start.len()));
        likeliest.and_then(|(start, _)| start.parse().ok()).unwrap_or_default()
    }
}

impl Default for IdPrefix {
    fn default() -> Self {
        Self("br".to_owned())
    }
}

impl FromStr for IdPrefix {
    type Err = UserError;

    fn from_str(prefix: &str) -> Result<Self> {
        let prefix = prefix.trim_end_matches('-');
        check_spelling("the prefix", prefix)?;
        let longest = prefix.len() + SLUG_LENGTH + RANDOM_LENGTH + 2;
        limits::NAME.check("an id with this prefix", longest)?;
        if prefix.starts_with('-') {
            return Err(UserError::new("the prefix must not start with a hyphen: ids would read as flags"));
        }
        Ok(Self(prefix.to_owned()))
    }
}

pub fn comment_id(random: u64) -> String {
    format!("c-{}", base36(random))
}

fn check_spelling(what: &str, text: &str) -> Result<()> {
    limits::NAME.check_not_blank(what, text)?;
    // JSON Schema's `\s` takes in the byte-order mark, which Unicode does not call a space.
    if text.contains(|c: char| c == ':' || c == '\u{feff}' || c.is_whitespace()) {
        return Err(UserError::new(format!("{what} {text:?} must not contain a colon or white space")));
    }
    Ok(())
}

fn slugify(text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut slug = words.collect::<Vec<_>>().join("-").to_ascii_lowercase();
    slug.truncate(SLUG_LENGTH);
    slug.trim_end_matches('-').to_owned()
}

fn base36(number: u64) -> String {
    std::iter::successors(Some(number), |rest| Some(rest / 36))
        .take(RANDOM_LENGTH)
        .filter_map(|rest| char::from_digit((rest % 36) as u32, 36))
        .collect()
}
