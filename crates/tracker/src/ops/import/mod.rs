//! Brings the records of a JSONL file into the skein, all of them or none.
//!
//! [`read_import_batch`] reads and checks the file, and then [`Import`] writes it in one transaction. [`ImportText`]
//! does both, for a file that a tool call carries.

mod importer;
mod options;
mod request;

pub use options::{ImportOptions, Imported};
pub use request::{Import, ImportText, read_import_batch};
