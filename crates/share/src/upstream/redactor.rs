//! Keeps a server's secrets out of what callers and logs see.

use std::collections::BTreeSet;

use braid_core::doc_id::REDACTED;
use serde_json::Value;
use url::{Url, form_urlencoded};

use crate::server::Server;

/// Anything shorter is a setting such as `1`, and taking it out of results would only garble them.
const SHORTEST_SECRET: usize = 4;

/// A parameter of a URL whose name ends with one of these holds a secret. Others are settings, and are left alone.
const SECRET_NAME_ENDINGS: [&str; 5] = ["key", "token", "secret", "password", "auth"];
/// Nobody declared such a parameter a secret, and a short value is more likely a word, as in `sort_key=name`.
const SHORTEST_SECRET_IN_URL: usize = 12;

/// Takes a server's secrets and tokens out of what it sends back.
#[derive(Default)]
pub struct Redactor(BTreeSet<String>);

impl Redactor {
    pub fn learn(&mut self, server: &Server) {
        let tokens = server.sign_in.iter().flat_map(|sign_in| {
            [&sign_in.access_token].into_iter().chain(&sign_in.refresh_token).chain(&sign_in.client_secret)
        });
        for secret in server.given_secrets().map(|(_, value)| value).chain(tokens) {
            self.learn_texts(spellings(secret));
            // A header's value may be `Bearer TOKEN`.
            if let Some((_, token)) = secret.split_once(' ').filter(|_| server.url().is_some()) {
                self.learn_texts(spellings(token));
            }
        }
        for secret in server.url().map(secrets_in_query).unwrap_or_default() {
            self.learn_texts(spellings(&secret));
        }
    }

    pub fn learn_texts(&mut self, secrets: impl IntoIterator<Item = String>) {
        self.0.extend(secrets.into_iter().filter(|secret| secret.len() >= SHORTEST_SECRET));
    }

    pub fn text(&self, text: &str) -> String {
        let mut longest_first: Vec<_> = self.0.iter().filter(|secret| text.contains(*secret)).collect();
        longest_first.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        longest_first.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, REDACTED))
    }

    pub fn json(&self, value: Value) -> Value {
        match value {
            _ if self.0.is_empty() => value,
            Value::String(text) => self.text(&text).into(),
            Value::Number(number) if self.0.contains(&number.to_string()) => REDACTED.into(),
            Value::Array(items) => items.into_iter().map(|item| self.json(item)).collect(),
            Value::Object(members) => {
                members.into_iter().map(|(key, item)| (self.text(&key), self.json(item))).collect()
            }
            value => value,
        }
    }
}

/// A secret as it is, and as the usual encoders write it inside JSON text.
fn spellings(secret: &str) -> [String; 4] {
    let quoted = Value::from(secret).to_string();
    let escaped = quoted[1..quoted.len() - 1].to_owned();
    // Python and PHP escape all that is not ASCII, and PHP the slash too.
    let mut ascii = String::new();
    for unit in escaped.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => ascii.push(char::from(byte)),
            _ => ascii.push_str(&format!("\\u{unit:04x}")),
        }
    }
    let with_escaped_slashes = ascii.replace('/', "\\/");
    [secret.to_owned(), escaped, ascii, with_escaped_slashes]
}

/// The secrets in a URL's query, each as it is written there and as the server reads it.
fn secrets_in_query(url: &str) -> Vec<String> {
    let Ok(url) = Url::parse(url) else { return Vec::new() };
    let mut secrets = Vec::new();
    for parameter in url.query().unwrap_or_default().split('&') {
        let Some((name, written)) = parameter.split_once('=') else { continue };
        let is_named_like_one = SECRET_NAME_ENDINGS.iter().any(|ending| name.to_lowercase().ends_with(ending));
        if is_named_like_one && written.len() >= SHORTEST_SECRET_IN_URL {
            secrets.push(written.to_owned());
            secrets.extend(form_urlencoded::parse(parameter.as_bytes()).map(|(_, value)| value.into_owned()));
        }
    }
    secrets
}
