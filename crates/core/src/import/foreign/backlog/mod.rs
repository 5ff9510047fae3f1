//! Reads the tasks of Backlog.md. Each is a Markdown file, with its fields in YAML at the top.

mod front_matter;
mod ids;
mod sections;
mod tasks;

pub use tasks::{TaskFile, TaskFolder, read_backlog};
