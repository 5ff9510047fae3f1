//! Leaves a usage error with a true tip or none.
//!
//! clap suggests whatever is spelled most alike, such as `claim` for `unclaim`. It also suggests `--` before any unknown
//! flag, which would make the flag into a title.

use clap::builder::StyledStr;
use clap::error::{ContextKind, ContextValue, ErrorKind};

const HYPHEN_TIP: &str = "put `--` before text that starts with a hyphen, and after all the flags";

/// Replaces clap's tips with `tip`, which is from the table. `words` is the command line as it was typed.
pub(super) fn correct(mut error: clap::Error, words: &[&str], tip: Option<&str>) -> clap::Error {
    let (unknown, suggestions) = match error.kind() {
        ErrorKind::UnknownArgument => (ContextKind::InvalidArg, ContextKind::SuggestedArg),
        ErrorKind::InvalidSubcommand => (ContextKind::InvalidSubcommand, ContextKind::SuggestedSubcommand),
        _ => return error,
    };
    let unknown = error.get(unknown).map(ContextValue::to_string).unwrap_or_default();
    let mut similar = match error.remove(suggestions) {
        Some(ContextValue::String(name)) => vec![name],
        Some(ContextValue::Strings(names)) => names,
        _ => Vec::new(),
    };
    error.remove(ContextKind::Suggested);

    // No flag has a space in its name, so such a word was meant as text.
    let is_text =
        |word: &&str| word.starts_with(&unknown) && word.split('=').next().is_some_and(|name| name.contains(' '));
    let is_hyphen_in_text = unknown.starts_with('-') && words.iter().any(is_text);

    // clap has put its suggestion into the line of usage too.
    if !similar.is_empty() {
        error.remove(ContextKind::Usage);
    }
    similar.retain(|name| is_slip_for(&unknown, name));
    if let Some(tip) = tip.or(is_hyphen_in_text.then_some(HYPHEN_TIP)) {
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![StyledStr::from(tip.to_owned())]));
    } else if let Some(name) = similar.pop() {
        error.insert(suggestions, ContextValue::String(name));
    }
    error
}

/// Whether `typed` is `name` with one letter missing or added, or with two neighbours swapped.
///
/// One wrong letter does not count, since that often gives another word, as in `clone` and `close`.
fn is_slip_for(typed: &str, name: &str) -> bool {
    let shared_start = typed.bytes().zip(name.bytes()).take_while(|(one, other)| one == other).count();
    match (&typed.as_bytes()[shared_start..], &name.as_bytes()[shared_start..]) {
        ([_, typed_rest @ ..], name_rest) if typed_rest == name_rest => true,
        (typed_rest, [_, name_rest @ ..]) if typed_rest == name_rest => true,
        ([first, second, typed_rest @ ..], [name_first, name_second, name_rest @ ..]) => {
            first == name_second && second == name_first && typed_rest == name_rest
        }
        _ => false,
    }
}
