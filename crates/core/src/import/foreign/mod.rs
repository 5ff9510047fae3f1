//! The readers of trackers whose issues have another shape than a strand. Each fills in a `ForeignIssue`.

mod backlog;
pub(super) mod github;
mod issue;
pub(super) mod task_master;

pub use backlog::{TaskFile, TaskFolder, read_backlog};
