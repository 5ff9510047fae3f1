//! What an operation has to tell the owner besides its result. The command line and the web page both show it.

use braid_base::error::Result;

use crate::store::{Node, Tx};

/// The result of an operation that succeeded, and whatever about it may come as a surprise.
#[must_use = "the warnings must be shown"]
pub struct Warned<T> {
    /// The result.
    pub value: T,
    /// The warnings, in the order in which they are to be shown.
    pub warnings: Vec<Warning>,
}

/// One thing that the owner may not have expected.
pub struct Warning {
    /// One line.
    pub message: String,
    /// Lines to show as they are, such as a diff.
    pub detail: Option<String>,
}

impl Warning {
    /// A warning with no detail.
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), detail: None }
    }
}

impl Node {
    /// Runs [`Node::write_and_announce`], and collects the warnings of `work`. If it fails, they are dropped.
    pub(super) fn write_with_warnings<T>(
        &self,
        work: impl FnOnce(&Tx<'_>, &mut Vec<Warning>) -> Result<T>,
    ) -> Result<Warned<T>> {
        let mut warnings = Vec::new();
        let value = self.write_and_announce(|tx| work(tx, &mut warnings))?;
        Ok(Warned { value, warnings })
    }
}
