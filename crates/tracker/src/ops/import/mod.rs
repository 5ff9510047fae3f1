//! Brings the issues of a file or a folder into the skein, all of them or none.
//!
//! [`read_import_batch`] or [`read_import_folder`] reads and checks them, and then [`Import`] writes them in one
//! transaction. [`ImportText`] does both, for a file that a tool call carries.

mod folder;
mod importer;
mod options;
mod other_project;
mod request;

pub use options::{ImportOptions, Imported};
pub use request::{Import, ImportText, read_import_batch, read_import_folder};
