//! The limits on input. Past one, a request is refused whole.

use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub struct Limit {
    pub most: usize,
    pub name: &'static str,
}

/// An id, label, author, status or type.
pub const NAME: Limit = Limit { most: 256, name: "256 bytes" };
/// A title or external reference.
pub const TITLE: Limit = Limit { most: 4 << 10, name: "4 KiB" };
/// One prose field, comment or closing reason.
pub const PROSE: Limit = Limit { most: 1 << 20, name: "1 MiB" };
/// A JSONL line, and so a whole record.
pub const LINE: Limit = Limit { most: 16 << 20, name: "16 MiB" };
/// A line exactly as an export has it. Merging can take a record past [`LINE`], and a backup must still restore.
pub const EXPORTED_LINE: Limit = Limit { most: 64 << 20, name: "64 MiB" };
/// The values in an MCP message or a plan.
pub const VALUES: Limit = Limit { most: 1_000_000, name: "1,000,000 values" };
/// The ids in one call.
pub const IDS: Limit = Limit { most: 1000, name: "1,000 ids a call" };

impl Limit {
    pub fn check(self, what: &str, size: usize) -> Result<()> {
        if size > self.most {
            return Err(Error::new(format!("{what} is over the limit of {}", self.name))
                .hint("shorten it, or split it into parts"));
        }
        Ok(())
    }

    /// Checks text that must say something.
    pub fn check_filled(self, what: &str, text: &str) -> Result<()> {
        if text.trim().is_empty() {
            return Err(Error::new(format!("{what} must not be blank")));
        }
        self.check(what, text.len())
    }
}
