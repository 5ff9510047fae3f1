//! The one folder that a host's sandbox must let braid write: that of this skein's store.
//!
//! No folder above it will do. `skeins` holds other projects' stores, and the data folder holds the node, which runs
//! commands, and the record of the servers that the user trusts.

use std::env;
use std::path::PathBuf;

use braid_base::error::UserError;
use braid_tracker::config::Config;
use braid_tracker::ops::rotation_notice;
use serde_json::Value;

use super::edit::Addition;
use super::plan::{Need, Plan};

/// Where stores are under the home folder, unless a variable or the system puts them elsewhere.
const USUAL_STORES_FOLDER: &str = ".local/share/braid/skeins";
/// How many hex digits a store's name has.
const STORE_NAME_LENGTH: usize = 32;

/// Where the project's store is on this machine.
pub(super) enum StoreLocation {
    /// The project has no skein, or its settings cannot be read.
    Unknown,
    /// The skein has been rotated, so its folder is not known until the user adopts it, as this notice says to.
    Rotated(UserError),
    /// At this path under the home folder. It is the same for teammates, since it depends only on the doc id.
    Usual(String),
    /// At a path that would be wrong for teammates, and so must not be committed.
    Moved(PathBuf),
}

impl StoreLocation {
    pub fn of(config: &Config) -> Self {
        if let Some(notice) = rotation_notice(config) {
            return Self::Rotated(notice);
        }
        let folder = config.store_folder.as_path();
        let usual = format!("{USUAL_STORES_FOLDER}/{}", folder.file_name().unwrap_or_default().display());

        match env::home_dir() {
            Some(home) if home.join(&usual) == folder => Self::Usual(usual),
            _ => Self::Moved(folder.to_owned()),
        }
    }

    /// Plans the array at `path` in a file that the team shares. `home` is how that host writes the home folder.
    pub fn plan_shared(&self, plan: &mut Plan, file: &str, path: &[&str], home: &str) {
        self.review_listed(plan, file, path);
        if let Self::Usual(folder) = self {
            plan.want(file, Addition::element(path, format!("{home}/{folder}")));
        }
    }

    /// Plans the array at `path` in a file that is this user's own, and so can name a store that has been moved.
    pub fn plan_personal(&self, plan: &mut Plan, file: &str, path: &[&str]) {
        self.review_listed(plan, file, path);
        if let Self::Moved(folder) = self {
            plan.want(file, Addition::element(path, folder.display().to_string()));
        }
    }

    /// Withdraws the folders of other stores from an array, such as the one that the skein had before a rotation.
    fn review_listed(&self, plan: &mut Plan, file: &str, path: &[&str]) {
        let Some(Value::Array(listed)) = plan.current(file, path) else { return };
        for folder in listed {
            let Some(name) = store_named_by(&folder) else { continue };
            let need = if self.could_be_named(name) { Need::Tolerated } else { Need::Withdrawn };
            plan.note(file, need, Addition::element(path, folder));
        }
    }

    fn could_be_named(&self, name: &str) -> bool {
        match self {
            Self::Unknown | Self::Rotated(_) => true,
            Self::Usual(folder) => folder.ends_with(name),
            Self::Moved(folder) => folder.ends_with(name),
        }
    }
}

/// The name of the store, if this value is the path of a store's folder.
pub(super) fn store_named_by(value: &Value) -> Option<&str> {
    let (parent, name) = value.as_str()?.rsplit_once(['/', '\\'])?;
    let is_store_name = name.len() == STORE_NAME_LENGTH && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    (parent.ends_with("skeins") && is_store_name).then_some(name)
}
