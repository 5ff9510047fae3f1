//! The settings: which skein a command means, where it syncs, and who is asking.
//!
//! Each [`Setting`] of a [`Config`] comes from the first of these layers that has it:
//!
//! 1. the environment;
//! 2. the nearest `.braid.toml`;
//! 3. the table of the user's `projects.toml` that the nearest `.braid-project` names.
//!
//! Two things are remembered between commands: a [`spare`] copy of each `.braid.toml`, and the [`servers`] that the
//! user has chosen. Loading fails with a [`ConfigError`].

mod agent;
mod error;
mod folders;
pub mod git;
pub mod git_server;
mod git_settings;
mod layer;
mod load;
mod rewrite;
mod search;
pub mod servers;
mod setting;
pub mod spare;

pub use agent::{AgentOrigin, host_of_shell};
pub use error::{ConfigError, RecoveryOption};
pub use folders::{
    default_name, project_folder, project_root, store_folder, store_folder_named, store_name, store_names,
    stores_folder,
};
pub use layer::project_file_values;
pub use load::Config;
pub use setting::{PROJECT_FILE, Setting, SettingLocation};
