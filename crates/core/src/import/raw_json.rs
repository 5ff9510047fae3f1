//! Inspects JSON values that have not been parsed, and are still slices of the line.
//!
//! A tree of parsed values can take forty times the memory of its text, and most of it may be of no use. So a value
//! stays a [`RawValue`] until it is asked for.

use std::borrow::Cow;
use std::fmt;

use braid_base::text::shortened;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use super::error::LineError;

/// How much of a number an error quotes.
const MAX_QUOTED_BYTES: usize = 40;

/// The key of an object's member. It is borrowed from the line, unless it has an escape.
pub type Key<'a> = Cow<'a, str>;

pub fn is_text(value: &RawValue) -> bool {
    value.get().starts_with('"')
}

pub fn is_object(value: &RawValue) -> bool {
    value.get().starts_with('{')
}

pub fn is_array(value: &RawValue) -> bool {
    value.get().starts_with('[')
}

/// Whether a value is `null`, `""`, `[]` or `{}`. Files use all of these for a value that is absent.
pub fn is_blank(value: &RawValue) -> bool {
    match value.get().as_bytes() {
        b"null" | br#""""# => true,
        [b'[' | b'{', inside @ .., _closing_bracket] => inside.trim_ascii().is_empty(),
        _ => false,
    }
}

/// The string that a value holds. Any other type is refused.
pub fn text_of(value: &RawValue) -> Result<String, LineError> {
    if !is_text(value) {
        return Err(wrong_type("text", value));
    }
    serde_json::from_str(value.get()).map_err(LineError::BadEscape)
}

/// As [`text_of`], but a number is taken as the text that spells it.
pub fn text_or_number_of(value: &RawValue) -> Result<String, LineError> {
    let is_number = value.get().starts_with(|first: char| first.is_ascii_digit());
    if !is_number {
        return text_of(value);
    }
    // A spreadsheet writes 2 as 2.0.
    Ok(value.get().trim_end_matches(".0").to_owned())
}

/// The error for a value that is not of the `expected` type.
pub fn wrong_type(expected: &'static str, value: &RawValue) -> LineError {
    let found = match value.get().as_bytes() {
        [b'"', ..] => "text".to_owned(),
        [b'[', ..] => "an array".to_owned(),
        [b'{', ..] => "an object".to_owned(),
        _ => shortened(value.get(), MAX_QUOTED_BYTES),
    };
    LineError::WrongType { expected, found }
}

/// Calls `visit` with each member of an array, or of an object with its key, and stops at its first error. It keeps
/// none of them in memory.
pub fn for_each_member<'a>(
    container: &'a RawValue,
    visit: impl FnMut(Option<Key<'a>>, &'a RawValue) -> Result<(), LineError>,
) -> Result<(), LineError> {
    let mut visitor = MemberVisitor { visit, error: None };
    let parsed = container.deserialize_any(&mut visitor);
    match visitor.error {
        Some(error) => Err(error),
        None => Ok(parsed?),
    }
}

/// Hands the members that serde finds to `visit`.
struct MemberVisitor<F> {
    visit: F,
    /// Why `visit` failed. It is kept here because serde's own error can carry only a message.
    error: Option<LineError>,
}

impl<'a, F: FnMut(Option<Key<'a>>, &'a RawValue) -> Result<(), LineError>> MemberVisitor<F> {
    fn visit_member<E: de::Error>(&mut self, key: Option<Key<'a>>, member: &'a RawValue) -> Result<(), E> {
        if let Err(error) = (self.visit)(key, member) {
            self.error = Some(error);
            return Err(E::custom("a member was refused"));
        }
        Ok(())
    }
}

impl<'a, F: FnMut(Option<Key<'a>>, &'a RawValue) -> Result<(), LineError>> Visitor<'a> for &mut MemberVisitor<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array or an object")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut array: A) -> Result<(), A::Error> {
        while let Some(member) = array.next_element()? {
            self.visit_member(None, member)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some((BorrowedKey(key), member)) = object.next_entry()? {
            self.visit_member(Some(key), member)?;
        }
        Ok(())
    }
}

/// An object's key that borrows its text from the line. serde always copies into a bare `Cow`, and borrows only for a
/// field that is marked `#[serde(borrow)]`.
#[derive(Deserialize)]
struct BorrowedKey<'a>(#[serde(borrow)] Cow<'a, str>);
