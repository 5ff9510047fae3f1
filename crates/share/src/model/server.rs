//! An MCP server that the node reaches, with all that its capabilities have in common: secrets, sign-in and consent.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use braid_base::advice::advice;
use braid_base::error::UserError;
use braid_core::Time;
use reqwest::header::{HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};
use url::Url;

use super::limits::{LimitError, MAX_SECRET_SIZE};
use super::prerequisite::Prerequisite;

/// Why a server or one of its secrets is refused.
///
/// No message quotes a secret's name or value, since people sometimes give one in place of the other.
#[derive(Debug, thiserror::Error)]
pub(crate) enum ServerError {
    #[error("a server needs either a URL or a command")]
    NoSingleTarget,
    #[error("the server's URL must start with http:// or https://")]
    NotHttpUrl,
    #[error("the server's URL must not hold a user or password")]
    CredentialsInUrl,
    #[error("a secret of this server must be named like {expected}")]
    InvalidSecretName { expected: &'static str },
    #[error("the secret has a line break or control character that cannot be sent")]
    UnsendableSecret,
    #[error(transparent)]
    Limit(#[from] LimitError),
}

impl From<ServerError> for UserError {
    fn from(error: ServerError) -> Self {
        let refusal = Self::new(error.to_string());
        match error {
            ServerError::Limit(error) => error.into(),
            ServerError::CredentialsInUrl => refusal.hint(advice(
                "add it with --secret Authorization, and give the value to `braid mcp secret`",
                "put Authorization under \"Names of its secrets\", and give the value on the next page",
            )),
            ServerError::InvalidSecretName { .. } => refusal.hint(advice(
                "give the name alone; `braid mcp secret` reads the value from stdin",
                "give the name alone; the next page takes the value",
            )),
            ServerError::NoSingleTarget | ServerError::NotHttpUrl | ServerError::UnsendableSecret => refusal,
        }
    }
}

/// How a server is reached. Capabilities with the same target share one [`Server`].
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// A program and its arguments. What they mean may depend on the folder, so that is part of the target.
    Command { words: Vec<String>, folder: PathBuf },
    /// A Streamable HTTP endpoint.
    Url(String),
}

impl Target {
    /// Takes either a URL or a command, and not both. `folder` is where a command is to run.
    pub fn new(url: Option<String>, command: Vec<String>, folder: PathBuf) -> Result<Self, ServerError> {
        match (url, command.first()) {
            (Some(url), None) => Self::from_url(&url),
            (None, Some(program)) if !program.trim().is_empty() => Ok(Self::Command { words: command, folder }),
            _ => Err(ServerError::NoSingleTarget),
        }
    }

    fn from_url(text: &str) -> Result<Self, ServerError> {
        let mut url = parse_http_url(text.trim()).ok_or(ServerError::NotHttpUrl)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(ServerError::CredentialsInUrl);
        }
        url.set_fragment(None);
        Ok(Self::Url(url.into()))
    }

