//! One source of settings: the environment, or a TOML table.
//!
//! These files hold the doc id, so no message quotes a line or a value of theirs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result, UserError};
use braid_base::text;
use braid_system::files;
use toml_edit::{DocumentMut, TableLike};

use super::{Setting, variable};

/// Each key, with the variable that overrides it.
const KEYS: [(&str, &str); 4] = [
    ("doc_id", "BRAID_DOC_ID"),
    ("sync_server", "BRAID_SYNC_URL"),
    ("relay_token", "BRAID_RELAY_TOKEN"),
    ("author", "BRAID_AUTHOR"),
];

#[derive(Default)]
pub struct Layer {
    settings: BTreeMap<String, Setting<String>>,
    warnings: Vec<String>,
}

impl Layer {
    pub fn environment() -> Self {
        let set = |(key, name): (&str, &str)| Some((key.to_owned(), Setting::new(variable(name)?, name)));
        Self { settings: KEYS.into_iter().filter_map(set).collect(), ..Self::default() }
    }

    pub fn project_file(file: &Path) -> Result<Self> {
        Self::table(
            toml(file)?.as_table(),
            file.display().to_string(),
            &SettingLocation { file: file.to_owned(), project: None },
        )
    }

    /// The table of `projects` that `marker` names.
    pub fn named_project(marker: &Path, projects: &Path) -> Result<Self> {
        let name = files::read_text(marker).context(marker.display())?;
        let name = name.trim();
        let place = format!("[projects.{name}] in {}", projects.display());
        let document = if projects.exists() { toml(projects)? } else { DocumentMut::new() };
        match document.get("projects").and_then(|all| all.get(name)?.as_table_like()) {
            Some(table) => Self::table(
                table,
                place,
                &SettingLocation { file: projects.to_owned(), project: Some(name.to_owned()) },
            ),
            None => {
                let warning = format!("{} names a project, but there is no {place}", marker.display());
                Ok(Self { warnings: vec![warning], ..Self::default() })
            }
        }
    }

    pub fn get(&self, key: &str) -> Option<Setting<String>> {
        self.settings.get(key).cloned()
    }

    pub fn values(&self) -> BTreeMap<String, String> {
        self.settings.iter().map(|(key, setting)| (key.clone(), setting.value.clone())).collect()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    fn table(table: &dyn TableLike, source: String, place: &SettingLocation) -> Result<Self> {
        let mut layer = Self::default();
        let known = KEYS.map(|(key, _)| key);
        for (key, item) in table.iter() {
            if !known.contains(&key) {
                layer.warnings.push(format!("{source} has an unknown key `{key}` (known: {})", known.join(", ")));
                continue;
            }
            let value = item.as_str().map(str::trim).ok_or_else(|| {
                UserError::new(format!("{source}: `{key}` must be text")).hint(format!("write it as {key} = \"…\""))
            })?;
            if !value.is_empty() {
                layer.settings.insert(
                    key.to_owned(),
                    Setting { location: Some(place.clone()), ..Setting::new(value.to_owned(), &source) },
                );
            }
        }
        Ok(layer)
    }
}

/// A table in a file.
#[derive(Clone)]
pub struct SettingLocation {
    pub file: PathBuf,
    /// The name under `[projects]`, in the user's file.
    project: Option<String>,
}

impl SettingLocation {
    /// Whether it is a `.braid.toml`, and not the user's own file.
    pub fn is_project_file(&self) -> bool {
        self.project.is_none()
    }

    /// Changes one value, and keeps the rest of the file as it was written. The file is replaced whole or not at all.
    pub fn write_value(&self, key: &str, value: &str) -> Result<()> {
        let mut document = toml(&self.file)?;
        let table = match &self.project {
            Some(name) => document.get_mut("projects").and_then(|all| all.get_mut(name)?.as_table_like_mut()),
            None => document.as_item_mut().as_table_like_mut(),
        };
        let table = table.ok_or_else(|| UserError::new(format!("{} has changed meanwhile", self.file.display())))?;
        match table.get_mut(key).and_then(toml_edit::Item::as_value_mut) {
            Some(old) => {
                let comments = old.decor().clone();
                *old = value.into();
                *old.decor_mut() = comments;
            }
            None => _ = table.insert(key, toml_edit::value(value)),
        }
        braid_system::files::replace_file(&self.file, &document.to_string())
            .context(format_args!("cannot write {}", self.file.display()))?;
        if self.is_project_file() {
            // The next command tries again.
            super::spare::save_spare_of_file(&self.file).ok();
        }
        Ok(())
    }
}

fn toml(file: &Path) -> Result<DocumentMut> {
    let text = files::read_text(file).context(file.display())?;
    text.parse().map_err(|error: toml_edit::TomlError| {
        text::toml_error(&text, error.span(), error.message())
            .context(file.display())
            .hint("each line should read key = \"value\", with straight quotes")
    })
}
