//! A [`Setting`] with its source, and the names of the files that settings come from.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

/// The file that holds a project's settings, doc id included.
pub const PROJECT_FILE: &str = ".braid.toml";
/// The file that holds only a project's name. The settings are then under that name in the user's `projects.toml`.
pub(super) const PROJECT_NAME_FILE: &str = ".braid-project";

/// A value, and where it came from.
#[derive(Clone, Serialize, JsonSchema)]
pub struct Setting<T> {
    /// The value in force.
    #[schemars(description = "")]
    pub value: T,
    /// Its source in words for the user, such as a variable's name or a file's path.
    #[schemars(description = "")]
    pub source: String,
    /// Where it can be changed, if it is from a file.
    #[serde(skip)]
    pub location: Option<SettingLocation>,
}

impl<T> Setting<T> {
    /// A setting that is not from a file.
    pub fn new(value: T, source: &str) -> Self {
        Self { value, source: source.to_owned(), location: None }
    }

    /// Whether it is from a `.braid.toml`. That file may have come with a cloned folder, and so not be the user's own.
    pub fn is_from_project_file(&self) -> bool {
        self.location.as_ref().is_some_and(SettingLocation::is_project_file)
    }

    /// Another value from the same source.
    pub fn with_value<U>(&self, value: U) -> Setting<U> {
        Setting { value, source: self.source.clone(), location: self.location.clone() }
    }
}

/// The TOML table that a setting was read from.
#[derive(Clone)]
pub struct SettingLocation {
    /// A `.braid.toml`, or the user's `projects.toml`.
    pub file: PathBuf,
    /// In the user's file, the table's name under `[projects]`. `None` in a `.braid.toml`, which is all one table.
    pub(super) project_name: Option<String>,
}

impl SettingLocation {
    /// Whether it is a `.braid.toml`, and not the user's own file.
    pub fn is_project_file(&self) -> bool {
        self.project_name.is_none()
    }
}
