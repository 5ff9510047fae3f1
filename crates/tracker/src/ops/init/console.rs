//! The [`InitConsole`] that a door gives to `init`.

use braid_base::error::Result;
use braid_log::WarningSink;

use crate::ops::sync::FirstSync;

/// How `init` talks to its user while it runs.
///
/// Notes and warnings are given as they arise, so they are seen even if a later step fails.
pub trait InitConsole {
    /// The text that the argument of `--join` stands for. The door may have to ask for it.
    fn read_doc_id(&self, argument: &str) -> Result<String>;

    /// Tells the user of something that is as it should be.
    fn note(&self, text: &str);

    /// Tells the user of something that they may need to put right.
    fn warn(&self, text: &str);

    /// Runs `sync`, which may take a while, and shows the warnings that it reports.
    fn show_sync(&self, sync: impl FnOnce(&WarningSink) -> FirstSync) -> FirstSync;
}
