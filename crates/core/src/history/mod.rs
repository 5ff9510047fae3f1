//! A strand's history, read from its document.
//!
//! [`Document::versions`](crate::Document::versions) lists a [`ChangeId`] for each change, and
//! [`Document::changes`](crate::Document::changes) describes each as a [`Change`]. A change is shown as its author
//! saw it, from the state that they edited to the state that they made. So a value that lost a merge is in the
//! history, though no replica now shows it.
//!
//! [`Document::log_entries`](crate::Document::log_entries) gives a shorter account of each, for the log of a whole skein.

mod change;
mod last_import;
mod log_entry;
mod operations;
mod past;
mod summary;
mod versions;

pub use change::{Change, Event, before_and_after_text, fields_between};
pub use log_entry::LogEntry;
pub use versions::ChangeId;
