//! Takes typed values out of one JSON object, and accounts for what is left.
//!
//! A value stays as the text that it is in the line until it is asked for. A tree of
//! JSON values can take forty times the memory of its text, and most of it may be of no use.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use braid_base::error::{Context, Result, UserError};
use braid_base::text::shortened;
use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

use crate::{Time, limits};

/// How often each field that has no place in a strand held something.
#[derive(Debug, Default)]
pub struct Dropped(pub BTreeMap<String, usize>);

impl Dropped {
    /// Real files have about forty such fields. Past this many, the rest are counted together.
    const MOST_NAMES: usize = 200;

    pub fn add(&mut self, name: &str, count: usize) {
        let name = shortened(name, limits::NAME.max);
        let has_room = self.0.len() < Self::MOST_NAMES || self.0.contains_key(&name);
        *self.0.entry(if has_room { name } else { "(others)".to_owned() }).or_default() += count;
    }
}

/// The members of an object. Of two with one key the later counts, and `null`, `""`, `[]` and `{}` all mean absent.
pub struct Fields<'a>(Vec<(Cow<'a, str>, &'a RawValue)>);

impl<'a> Fields<'a> {
    pub fn of(value: &'a RawValue) -> Result<Self> {
        if !value.get().starts_with('{') {
            return Err(expected("an object", value));
        }
        let mut members = Vec::new();
        for_each_member(value, |key, member| {
            members.push((key.unwrap_or_default(), member));
            Ok(())
        })?;
        Ok(Self(members))
    }

    pub fn single(key: &'a str, value: &'a RawValue) -> Self {
        Self(vec![(key.into(), value)])
    }

    pub fn peek(&self, key: &str) -> Option<&'a RawValue> {
        let (_, value) = self.0.iter().rfind(|(name, _)| name == key)?;
        Some(*value).filter(|value| !is_blank(value))
    }

    pub fn peek_text(&self, key: &str) -> Option<String> {
        text(self.peek(key)?).ok()
    }

    pub fn take(&mut self, key: &str) -> Option<&'a RawValue> {
        let value = self.peek(key);
        self.0.retain(|(name, _)| name != key);
        value
    }

    /// Reads the first of `keys` that is there. The others stay, to be counted as dropped.
    pub fn read<T>(&mut self, keys: &[&str], read: impl FnOnce(&'a RawValue) -> Result<T>) -> Result<Option<T>> {
        let found = keys.iter().find_map(|key| Some((key, self.take(key)?)));
        found.map(|(key, value)| read(value).context(format_args!("`{key}`"))).transpose()
    }

    pub fn text(&mut self, keys: &[&str]) -> Result<Option<String>> {
        self.read(keys, text)
    }

    pub fn required(&mut self, key: &str) -> Result<String> {
        self.text(&[key])?.ok_or_else(|| UserError::new(format!("`{key}` is missing or blank")))
    }

    pub fn author(&mut self, key: &str) -> Result<String> {
        Ok(self.text(&[key])?.unwrap_or_else(|| "unknown".to_owned()))
    }

    pub fn time(&mut self, key: &str) -> Result<Option<Time>> {
        self.read(&[key], |value| Time::parse_imported(&text(value)?))
    }

    /// Visits each member of an array, or of an object with its key.
    pub fn members(
        &mut self,
        key: &str,
        mut visit: impl FnMut(Option<Cow<'a, str>>, &'a RawValue) -> Result<()>,
    ) -> Result<()> {
        self.read(&[key], |list| {
            if !list.get().starts_with(['[', '{']) {
                return Err(expected("an array", list));
            }
            for_each_member(list, |key, member| match key {
                None if is_blank(member) => Ok(()),
                key => visit(key, member),
            })
        })?;
        Ok(())
    }

    pub fn drop_rest(self, prefix: &str, dropped: &mut Dropped) {
        for (key, _) in self.0.iter().filter(|(_, value)| !is_blank(value)) {
            dropped.add(&format!("{prefix}{key}"), 1);
        }
    }
}

pub fn is_text(value: &RawValue) -> bool {
    value.get().starts_with('"')
}

pub fn text(value: &RawValue) -> Result<String> {
    if !is_text(value) {
        return Err(expected("text", value));
    }
    serde_json::from_str(value.get()).map_err(|_| UserError::new("the text has a \\u escape that is no character"))
}

pub fn expected(what: &str, found: &RawValue) -> UserError {
    let found = match found.get().as_bytes() {
        [b'"', ..] => "text".to_owned(),
        [b'[', ..] => "an array".to_owned(),
        [b'{', ..] => "an object".to_owned(),
        _ => shortened(found.get(), 40),
    };
    UserError::new(format!("expected {what}, found {found}"))
}

fn is_blank(value: &RawValue) -> bool {
    match value.get().as_bytes() {
        b"null" | br#""""# => true,
        [b'[' | b'{', inside @ .., _] => inside.trim_ascii().is_empty(),
        _ => false,
    }
}

/// Visits the members of an array or an object one at a time, and keeps none of them.
fn for_each_member<'a>(
    container: &'a RawValue,
    visit: impl FnMut(Option<Cow<'a, str>>, &'a RawValue) -> Result<()>,
) -> Result<()> {
    let mut members = Members { visit, refusal: None };
    let outcome = container.deserialize_any(&mut members);
    members.refusal.map_or_else(|| Ok(outcome?), Err)
}

struct Members<F> {
    visit: F,
    /// Why `visit` stopped the walk. The parser's own error type would lose the hint.
    refusal: Option<UserError>,
}

/// A key that is borrowed from the line, unless it has an escape.
#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a, F: FnMut(Option<Cow<'a, str>>, &'a RawValue) -> Result<()>> Members<F> {
    fn pass_on<E: de::Error>(&mut self, key: Option<Cow<'a, str>>, member: &'a RawValue) -> Result<(), E> {
        (self.visit)(key, member).map_err(|refusal| E::custom(self.refusal.insert(refusal)))
    }
}

impl<'a, F: FnMut(Option<Cow<'a, str>>, &'a RawValue) -> Result<()>> Visitor<'a> for &mut Members<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an array or an object")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut array: A) -> Result<(), A::Error> {
        while let Some(member) = array.next_element()? {
            self.pass_on(None, member)?;
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'a>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some((Key(key), member)) = object.next_entry()? {
            self.pass_on(Some(key), member)?;
        }
        Ok(())
    }
}
