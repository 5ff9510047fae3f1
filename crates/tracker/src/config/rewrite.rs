//! Changes one value in a settings file, as `braid sync --server` and `braid rotate` do.

use braid_system::files;
use toml_edit::{DocumentMut, Item, TableLike};

use super::error::ConfigError;
use super::layer::read_toml;
use super::setting::SettingLocation;
use super::spare;

impl SettingLocation {
    /// Sets one key of the table, and keeps the rest of the file as it was written.
    ///
    /// The file is replaced whole or not at all.
    pub fn set_value(&self, key: &str, value: &str) -> Result<(), ConfigError> {
        let mut document = read_toml(&self.file)?;
        let Some(table) = self.table_in(&mut document) else {
            return Err(ConfigError::TableGone(self.file.clone()));
        };
        set_keeping_comments(table, key, value);

        files::replace_file(&self.file, document.to_string())
            .map_err(|cause| ConfigError::Unwritable { file: self.file.clone(), cause })?;

        if self.is_project_file() {
            // Update the file's spare copy. If that fails, the next command that reads the file tries again.
            spare::save(&self.file).ok();
        }
        Ok(())
    }

    /// The table that this location means: `[projects.NAME]` in the user's file, or the whole of a `.braid.toml`.
    fn table_in<'a>(&self, document: &'a mut DocumentMut) -> Option<&'a mut dyn TableLike> {
        let table = match &self.project_name {
            Some(name) => document.get_mut("projects")?.get_mut(name)?,
            None => document.as_item_mut(),
        };
        table.as_table_like_mut()
    }
}

fn set_keeping_comments(table: &mut dyn TableLike, key: &str, text: &str) {
    if let Some(value) = table.get_mut(key).and_then(Item::as_value_mut) {
        let comments = value.decor().clone();
        *value = text.into();
        *value.decor_mut() = comments;
    } else {
        table.insert(key, toml_edit::value(text));
    }
}
