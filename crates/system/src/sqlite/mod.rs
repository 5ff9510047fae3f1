//! An SQLite file in a folder of its own, which any number of processes share. A skein has one, and so has a node.
//!
//! A [`Layout`] makes and opens such a file, [`Sql`] runs statements on it, and a [`DatabaseError`] says what kind of
//! failure SQLite met. [`OpenFile`] notices when the file is removed while it is open. A [`Migration`] brings a file that
//! an earlier release made up to date.

mod error;
mod layout;
mod migration;
mod open_file;
mod sql;

pub use error::{Cause, DatabaseError};
pub use layout::{Connected, Layout};
pub use migration::Migration;
pub use open_file::OpenFile;
pub use sql::{Sql, micros, parse_json, text_column};
