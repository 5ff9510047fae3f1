//! One source of settings: the environment, or a TOML table.
//!
//! These files hold the doc id, so no message quotes a line or a value of theirs.

use std::collections::BTreeMap;
use std::path::Path;

use toml_edit::{DocumentMut, TableLike};

use super::{Setting, variable};
use crate::error::{Error, Result, Within};
use crate::text;

/// Each key, with the variable that overrides it.
const KEYS: [(&str, &str); 3] =
    [("doc_id", "BRAID_DOC_ID"), ("sync_server", "BRAID_SYNC_URL"), ("author", "BRAID_AUTHOR")];

#[derive(Default)]
pub struct Layer {
    settings: BTreeMap<String, Setting<String>>,
    warnings: Vec<String>,
}

impl Layer {
    pub fn environment() -> Self {
        let set = |(key, name): (&str, &str)| {
            Some((key.to_owned(), Setting { value: variable(name)?, source: name.to_owned() }))
        };
        Self { settings: KEYS.into_iter().filter_map(set).collect(), ..Self::default() }
    }

    pub fn project_file(file: &Path) -> Result<Self> {
        Self::table(toml(file)?.as_table(), file.display().to_string())
    }

    /// The table of `projects` that `marker` names.
    pub fn named_project(marker: &Path, projects: &Path) -> Result<Self> {
        let name = text::read_file(marker).within(marker.display())?;
        let name = name.trim();
        let place = format!("[projects.{name}] in {}", projects.display());
        let document = if projects.exists() { toml(projects)? } else { DocumentMut::new() };
        match document.get("projects").and_then(|all| all.get(name)?.as_table_like()) {
            Some(table) => Self::table(table, place),
            None => {
                let warning = format!("{} names a project, but there is no {place}", marker.display());
                Ok(Self { warnings: vec![warning], ..Self::default() })
            }
        }
    }

    pub fn get(&self, key: &str) -> Option<Setting<String>> {
        self.settings.get(key).cloned()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.clone()
    }

    fn table(table: &dyn TableLike, source: String) -> Result<Self> {
        let mut layer = Self::default();
        let known = KEYS.map(|(key, _)| key);
        for (key, item) in table.iter() {
            if !known.contains(&key) {
                layer.warnings.push(format!("{source} has an unknown key `{key}` (known: {})", known.join(", ")));
                continue;
            }
            let value = item.as_str().map(str::trim).ok_or_else(|| {
                Error::new(format!("{source}: `{key}` must be text")).hint(format!("write it as {key} = \"…\""))
            })?;
            if !value.is_empty() {
                layer.settings.insert(key.to_owned(), Setting { value: value.to_owned(), source: source.clone() });
            }
        }
        Ok(layer)
    }
}

fn toml(file: &Path) -> Result<DocumentMut> {
    let text = text::read_file(file).within(file.display())?;
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        Error::new(format!("{}: line {}: {}", file.display(), before.matches('\n').count() + 1, error.message()))
            .hint("each line should read key = \"value\", with straight quotes")
    })
}
