//! Reads the query of a URL that is part of a sign-in.

use url::Url;

/// The decoded value of the first query parameter with this name. `None` if there is none, or the URL is not valid.
pub fn query_parameter(url: &str, name: &str) -> Option<String> {
    let url = Url::parse(url).ok()?;
    let (_name, value) = url.query_pairs().find(|(key, _value)| key == name)?;
    Some(value.into_owned())
}
