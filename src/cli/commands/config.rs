//! `braid config` prints each setting and where it came from, with the secrets redacted.

use std::fmt::Display;

use braid_base::error::Result;
use braid_core::Agent;
use braid_core::doc_id::REDACTED;
use braid_tracker::config::{Config, Setting, git_server};
use braid_tracker::ops::rotation_notice;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::context::CommandContext;
use crate::cli::output::warn;
use crate::cli::text;

/// The settings as they are shown.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Settings {
    /// Its value is always `[redacted]`.
    doc_id: Setting<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sync_server: Option<Setting<String>>,
    /// Its value is always `[redacted]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    relay_token: Option<Setting<&'static str>>,
    author: Setting<String>,
    agent: Setting<Agent>,
    /// In seconds.
    sync_timeout: Setting<f64>,
    /// In seconds. Only with a git remote.
    #[serde(skip_serializing_if = "Option::is_none")]
    fetch_interval: Option<Setting<f64>>,
    /// The folder that holds the skein.
    store: String,
}

pub fn run(context: &mut CommandContext) -> Result<()> {
    let config = context.load_config()?;
    // If the skein has moved to a new doc id, most commands fail. This one only warns.
    if let Some(notice) = rotation_notice(&config) {
        warn(&notice.on_one_line());
    }

    let settings = Settings::from_config(&config)?;
    context.out.print(&settings, || settings.to_text())
}

impl Settings {
    fn from_config(config: &Config) -> Result<Self> {
        // A token is withheld from a sync server that the user did not choose. It is still a setting, so it is shown.
        // Loading the settings has already warned that it is not sent.
        let relay_token = config.relay_token.as_ref().or(config.withheld_token.as_ref());
        let timeout_seconds = config.sync_timeout.value.as_secs_f64();
        let interval_seconds = config.fetch_interval.value.as_secs_f64();

        Ok(Self {
            doc_id: config.doc_id.with_value(REDACTED),
            sync_server: config.sync_server.as_ref().map(|server| server.with_value(git_server::shown(&server.value))),
            relay_token: relay_token.map(|token| token.with_value(REDACTED)),
            author: config.author()?,
            agent: config.agent()?.clone(),
            sync_timeout: config.sync_timeout.with_value(timeout_seconds),
            fetch_interval: config.git_server().map(|_| config.fetch_interval.with_value(interval_seconds)),
            store: config.store_folder.display().to_string(),
        })
    }

    fn to_text(&self) -> String {
        let sync_server = match &self.sync_server {
            Some(server) => with_source(server),
            None => "none: the skein is local".to_owned(),
        };
        let relay_token = self.relay_token.as_ref().map(with_source);

        text::fields([
            ("doc_id", with_source(&self.doc_id)),
            ("sync_server", sync_server),
            ("relay_token", relay_token.unwrap_or_default()),
            ("author", with_source(&self.author)),
            ("agent", with_source(&self.agent)),
            ("sync_timeout", with_source(&self.sync_timeout)),
            ("fetch_interval", self.fetch_interval.as_ref().map(with_source).unwrap_or_default()),
            ("store", self.store.clone()),
        ])
    }
}

fn with_source(setting: &Setting<impl Display>) -> String {
    format!("{} (from {})", setting.value, setting.source)
}
