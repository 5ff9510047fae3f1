//! The rules for when a *fragment*, which is a part of an id, stands for the whole id.
//!
//! Any part of an id will do, except where the text more likely means something else: another strand, or no strand at
//! all. Each rule here looks at one fragment and one id. The caller searches the skein, and chooses among the ids.

use crate::id::RANDOM_PART_LENGTH;

/// A shorter word is in too many random ids by chance.
const MIN_WORD_LENGTH: usize = 3;
/// A mixture of letters and digits this long is neither a word nor a span of time such as `36h`.
const MIN_RANDOM_RUN_LENGTH: usize = 4;
/// Few people would abbreviate an id to save this many characters or fewer.
const NEGLIGIBLE_SAVING: usize = 2;

/// Where a fragment stands among the ids of one call.
///
/// A command that takes a list of ids also takes, by mistake, a reason or a time whose flag was left out. So a
/// fragment in a list has to look more like an id than one that stands alone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ArgumentPosition {
    /// It is the only id of its argument, or the first in a list that has no whole id.
    Alone,
    /// It comes later in a list that has no whole id.
    AfterFragments,
    /// It is in a list that has a whole id.
    BesideWholeId,
}

/// Whether `given` is all of `id`, in any letter case.
pub fn is_whole_id(given: &str, id: &str) -> bool {
    // This is asked of every id in the skein, and Unicode's case folding is slow.
    if given.is_ascii() && id.is_ascii() {
        return given.eq_ignore_ascii_case(id);
    }
    caseless::default_caseless_match_str(given, id)
}

/// Whether `fragment` is a part of `id` that can stand for it.
///
/// A part of a number cannot, so `12` does not abbreviate `bd-123`. Nor can the id of a dotted ancestor, so `bd-7`
/// does not abbreviate `bd-7.1`.
pub fn abbreviates(fragment: &str, id: &str) -> bool {
    // `match_indices` would miss a match that overlaps an earlier one.
    for (start, _) in id.char_indices() {
        let Some(rest) = id[start..].strip_prefix(fragment) else {
            continue;
        };
        let end = start + fragment.len();
        let cuts_a_number = is_inside_number(id, start) || is_inside_number(id, end);
        if !cuts_a_number && !starts_with_child_number(rest) {
            return true;
        }
    }
    false
}

/// Whether `fragment` is all that follows one of the hyphens in `id`.
pub fn is_short_id(fragment: &str, id: &str) -> bool {
    id.strip_suffix(fragment).is_some_and(|start| start.ends_with('-'))
}

/// Whether `id` is numbered under `ancestor`, as `bd-7.1` and `bd-7.1.2` are under `bd-7`.
pub fn is_dotted_descendant(id: &str, ancestor: &str) -> bool {
    id.strip_prefix(ancestor).is_some_and(starts_with_child_number)
}

/// Whether a fragment that [`abbreviates`] an id was plainly typed as an id. If not, it is refused.
pub fn is_deliberate(fragment: &str, id: &str, position: ArgumentPosition) -> bool {
    if looks_like_an_id(fragment) {
        return true;
    }
    match position {
        ArgumentPosition::Alone => true,
        ArgumentPosition::AfterFragments => {
            id.split('-').any(|part| is_start_of_part(fragment, part) || is_end_of_part(fragment, part))
        }
        ArgumentPosition::BesideWholeId => is_start_of_random_part(fragment, id),
    }
}

/// Whether the user should be told which id a fragment was taken for, since they may have meant something else.
pub fn needs_warning(fragment: &str, id: &str, position: ArgumentPosition) -> bool {
    let may_be_a_stray_word = position != ArgumentPosition::Alone && may_be_a_word(fragment, id);
    may_be_a_stray_word || may_match_by_chance(fragment, id)
}

/// Whether a fragment may be an ordinary word: it has only letters, and is not the whole of what follows the id's
/// prefix.
fn may_be_a_word(fragment: &str, id: &str) -> bool {
    let is_all_after_prefix = id.split_once('-').is_some_and(|(_prefix, rest)| rest == fragment);
    fragment.chars().all(char::is_alphabetic) && !is_all_after_prefix
}

/// Whether a fragment may be a word that happens to be inside the id, or the whole id of a strand that this skein
/// does not have.
fn may_match_by_chance(fragment: &str, id: &str) -> bool {
    let starts_a_part = id.split('-').any(|part| part.starts_with(fragment));
    let is_inner_word = may_be_a_word(fragment, id) && !starts_a_part;
    let is_nearly_whole = id.strip_prefix(fragment).is_some_and(|rest| length(rest) <= NEGLIGIBLE_SAVING);
    is_inner_word || is_nearly_whole
}

/// Whether a fragment could hardly be a word: it has a hyphen or a dot, or it has a digit and is not short.
fn looks_like_an_id(fragment: &str) -> bool {
    let is_random_run = has_digit(fragment) && length(fragment) >= MIN_RANDOM_RUN_LENGTH;
    is_random_run || fragment.contains(['-', '.'])
}

/// Whether `fragment` is the start of the id's random part, such as `k3j9` in `br-fix-login-k3j9x0aa`.
///
/// The *slug*, which is `fix-login` here, does not count. Its words may well be in a reason that the user typed too.
fn is_start_of_random_part(fragment: &str, id: &str) -> bool {
    let (earlier_parts, last_part) = id.rsplit_once('-').unwrap_or(("", id));
    if !is_start_of_part(fragment, last_part) {
        return false;
    }
    if !may_be_a_word(fragment, id) {
        return true;
    }

    // An id that was made by hand, such as `br-fix-login`, has no random part: its last part is a word of the slug.
    let has_slug = earlier_parts.contains('-');
    let is_last_part_a_word = has_slug && !has_digit(last_part) && last_part.len() != RANDOM_PART_LENGTH;
    !is_last_part_a_word && length(fragment) >= MIN_RANDOM_RUN_LENGTH
}

/// Whether `fragment` is all of `part`, or a start of it that is long enough to count.
fn is_start_of_part(fragment: &str, part: &str) -> bool {
    part == fragment || (part.starts_with(fragment) && length(fragment) >= MIN_WORD_LENGTH)
}

/// Whether `fragment` is an end of `part` that is long enough to count.
fn is_end_of_part(fragment: &str, part: &str) -> bool {
    part.ends_with(fragment) && length(fragment) >= MIN_WORD_LENGTH
}

/// Whether the byte `offset` falls inside a part of `id` that is all digits, as between the `1` and `2` of `bd-12`.
fn is_inside_number(id: &str, offset: usize) -> bool {
    let is_separator = |character: char| !character.is_alphanumeric();
    let part_before = id[..offset].rsplit(is_separator).next().unwrap_or_default();
    let part_after = id[offset..].split(is_separator).next().unwrap_or_default();
    is_number(part_before) && is_number(part_after)
}

/// Whether text starts with a dot and a digit. beads numbers a strand's children `ID.1`, `ID.2` and so on.
fn starts_with_child_number(text: &str) -> bool {
    matches!(text.as_bytes(), [b'.', b'0'..=b'9', ..])
}

fn is_number(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

fn length(text: &str) -> usize {
    text.chars().count()
}
