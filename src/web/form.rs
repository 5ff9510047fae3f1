//! The fields of a query or of a posted form.

use std::str::FromStr;

use braid_base::error::{Result, UserError};
use url::form_urlencoded;

#[derive(Clone, Default)]
pub struct Form(Vec<(String, String)>);

impl Form {
    /// Browsers send every line end as CRLF.
    pub fn parse(bytes: &[u8]) -> Self {
        Self(form_urlencoded::parse(bytes).map(|(name, value)| (name.into(), value.replace("\r\n", "\n"))).collect())
    }

    /// Empty if it is not there.
    pub fn get(&self, name: &str) -> &str {
        self.find(name).unwrap_or_default()
    }

    pub fn find(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    pub fn all(&self, name: &str) -> Vec<String> {
        self.0.iter().filter(|(own, _)| own == name).map(|(_, value)| value.clone()).collect()
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(_, value)| value.as_str())
    }

    /// Trimmed, and `None` if blank.
    pub fn filled(&self, name: &str) -> Option<String> {
        Some(self.get(name).trim().to_owned()).filter(|value| !value.is_empty())
    }

    pub fn parsed<T: FromStr<Err = UserError>>(&self, name: &str) -> Result<Option<T>> {
        self.filled(name).map(|value| value.parse()).transpose()
    }

    /// The items of a field that people separate with commas.
    pub fn list(&self, name: &str) -> Vec<String> {
        self.get(name).split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    /// A field's value, if it is not what the form was given in `was_NAME`.
    pub fn changed(&self, name: &str) -> Option<String> {
        self.find(name).filter(|now| Some(*now) != self.find(&format!("was_{name}"))).map(str::to_owned)
    }

    pub fn take(&mut self, name: &str) -> String {
        self.0.extract_if(.., |(own, _)| own == name).last().map(|(_, value)| value).unwrap_or_default()
    }

    pub fn with(&self, name: &str, value: impl ToString) -> Self {
        let mut form = self.clone();
        form.take(name);
        form.0.push((name.to_owned(), value.to_string()));
        form
    }

    pub fn link(&self, path: &str) -> String {
        let filled = self.0.iter().filter(|(_, value)| !value.is_empty());
        match form_urlencoded::Serializer::new(String::new()).extend_pairs(filled).finish() {
            query if query.is_empty() => path.to_owned(),
            query => format!("{path}?{query}"),
        }
    }
}

/// The page about one thing. An id may have any character, so it is never a part of a path.
pub fn link(path: &str, id: &str) -> String {
    Form::default().with("id", id).link(path)
}
