//! Takes typed values out of one JSON object, and counts the fields that are left over.

use serde_json::value::RawValue;

use super::error::LineError;
use super::raw_json::{self, Key, is_blank, text_of, text_or_number_of, wrong_type};
use super::report::DroppedFields;
use crate::strand::UNKNOWN_AUTHOR;
use crate::{Time, limits};

/// The fields of an object that have not been taken yet.
///
/// Of two fields with one key the later counts, and a [blank](is_blank) field counts as absent.
#[derive(Default)]
pub struct Fields<'a> {
    remaining: Vec<(Key<'a>, &'a RawValue)>,
}

impl<'a> Fields<'a> {
    /// The fields of `object`. Any other type of value is refused.
    pub fn of(object: &'a RawValue) -> Result<Self, LineError> {
        if !raw_json::is_object(object) {
            return Err(wrong_type("an object", object));
        }

        let mut remaining = Vec::new();
        raw_json::for_each_member(object, |key, value| {
            remaining.push((key.unwrap_or_default(), value));
            Ok(())
        })?;
        Ok(Self { remaining })
    }

    /// The fields of an object that has only this one.
    pub fn single(key: &'a str, value: &'a RawValue) -> Self {
        Self { remaining: vec![(key.into(), value)] }
    }

    pub fn has(&self, key: &str) -> bool {
        self.peek(key).is_some()
    }

    /// Whether the object has this key, even with a blank value.
    pub fn has_key(&self, key: &str) -> bool {
        self.remaining.iter().any(|(name, _)| name == key)
    }

    /// Whether the object has an array under this key, even an empty one.
    pub fn has_list(&self, key: &str) -> bool {
        self.remaining.iter().any(|(name, value)| name == key && raw_json::is_array(value))
    }

    /// A field's value, without taking it.
    pub fn peek(&self, key: &str) -> Option<&'a RawValue> {
        let (_, value) = self.remaining.iter().rfind(|(name, _)| name == key)?;
        if is_blank(value) { None } else { Some(value) }
    }

    /// A field's value if it is text, without taking it.
    pub fn peek_text(&self, key: &str) -> Option<String> {
        text_of(self.peek(key)?).ok()
    }

    /// Removes a field, so that it is not counted as dropped, and returns its value.
    pub fn take(&mut self, key: &str) -> Option<&'a RawValue> {
        let value = self.peek(key);
        self.remaining.retain(|(name, _)| name != key);
        value
    }

    /// Takes the first of `keys` that has a value, and converts it with `read`. The later keys stay, and so are
    /// counted as dropped.
    pub fn take_with<T>(
        &mut self,
        keys: &[&'static str],
        read: impl FnOnce(&'a RawValue) -> Result<T, LineError>,
    ) -> Result<Option<T>, LineError> {
        for &key in keys {
            let Some(value) = self.take(key) else {
                continue;
            };
            return match read(value) {
                Ok(converted) => Ok(Some(converted)),
                Err(error) => Err(LineError::InField { key, source: Box::new(error) }),
            };
        }
        Ok(None)
    }

    /// Takes the first of `keys` that has a value, as text. The text is empty if none has.
    pub fn take_text(&mut self, keys: &[&'static str]) -> Result<String, LineError> {
        Ok(self.take_with(keys, text_of)?.unwrap_or_default())
    }

    pub fn take_required_text(&mut self, key: &'static str) -> Result<String, LineError> {
        self.take_with(&[key], text_of)?.ok_or(LineError::MissingField(key))
    }

    /// Takes the name of an author. If the field is absent, the name is `UNKNOWN_AUTHOR`.
    pub fn take_author(&mut self, keys: &[&'static str]) -> Result<String, LineError> {
        let author = self.take_with(keys, text_of)?;
        Ok(author.unwrap_or_else(|| UNKNOWN_AUTHOR.to_owned()))
    }

    pub fn take_time(&mut self, keys: &[&'static str]) -> Result<Option<Time>, LineError> {
        self.take_with(keys, |value| Ok(Time::parse_imported(&text_of(value)?)?))
    }

    /// Takes a list, and calls `visit` with each member. beads writes a list as an array, in which blank members are
    /// passed over. braid writes an object, and then `visit` gets each key too.
    pub fn take_list(
        &mut self,
        key: &'static str,
        mut visit: impl FnMut(Option<Key<'a>>, &'a RawValue) -> Result<(), LineError>,
    ) -> Result<(), LineError> {
        self.take_with(&[key], |list| {
            if !raw_json::is_array(list) && !raw_json::is_object(list) {
                return Err(wrong_type("an array", list));
            }
            raw_json::for_each_member(list, |member_key, member| {
                let is_blank_in_array = member_key.is_none() && is_blank(member);
                if is_blank_in_array { Ok(()) } else { visit(member_key, member) }
            })
        })?;
        Ok(())
    }

    /// Takes a list, and returns its members.
    pub fn take_items(&mut self, key: &'static str) -> Result<Vec<&'a RawValue>, LineError> {
        let mut items = Vec::new();
        self.take_list(key, |_key, item| {
            items.push(item);
            Ok(limits::VALUES.check("the list", items.len())?)
        })?;
        Ok(items)
    }

    /// Takes a list of texts or numbers, less the blank ones. One alone stands for a list of one.
    pub fn take_texts(&mut self, key: &'static str) -> Result<Vec<String>, LineError> {
        let items = if self.has_list(key) { self.take_items(key)? } else { Vec::from_iter(self.take(key)) };
        let texts: Result<Vec<String>, _> = items.into_iter().map(text_or_number_of).collect();
        let mut texts = texts.map_err(|error| LineError::InField { key, source: Box::new(error) })?;
        texts.retain(|text| !text.trim().is_empty());
        Ok(texts)
    }

    /// Counts each field that was not taken as dropped, under its key with `name_prefix` in front.
    pub fn drop_remaining(self, name_prefix: &str, dropped: &mut DroppedFields) {
        for (key, value) in self.remaining {
            if !is_blank(value) {
                dropped.add(&format!("{name_prefix}{key}"), 1);
            }
        }
    }
}
