//! A [`Redactor`] keeps a server's secrets out of what callers and logs see.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use braid_core::doc_id::REDACTED;
use serde_json::Value;
use url::{Url, form_urlencoded};

use crate::model::server::Server;

/// A shorter value is taken to be a setting, such as `1`. Redacting it would only garble results.
const MIN_SECRET_BYTES: usize = 4;

/// A parameter of a URL whose name ends with one of these holds a secret. Others are settings, and are left alone.
const SECRET_NAME_ENDINGS: [&str; 5] = ["key", "token", "secret", "password", "auth"];
/// The shortest value of such a parameter that is treated as a secret. The name is only a hint, and a short value is
/// more likely to be an ordinary word, as in `sort_key=name`.
const MIN_SECRET_BYTES_IN_URL: usize = 12;

/// Takes a server's secrets and tokens out of what it sends back.
pub struct Redactor {
    /// Every spelling of every secret. The set only grows, since a server may repeat a token that has been replaced.
    secrets: BTreeSet<String>,
}

impl Redactor {
    /// A redactor for the secrets that the server has now.
    pub fn for_server(server: &Server) -> Self {
        let mut redactor = Self { secrets: BTreeSet::new() };
        redactor.add_secrets_of(server);
        redactor
    }

    /// Adds the server's secrets, its tokens, and any keys in its URL.
    pub fn add_secrets_of(&mut self, server: &Server) {
        for secret in stored_secrets(server) {
            self.add_exact_texts(spellings(secret));
            // A header's value may be `Bearer TOKEN`, and the server may repeat the token alone.
            if server.is_remote()
                && let Some((_scheme, token)) = secret.split_once(' ')
            {
                self.add_exact_texts(spellings(token));
            }
        }

        if let Some(url) = server.url() {
            for secret in secrets_in_query(url) {
                self.add_exact_texts(spellings(&secret));
            }
        }
    }

    /// Adds texts to take out as they are, with no other spellings. Very short ones are ignored.
    pub fn add_exact_texts(&mut self, texts: impl IntoIterator<Item = String>) {
        self.secrets.extend(texts.into_iter().filter(|text| text.len() >= MIN_SECRET_BYTES));
    }

    /// Replaces each secret in the text with a marker.
    pub fn redact_text(&self, text: &str) -> String {
        let mut found: Vec<&String> = self.secrets.iter().filter(|secret| text.contains(*secret)).collect();
        // One secret may contain another. Replacing the short one first would leave the rest of the long one showing.
        found.sort_by_key(|secret| Reverse(secret.len()));

        let mut redacted = text.to_owned();
        for secret in found {
            redacted = redacted.replace(secret, REDACTED);
        }
        redacted
    }

    /// Redacts every string and key in a value, and any number that is a secret.
    pub fn redact_json(&self, value: Value) -> Value {
        if self.secrets.is_empty() {
            return value;
        }
        match value {
            Value::String(text) => self.redact_text(&text).into(),
            Value::Number(number) if self.secrets.contains(&number.to_string()) => REDACTED.into(),
            Value::Array(items) => items.into_iter().map(|item| self.redact_json(item)).collect(),
            Value::Object(members) => {
                members.into_iter().map(|(key, member)| (self.redact_text(&key), self.redact_json(member))).collect()
            }
            other => other,
        }
    }
}

/// The values of a server's secrets, and the secret parts of its sign-in.
fn stored_secrets(server: &Server) -> Vec<&String> {
    let mut secrets: Vec<&String> = server.given_secrets().map(|(_name, value)| value).collect();
    if let Some(sign_in) = &server.sign_in {
        secrets.push(&sign_in.access_token);
        secrets.extend(&sign_in.refresh_token);
        secrets.extend(&sign_in.client_secret);
    }
    secrets
}

/// A secret as it is, and as the usual encoders write it inside JSON text.
fn spellings(secret: &str) -> [String; 4] {
    let quoted = Value::from(secret).to_string();
    // Drop the quotation mark at each end.
    let escaped = quoted[1..quoted.len() - 1].to_owned();

    // Python and PHP escape all that is not ASCII, and PHP the slash too.
    let as_python_writes_it = escape_non_ascii(&escaped);
    let as_php_writes_it = as_python_writes_it.replace('/', "\\/");
    [secret.to_owned(), escaped, as_python_writes_it, as_php_writes_it]
}

/// Writes each UTF-16 unit that is not ASCII as `\uXXXX`.
fn escape_non_ascii(text: &str) -> String {
    let mut escaped = String::new();
    for unit in text.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => escaped.push(char::from(byte)),
            _ => escaped.push_str(&format!("\\u{unit:04x}")),
        }
    }
    escaped
}

/// The secrets in a URL's query, each both as it is written there and as the server reads it.
fn secrets_in_query(url: &str) -> Vec<String> {
    let Ok(url) = Url::parse(url) else {
        return Vec::new();
    };

    let mut secrets = Vec::new();
    for parameter in url.query().unwrap_or_default().split('&') {
        let Some((name, encoded_value)) = parameter.split_once('=') else {
            continue;
        };
        let name = name.to_lowercase();
        let is_named_like_a_secret = SECRET_NAME_ENDINGS.iter().any(|ending| name.ends_with(ending));

        if is_named_like_a_secret && encoded_value.len() >= MIN_SECRET_BYTES_IN_URL {
            secrets.push(encoded_value.to_owned());
            for (_name, decoded_value) in form_urlencoded::parse(parameter.as_bytes()) {
                secrets.push(decoded_value.into_owned());
            }
        }
    }
    secrets
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::server::Target;

    #[test]
    fn a_secret_is_redacted_however_json_spells_it_and_so_is_a_key_in_the_url() {
        let url = "https://tools.example/mcp?mode=readonly-tools&sort_key=tools&api_key=key%2Bin-the-url";
        let mut server = Server::new(Target::Url(url.to_owned()));
        server.secrets.insert("KEY".to_owned(), Some("a\"b/é".to_owned()));
        let redactor = Redactor::for_server(&server);

        let spellings_of_secret = [r#"a"b/é"#, r#"a\"b/é"#, r#"a\"b/\u00e9"#, r#"a\"b\/\u00e9"#];
        let spellings_of_key = ["key%2Bin-the-url", "key+in-the-url"];
        for spelling in spellings_of_secret.into_iter().chain(spellings_of_key) {
            assert_eq!(redactor.redact_text(&format!("readonly-tools {spelling}")), "readonly-tools [redacted]");
        }
    }
}
