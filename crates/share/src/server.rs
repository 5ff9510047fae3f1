//! An MCP server that the node reaches, with all that its capabilities share: secrets, sign-in, consent.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use braid_base::error::{Result, UserError};
use braid_core::Time;
use reqwest::header::{HeaderName, HeaderValue};
use serde::{Deserialize, Serialize};
use url::Url;

use super::capability::Pin;
use super::limits::MAX_SECRET_SIZE;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// What a command means may depend on where it runs, so the same words in another folder are another server.
    Command {
        words: Vec<String>,
        folder: PathBuf,
    },
    Url(String),
}

impl Target {
    pub fn new(url: Option<String>, command: Vec<String>, folder: PathBuf) -> Result<Self> {
        let url = match (url, command.first()) {
            (None, Some(program)) if !program.trim().is_empty() => return Ok(Self::Command { words: command, folder }),
            (Some(url), None) => Url::parse(url.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https")),
            _ => return Err(UserError::new("a server needs either a URL or a command")),
        };
        let mut url = url.ok_or_else(|| UserError::new("the server's URL must start with http:// or https://"))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(UserError::new("the server's URL must not hold a user or password")
                .hint("add it with --secret Authorization, and give the value to `braid mcp secret`"));
        }
        url.set_fragment(None);
        Ok(Self::Url(url.into()))
    }

    pub fn key(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Server {
    pub target: Target,
    /// `None` for one that is declared, and not yet given.
    pub secrets: BTreeMap<String, Option<String>>,
    pub is_allowed: bool,
    pub asks_sign_in: bool,
    /// Scopes that it has asked for beyond those of a first sign-in.
    pub wanted_scopes: BTreeSet<String>,
    pub sign_in: Option<SignIn>,
}

/// A server's one token set, and what it takes to refresh it.
#[derive(Clone, Serialize, Deserialize)]
pub struct SignIn {
    pub token_url: String,
    pub resource: String,
    pub client_id: String,
    pub client_secret: Option<String>,
    pub secret_goes_in_body: bool,
    pub scopes: Vec<String>,
    pub access_token: String,
    pub refresh_token: Option<String>,
    /// When to refresh, which is a little before the access token ends.
    pub stale_at: Option<Time>,
}

/// What a server listed when it was last asked.
#[derive(Serialize, Deserialize)]
pub struct Discovery {
    pub server: String,
    pub at: Time,
    pub tools: Vec<Pin>,
}

#[derive(Clone, PartialEq)]
pub enum Need {
    Consent,
    Secret(String),
    SignIn,
    Discovery,
    Pin,
}

impl Need {
    pub fn lack(&self) -> String {
        match self {
            Self::Consent => "consent to send calls to the remote server".to_owned(),
            Self::Secret(name) => format!("the secret {name}"),
            Self::SignIn => "a sign-in to the server".to_owned(),
            Self::Discovery => "a discovery that lists its tool, spelled as the descriptor has it".to_owned(),
            Self::Pin => "a pinned tool".to_owned(),
        }
    }

    /// The command that meets it for this capability.
    pub fn mend(&self, id: &str) -> String {
        match self {
            Self::Consent => format!("braid mcp allow-remote {id}"),
            Self::Secret(name) => format!("braid mcp secret {id} {name}"),
            Self::SignIn => format!("braid mcp login {id}"),
            Self::Discovery => format!("braid mcp discover {id}"),
            Self::Pin => format!("braid mcp pin {id} TOOL"),
        }
    }

    pub fn told(&self, id: &str) -> String {
        format!("it needs {}: run `{}`", self.lack(), self.mend(id))
    }
}

impl Server {
    pub fn new(target: Target) -> Self {
        let (secrets, wanted_scopes) = Default::default();
        Self { target, secrets, is_allowed: false, asks_sign_in: false, wanted_scopes, sign_in: None }
    }

    pub fn url(&self) -> Option<&str> {
        match &self.target {
            Target::Url(url) => Some(url),
            Target::Command { .. } => None,
        }
    }

    pub fn needs(&self) -> Vec<Need> {
        let consent = (self.url().is_some() && !self.is_allowed).then_some(Need::Consent);
        let sign_in = (self.asks_sign_in && self.sign_in.is_none()).then_some(Need::SignIn);
        consent.into_iter().chain(self.missing_secrets()).chain(sign_in).collect()
    }

    pub fn missing_secrets(&self) -> impl Iterator<Item = Need> {
        self.secrets.iter().filter(|(_, value)| value.is_none()).map(|(name, _)| Need::Secret(name.clone()))
    }

    pub fn given_secrets(&self) -> impl Iterator<Item = (&String, &String)> {
        self.secrets.iter().filter_map(|(name, value)| Some((name, value.as_ref()?)))
    }

    /// Declares a secret, and gives it its value if there is one. No error quotes either: they get mixed up.
    pub fn set_secret(&mut self, name: &str, value: Option<String>) -> Result<()> {
        let is_header = self.url().is_some();
        let is_variable = |name: &str| {
            name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        if !(if is_header { HeaderName::try_from(name).is_ok() } else { is_variable(name) }) {
            let kind = if is_header { "a header" } else { "an environment variable" };
            return Err(UserError::new(format!("a secret of this server must be named like {kind}"))
                .hint("give the name alone; `braid mcp secret` reads the value from stdin"));
        }
        if let Some(value) = &value {
            MAX_SECRET_SIZE.check_not_blank("the secret", value)?;
            if value.contains('\0') || (is_header && HeaderValue::try_from(value).is_err()) {
                return Err(UserError::new("the secret has a line break or control character that cannot be sent"));
            }
        }
        let known = self.secrets.keys().find(|known| is_header && known.eq_ignore_ascii_case(name));
        let held = self.secrets.entry(known.map_or(name, String::as_str).to_owned()).or_default();
        *held = value.or(held.take());
        Ok(())
    }
}