    /// The key that its server is stored under.
    pub fn key(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

/// Parses a URL whose scheme is `http` or `https`. `None` for any other text.
pub fn parse_http_url(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    matches!(url.scheme(), "http" | "https").then_some(url)
}

/// A server, and what it takes to call it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Server {
    pub target: Target,
    /// The name under which its first capability was added. `None` if an earlier release stored it last.
    pub name: Option<String>,
    /// A command's environment variables, or a URL's headers. `None` for one that is declared and not yet given.
    pub secrets: BTreeMap<String, Option<String>>,
    /// Whether the owner has agreed to send calls to it. Only a URL needs that.
    #[serde(rename = "is_allowed")]
    pub has_consent: bool,
    /// Whether it is known to want a sign-in.
    pub asks_sign_in: bool,
    /// The scopes that it has asked for beyond those of a first sign-in.
    pub wanted_scopes: BTreeSet<String>,
    pub sign_in: Option<SignIn>,
}

/// A server's OAuth tokens, and what it takes to refresh them.
#[derive(Clone, Serialize, Deserialize)]
pub struct SignIn {
    pub token_url: String,
    /// The resource indicator that the tokens are for.
    pub resource: String,
    pub client_id: String,
    pub client_secret: Option<String>,
    /// Whether the client's secret is sent in a request's body. If not, it is sent by basic authentication.
    pub secret_goes_in_body: bool,
    pub scopes: Vec<String>,
    pub access_token: String,
    pub refresh_token: Option<String>,
    /// When to refresh, which is a little before the access token expires.
    pub stale_at: Option<Time>,
}

impl Server {
    /// A server with no secrets, consent or sign-in.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            name: None,
            secrets: BTreeMap::new(),
            has_consent: false,
            asks_sign_in: false,
            wanted_scopes: BTreeSet::new(),
            sign_in: None,
        }
    }

    /// The key that it is stored under.
    pub fn key(&self) -> String {
        self.target.key()
    }

    /// Its URL, unless it is a command.
    pub fn url(&self) -> Option<&str> {
        match &self.target {
            Target::Url(url) => Some(url),
            Target::Command { .. } => None,
        }
    }

    /// Whether it is reached by a URL.
    pub fn is_remote(&self) -> bool {
        self.url().is_some()
    }

    /// Whether it is remote, and the owner has not agreed to send calls there.
    pub fn lacks_consent(&self) -> bool {
        self.is_remote() && !self.has_consent
    }

    /// All that has to be set up before a call can go to it.
    pub fn missing_prerequisites(&self) -> Vec<Prerequisite> {
        let mut missing = Vec::new();
        if self.lacks_consent() {
            missing.push(Prerequisite::Consent);
        }
        missing.extend(self.missing_secrets());
        if self.asks_sign_in && self.sign_in.is_none() {
            missing.push(Prerequisite::SignIn);
        }
        missing
    }

    /// The secrets that are declared and have no value.
    pub fn missing_secrets(&self) -> impl Iterator<Item = Prerequisite> {
        let without_value = self.secrets.iter().filter(|(_, value)| value.is_none());
        without_value.map(|(name, _)| Prerequisite::Secret(name.clone()))
    }

    /// The name and value of each secret that has a value.
    pub fn given_secrets(&self) -> impl Iterator<Item = (&String, &String)> {
        self.secrets.iter().filter_map(|(name, value)| value.as_ref().map(|value| (name, value)))
    }

    /// Stops requiring a sign-in for this server, unless it has tokens.
    ///
    /// A server that refused a request may have wanted a secret, and not a sign-in. If it does want a sign-in, its next
    /// refusal sets `asks_sign_in` again.
    pub fn forget_unmet_sign_in_demand(&mut self) {
        self.asks_sign_in = self.sign_in.is_some();
    }

    /// Records that the server needs a secret. One that already has a value keeps it.
    pub fn declare_secret(&mut self, name: &str) -> Result<(), ServerError> {
        self.check_secret_name(name)?;
        self.secrets.entry(self.stored_secret_name(name)).or_insert(None);
        Ok(())
    }

    /// Gives a secret its value, whether or not it was declared.
    pub fn set_secret(&mut self, name: &str, value: &str) -> Result<(), ServerError> {
        self.check_secret_name(name)?;
        self.check_secret_value(value)?;
        self.secrets.insert(self.stored_secret_name(name), Some(value.to_owned()));
        Ok(())
    }

    fn check_secret_name(&self, name: &str) -> Result<(), ServerError> {
        match self.target {
            Target::Url(_) if HeaderName::try_from(name).is_err() => {
                Err(ServerError::InvalidSecretName { expected: "a header" })
            }
            Target::Command { .. } if !is_variable_name(name) => {
                Err(ServerError::InvalidSecretName { expected: "an environment variable" })
            }
            _ => Ok(()),
        }
    }

    fn check_secret_value(&self, value: &str) -> Result<(), ServerError> {
        MAX_SECRET_SIZE.check_not_blank("the secret", value).map_err(LimitError::wrong_size)?;

        let is_invalid_header = self.is_remote() && HeaderValue::try_from(value).is_err();
        if is_invalid_header || value.contains('\0') {
            return Err(ServerError::UnsendableSecret);
        }
        Ok(())
    }

    /// The spelling to store a secret under. Headers ignore letter case, so a known header keeps its first spelling.
    pub fn stored_secret_name(&self, name: &str) -> String {
        match self.secrets.keys().find(|known| known.eq_ignore_ascii_case(name)) {
            Some(known) if self.is_remote() => known.clone(),
            _ => name.to_owned(),
        }
    }
}

/// Whether this can name an environment variable: ASCII letters, digits and `_`, not empty, and no digit first.
fn is_variable_name(name: &str) -> bool {
    let starts_with_non_digit = name.starts_with(|c: char| !c.is_ascii_digit());
    starts_with_non_digit && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
