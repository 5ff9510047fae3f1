//! What an operation has to tell its owner beside its result. The command line and the pages both show it.

use braid_base::error::Result;

use crate::Node;
use crate::store::Tx;

/// The result of an operation that succeeded, and whatever about it may come as a surprise.
#[must_use = "the warnings must be shown"]
pub struct Warned<T> {
    pub value: T,
    pub warnings: Vec<Warning>,
}

pub struct Warning {
    /// One line.
    pub message: String,
    /// Lines to show as they are, such as a diff.
    pub detail: Option<String>,
}

impl From<String> for Warning {
    fn from(message: String) -> Self {
        Self { message, detail: None }
    }
}

impl Node {
    /// Like [`Node::change`]. If the change is refused, its warnings are dropped with it.
    pub(super) fn change_with_warnings<T>(
        &self,
        change: impl FnOnce(&Tx<'_>, &mut Vec<Warning>) -> Result<T>,
    ) -> Result<Warned<T>> {
        let mut warnings = Vec::new();
        let value = self.change(|tx| change(tx, &mut warnings))?;
        Ok(Warned { value, warnings })
    }
}
