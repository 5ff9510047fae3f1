//! `braid secret` and `braid config`: the settings with the doc id, and without.

use braid_base::error::Result;
use braid_core::DocId;
use braid_core::doc_id::REDACTED;
use braid_tracker::config::{Config, Setting};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::output::{Output, diagnose};
use super::render::lines;

/// What another machine needs to use a skein.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Secret {
    pub doc_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sync_server: Option<String>,
}

impl Secret {
    pub fn new(doc_id: &DocId, sync_server: Option<String>) -> Self {
        Self { doc_id: doc_id.expose().to_owned(), sync_server }
    }

    /// The sync server in a text, if that is what `braid secret` printed, as TOML or as JSON.
    pub fn sync_server_in(text: &str) -> Option<String> {
        let printed: Self = toml_edit::de::from_str(text).ok().or_else(|| serde_json::from_str(text).ok())?;
        printed.sync_server
    }

    pub fn toml(&self) -> String {
        let fields = [("doc_id", Some(&self.doc_id)), ("sync_server", self.sync_server.as_ref())];
        lines(fields.iter().filter_map(|(key, value)| Some(format!("{key} = {}", toml_edit::value((*value)?)))))
    }

    /// Prints the TOML, or `json` in its place, with a warning.
    pub fn print(&self, json: &impl Serialize, out: &mut Output) -> Result<()> {
        diagnose("warning", "this doc id gives read/write access to the whole skein; share it as you would a password");
        out.result(json, || self.toml())
    }
}

pub fn secret(config: &Config, out: &mut Output) -> Result<()> {
    warn_if_rotated(config);
    let secret = Secret::new(&config.doc_id.value, config.sync_server.clone().map(|setting| setting.value));
    secret.print(&secret, out)
}

#[derive(Serialize, JsonSchema)]
pub struct Settings {
    /// Its value is always `[redacted]`.
    doc_id: Setting<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sync_server: Option<Setting<String>>,
    /// Its value is always `[redacted]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    relay_token: Option<Setting<&'static str>>,
    author: Setting<String>,
    /// In seconds.
    sync_timeout: Setting<f64>,
    /// The folder that holds the skein.
    store: String,
}

pub fn show(config: &Config, out: &mut Output) -> Result<()> {
    warn_if_rotated(config);
    let timeout = &config.sync_timeout;
    let settings = Settings {
        doc_id: config.doc_id.with_value(REDACTED),
        sync_server: config.sync_server.clone(),
        relay_token: config
            .relay_token
            .as_ref()
            .or(config.withheld_token.as_ref())
            .map(|token| token.with_value(REDACTED)),
        author: config.author()?,
        sync_timeout: timeout.with_value(timeout.value.as_secs_f64()),
        store: config.store_folder.display().to_string(),
    };
    out.result(&settings, || {
        let sync_server = settings.sync_server.as_ref().map_or("none: the skein is local".to_owned(), sourced);
        let fields = [
            Some(format!("doc_id: {}", sourced(&settings.doc_id))),
            Some(format!("sync_server: {sync_server}")),
            settings.relay_token.as_ref().map(|token| format!("relay_token: {}", sourced(token))),
            Some(format!("author: {}", sourced(&settings.author))),
            Some(format!("sync_timeout: {}", sourced(&settings.sync_timeout))),
            Some(format!("store: {}", settings.store)),
        ];
        lines(fields.into_iter().flatten())
    })
}

fn warn_if_rotated(config: &Config) {
    if let Some(notice) = braid_tracker::ops::rotation_notice(config) {
        diagnose("warning", &notice.on_one_line());
    }
}

fn sourced(setting: &Setting<impl std::fmt::Display>) -> String {
    format!("{} (from {})", setting.value, setting.source)
}
