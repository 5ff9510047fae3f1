//! A [`Layer`] is one source of settings: the environment, or a TOML table.

use std::collections::BTreeMap;
use std::path::Path;

use braid_base::text;
use braid_core::DocId;
use braid_system::{environment, files};
use toml_edit::{DocumentMut, TableLike, TomlError, Value};

use super::error::ConfigError;
use super::setting::{Setting, SettingLocation};

/// Each key that a settings file may have, with the variable that overrides it.
const KEYS_AND_VARIABLES: [(&str, &str); 5] = [
    ("doc_id", "BRAID_DOC_ID"),
    ("sync_server", "BRAID_SYNC_URL"),
    ("relay_token", "BRAID_RELAY_TOKEN"),
    ("author", "BRAID_AUTHOR"),
    (FETCH_INTERVAL, "BRAID_FETCH_INTERVAL"),
];
/// The one key whose value is a number. It may be written as text too.
pub(super) const FETCH_INTERVAL: &str = "fetch_interval";

/// The settings that one source has. A blank value counts as not set.
#[derive(Default)]
pub(super) struct Layer {
    settings: BTreeMap<String, Setting<String>>,
    /// What is wrong with the source, though not so wrong that it cannot be used.
    pub(super) warnings: Vec<String>,
}

impl Layer {
    pub(super) fn from_environment() -> Self {
        let mut layer = Self::default();
        for (key, variable) in KEYS_AND_VARIABLES {
            if let Some(value) = environment::variable(variable) {
                layer.settings.insert(key.to_owned(), Setting::new(value, variable));
            }
        }
        layer
    }

    pub(super) fn with_doc_id(doc_id: &DocId) -> Self {
        let setting = Setting::new(doc_id.expose().to_owned(), "--join");
        Self { settings: BTreeMap::from([("doc_id".to_owned(), setting)]), warnings: Vec::new() }
    }

    /// Reads a `.braid.toml`.
    pub(super) fn from_project_file(file: &Path) -> Result<Self, ConfigError> {
        let document = read_toml(file)?;
        let location = SettingLocation { file: file.to_owned(), project_name: None };
        Self::from_table(document.as_table(), &file.display().to_string(), &location)
    }

    /// Reads the table of the user's `projects.toml` whose name is in `name_file`, a `.braid-project`.
    ///
    /// If there is no such table, the layer is empty and has a warning.
    pub(super) fn from_user_file(user_file: &Path, name_file: &Path) -> Result<Self, ConfigError> {
        let name = read_text(name_file)?.trim().to_owned();
        let source = format!("[projects.{name}] in {}", user_file.display());

        let document = if user_file.exists() { read_toml(user_file)? } else { DocumentMut::new() };
        let Some(table) = project_table(&document, &name) else {
            let warning = format!("{} names a project, but there is no {source}", name_file.display());
            return Ok(Self { settings: BTreeMap::new(), warnings: vec![warning] });
        };

        let location = SettingLocation { file: user_file.to_owned(), project_name: Some(name) };
        Self::from_table(table, &source, &location)
    }

    /// Reads the settings in one TOML table. An unknown key gives a warning. `source` is what messages call the table.
    fn from_table(table: &dyn TableLike, source: &str, location: &SettingLocation) -> Result<Self, ConfigError> {
        let known_keys = KEYS_AND_VARIABLES.map(|(key, _)| key);

        let mut layer = Self::default();
        for (key, item) in table.iter() {
            if !known_keys.contains(&key) {
                layer.warnings.push(format!("{source} has an unknown key `{key}` (known: {})", known_keys.join(", ")));
                continue;
            }
            let text = match item.as_value() {
                Some(Value::String(text)) => text.value().clone(),
                Some(Value::Integer(number)) if key == FETCH_INTERVAL => number.value().to_string(),
                Some(Value::Float(number)) if key == FETCH_INTERVAL => number.value().to_string(),
                _ => return Err(ConfigError::NotText { origin: source.to_owned(), key: key.to_owned() }),
            };

            let value = text.trim().to_owned();
            if !value.is_empty() {
                let setting = Setting { value, source: source.to_owned(), location: Some(location.clone()) };
                layer.settings.insert(key.to_owned(), setting);
            }
        }
        Ok(layer)
    }

    pub(super) fn get(&self, key: &str) -> Option<Setting<String>> {
        self.settings.get(key).cloned()
    }

    /// Each key's value, without its source.
    pub(super) fn values(&self) -> BTreeMap<String, String> {
        self.settings.iter().map(|(key, setting)| (key.clone(), setting.value.clone())).collect()
    }
}

/// The value of each key in a `.braid.toml`.
pub fn project_file_values(file: &Path) -> Result<BTreeMap<String, String>, ConfigError> {
    Ok(Layer::from_project_file(file)?.values())
}

fn project_table<'a>(user_settings: &'a DocumentMut, name: &str) -> Option<&'a dyn TableLike> {
    user_settings.get("projects")?.get(name)?.as_table_like()
}

/// Reads a settings file, keeping its comments and layout.
pub(super) fn read_toml(file: &Path) -> Result<DocumentMut, ConfigError> {
    let text = read_text(file)?;
    text.parse().map_err(|error: TomlError| {
        // The parser's own error is not kept, because it quotes the line, which may hold the doc id.
        let cause = text::toml_error(&text, error.span(), error.message());
        ConfigError::NotToml { file: file.to_owned(), cause }
    })
}

fn read_text(file: &Path) -> Result<String, ConfigError> {
    files::read_text(file).map_err(|cause| ConfigError::Unreadable { path: file.to_owned(), cause })
}
