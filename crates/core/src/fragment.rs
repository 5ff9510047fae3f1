//! When a fragment of an id stands for the whole id.
//!
//! Any part of an id will do, except where the text more likely means something else:
//! another strand, or no strand at all.

use super::id::RANDOM_LENGTH;

/// A shorter word is in too many random ids by chance.
const SHORTEST_WORD: usize = 3;
/// A mixture of letters and digits this long is no word or span of time.
const SHORTEST_RANDOM_RUN: usize = 4;
/// Few would abbreviate an id to save only this many characters.
const TOO_FEW_TO_SAVE: usize = 2;

/// What else a call names. A command that takes a list of ids also takes, by mistake, a
/// reason or a time whose flag was left out, so a fragment in a list has to look like an id.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ArgumentPosition {
    /// The only id of its argument, or the first in a list of fragments.
    Alone,
    AfterFragments,
    BesideWholeId,
}

/// Whether `given` is all of `id`, in any letter case.
pub fn is_whole_id(given: &str, id: &str) -> bool {
    // This is asked of every id in the skein, and Unicode's case folding looks up each letter.
    if given.is_ascii() && id.is_ascii() {
        return given.eq_ignore_ascii_case(id);
    }
    caseless::default_caseless_match_str(given, id)
}

/// Whether `fragment` is a part of `id`, other than a part of a number or the id of a dotted ancestor.
pub fn abbreviates(fragment: &str, id: &str) -> bool {
    let starts = id.char_indices().map(|(start, _)| start);
    starts.filter(|start| id[*start..].starts_with(fragment)).any(|start| {
        let end = start + fragment.len();
        !is_inside_number(id, start) && !is_inside_number(id, end) && !is_dotted_suffix(&id[end..])
    })
}

/// Whether `fragment` is all that follows one of the hyphens in `id`.
pub fn is_short_id(fragment: &str, id: &str) -> bool {
    id.strip_suffix(fragment).is_some_and(|start| start.ends_with('-'))
}

/// Whether a fragment that [`abbreviates`] an id was plainly typed as one.
pub fn is_deliberate(fragment: &str, id: &str, position: ArgumentPosition) -> bool {
    let length = fragment.chars().count();
    if fragment.contains(['-', '.']) || (has_digit(fragment) && length >= SHORTEST_RANDOM_RUN) {
        return true;
    }
    let starts = |part: &str| part == fragment || (length >= SHORTEST_WORD && part.starts_with(fragment));
    let ends = |part: &str| length >= SHORTEST_WORD && part.ends_with(fragment);
    // The earlier parts are a slug, whose words may well be those of a reason. So may the last, in an id made by hand.
    let last_part = id.rsplit('-').next().unwrap_or_default();
    let has_slug = id.matches('-').count() > 1;
    let is_last_part_slug = has_slug && !has_digit(last_part) && last_part.len() != RANDOM_LENGTH;
    match position {
        ArgumentPosition::Alone => true,
        ArgumentPosition::AfterFragments => id.split('-').any(|part| starts(part) || ends(part)),
        ArgumentPosition::BesideWholeId if may_be_a_word(fragment, id) => {
            !is_last_part_slug && length >= SHORTEST_RANDOM_RUN && starts(last_part)
        }
        ArgumentPosition::BesideWholeId => starts(last_part),
    }
}

/// Whether a fragment has only letters, and is less than all that follows the id's prefix.
pub fn may_be_a_word(fragment: &str, id: &str) -> bool {
    fragment.chars().all(char::is_alphabetic) && id.split_once('-').is_none_or(|(_, rest)| rest != fragment)
}

/// Whether a fragment that [`abbreviates`] an id could well have been meant as something else: a word
/// that happens to be inside the id, or the whole id of a strand that this skein does not have.
pub fn may_match_by_chance(fragment: &str, id: &str) -> bool {
    let starts_a_part = id.split('-').any(|part| part.starts_with(fragment));
    let is_inner_word = may_be_a_word(fragment, id) && !starts_a_part;
    let is_nearly_whole = id.strip_prefix(fragment).is_some_and(|rest| rest.chars().count() <= TOO_FEW_TO_SAVE);
    is_inner_word || is_nearly_whole
}

pub fn is_dotted_descendant(id: &str, ancestor: &str) -> bool {
    id.strip_prefix(ancestor).is_some_and(is_dotted_suffix)
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

/// Whether the byte offset `at` falls between two digits of a part that has nothing but digits.
fn is_inside_number(id: &str, at: usize) -> bool {
    let is_separator = |c: char| !c.is_alphanumeric();
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let before = id[..at].rsplit(is_separator).next().unwrap_or_default();
    let after = id[at..].split(is_separator).next().unwrap_or_default();
    is_number(before) && is_number(after)
}

/// beads numbers a strand's children `ID.1`, `ID.2` and so on.
fn is_dotted_suffix(rest: &str) -> bool {
    rest.strip_prefix('.').is_some_and(|number| number.starts_with(|c: char| c.is_ascii_digit()))
}
