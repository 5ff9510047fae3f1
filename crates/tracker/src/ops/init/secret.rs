//! The [`Secret`]: what `braid secret` prints, `braid init --join` reads, and a `.braid.toml` starts with.

use braid_base::text::escape_controls;
use braid_core::DocId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::git_server;

/// What another machine needs to use a skein.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Secret {
    pub(super) doc_id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) sync_server: Option<String>,
}

impl Secret {
    /// Exposes the doc id: whatever is made from this holds it in plain text.
    pub(super) fn new(doc_id: &DocId, sync_server: Option<String>) -> Self {
        Self { doc_id: doc_id.expose().to_owned(), sync_server }
    }

    /// Exposes the doc id too, for handing on. A git remote loses its password, since each person signs in for themselves.
    pub fn to_share(doc_id: &DocId, sync_server: Option<&str>) -> Self {
        Self::new(doc_id, sync_server.map(git_server::shown))
    }

    /// Reads back what `braid secret` printed, as TOML or as JSON.
    pub(super) fn parse(text: &str) -> Option<Self> {
        match toml_edit::de::from_str(text) {
            Ok(secret) => Some(secret),
            Err(_) => serde_json::from_str(text).ok(),
        }
    }

    /// The settings as lines of a `.braid.toml`, with no final newline. They are safe to print on a terminal.
    pub fn to_toml(&self) -> String {
        let mut lines = vec![toml_line("doc_id", &self.doc_id)];
        if let Some(url) = &self.sync_server {
            lines.push(toml_line("sync_server", url));
        }
        lines.join("\n")
    }
}

fn toml_line(key: &str, value: &str) -> String {
    let line = format!("{key} = {}", toml_edit::value(value));
    escape_controls(&line, "").into_owned()
}
