//! [`Fields`], the names and values of a query string or of a posted form.
//!
//! axum's `Query` and `Form` parse them. They are kept as a list, and not as a struct for each form, because a name may
//! be repeated, and because every value of every form is checked for the doc id.

use std::str::FromStr;

use braid_base::error::{Result, UserError};
use serde::Deserialize;
use url::form_urlencoded;

/// Names and their values, in the order in which they were sent.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(from = "Vec<(String, String)>")]
pub(super) struct Fields(Vec<(String, String)>);

impl From<Vec<(String, String)>> for Fields {
    fn from(mut pairs: Vec<(String, String)>) -> Self {
        // Browsers send every line end as CRLF.
        for (_, value) in &mut pairs {
            *value = value.replace("\r\n", "\n");
        }
        Self(pairs)
    }
}

impl Fields {
    /// The first value with this name, if there is one.
    fn find(&self, name: &str) -> Option<&str> {
        let (_, value) = self.0.iter().find(|(field_name, _)| field_name == name)?;
        Some(value)
    }

    /// A field's value as it was sent. It is empty if the field is missing.
    pub(super) fn text(&self, name: &str) -> &str {
        self.find(name).unwrap_or_default()
    }

    /// Whether the field was sent at all. A checkbox is sent only if it is ticked.
    pub(super) fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// A field's value, trimmed. It is `None` if the field is missing or blank.
    pub(super) fn non_blank(&self, name: &str) -> Option<String> {
        let value = self.text(name).trim();
        if value.is_empty() { None } else { Some(value.to_owned()) }
    }

    /// A field's value, parsed. It is `None` if the field is missing or blank.
    pub(super) fn parse<T: FromStr<Err: Into<UserError>>>(&self, name: &str) -> Result<Option<T>> {
        parse_optional(self.non_blank(name))
    }

    /// The items of a field in which people type a list with commas.
    pub(super) fn comma_separated(&self, name: &str) -> Vec<String> {
        let items = self.text(name).split(',').map(str::trim);
        items.filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    /// Every value of a repeated field, such as a group of checkboxes.
    pub(super) fn repeated(&self, name: &str) -> Vec<String> {
        let matching = self.0.iter().filter(|(field_name, _)| field_name == name);
        matching.map(|(_, value)| value.clone()).collect()
    }

    /// The name and value of every field.
    pub(super) fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// What a field held when its form was shown, if the form recorded that. See [`original_field_name`].
    pub(super) fn original(&self, name: &str) -> Option<&str> {
        self.find(&original_field_name(name))
    }

    /// A field's value, unless it is missing or the person left it as it was.
    pub(super) fn changed(&self, name: &str) -> Option<String> {
        let value = self.find(name)?;
        if self.original(name) == Some(value) { None } else { Some(value.to_owned()) }
    }

    /// A copy whose originals are the values that an `earlier` sending of the same form has saved.
    pub(super) fn rebased_on(&self, earlier: &Self) -> Self {
        let mut rebased = self.clone();
        for (name, value) in earlier.pairs() {
            if earlier.original(name).is_some_and(|original| original != value) {
                rebased = rebased.with(&original_field_name(name), value);
            }
        }
        rebased
    }

    /// Removes every field with this name. Returns the last one's value, or an empty string if there was none.
    pub(super) fn remove(&mut self, name: &str) -> String {
        let mut last_value = String::new();
        for (_, value) in self.0.extract_if(.., |(field_name, _)| field_name == name) {
            last_value = value;
        }
        last_value
    }

    /// A copy in which `name` has this value and no other.
    pub(super) fn with(&self, name: &str, value: impl ToString) -> Self {
        let mut fields = self.clone();
        fields.remove(name);
        fields.0.push((name.to_owned(), value.to_string()));
        fields
    }

    /// The URL of `path`, with these fields as its query. Empty fields are left out.
    pub(super) fn to_url(&self, path: &str) -> String {
        let non_empty = self.0.iter().filter(|(_, value)| !value.is_empty());
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(non_empty).finish();
        if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
    }
}

/// The name of the hidden field in which a form records what the field `name` held at first.
///
/// That lets an action write only what the person changed, and leave alone what others have changed meanwhile.
pub(super) fn original_field_name(name: &str) -> String {
    format!("was_{name}")
}

/// Removes the line ends from a value, as a browser does in a one-line field. Without this, such a value would seem to
/// have been edited when the form came back.
pub(super) fn without_line_ends(value: &str) -> String {
    value.replace(['\r', '\n'], "")
}

/// Parses a field's value, if it has one.
pub(super) fn parse_optional<T: FromStr<Err: Into<UserError>>>(text: Option<String>) -> Result<Option<T>> {
    let Some(text) = text else {
        return Ok(None);
    };
    let value = T::from_str(&text).map_err(Into::<UserError>::into)?;
    Ok(Some(value))
}

/// The URL of the page about one strand or capability. The id goes in the query, because it may hold any character,
/// even a slash.
pub(super) fn url_with_id(path: &str, id: &str) -> String {
    Fields::default().with("id", id).to_url(path)
}
