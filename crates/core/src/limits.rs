//! The limits on input. A request that is over any [`Limit`] is refused whole.

use std::io::Read;

use braid_base::error::{Result, UserError};

/// The largest size or count that is allowed.
#[derive(Clone, Copy)]
pub struct Limit {
    /// The limit itself. For text it counts bytes.
    pub max: usize,
    /// The limit as a message gives it.
    pub description: &'static str,
}

/// An id, label, author, agent, status or type.
pub const NAME: Limit = Limit { max: 256, description: "256 bytes" };
/// A title or external reference.
pub const TITLE: Limit = Limit { max: 4 << 10, description: "4 KiB" };
/// One prose field, comment or closing reason.
pub const PROSE: Limit = Limit { max: 1 << 20, description: "1 MiB" };
/// A JSONL line, and so a whole record.
pub const LINE: Limit = Limit { max: 16 << 20, description: "16 MiB" };
/// A line exactly as an export has it. Merging can take a record past [`LINE`], and a backup must still restore.
pub const EXPORTED_LINE: Limit = Limit { max: 64 << 20, description: "64 MiB" };
/// A file to import that has to be read whole, as any but JSONL has.
pub const DOCUMENT: Limit = Limit { max: 256 << 20, description: "256 MiB" };
/// The values in an MCP message or a plan.
pub const VALUES: Limit = Limit { max: 1_000_000, description: "1,000,000 values" };
/// The ids in one call.
pub const IDS: Limit = Limit { max: 1000, description: "1,000 ids a call" };

impl Limit {
    /// Refuses a size that is over the limit. `what` names the thing that was measured, as in "the title".
    pub fn check(self, what: &str, size: usize) -> Result<()> {
        if size > self.max {
            return Err(UserError::new(format!("{what} is over the limit of {}", self.description))
                .hint("shorten it, or split it into parts"));
        }
        Ok(())
    }

    /// Reads all of `input`. If that is over the limit, it is refused without being read whole.
    pub fn read_all(self, what: &str, input: impl Read) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        input.take(self.max as u64 + 1).read_to_end(&mut bytes)?;
        self.check(what, bytes.len())?;
        Ok(bytes)
    }

    /// Refuses text that is over the limit, or that has nothing but white space.
    pub fn check_not_blank(self, what: &str, text: &str) -> Result<()> {
        if text.trim().is_empty() {
            return Err(UserError::new(format!("{what} must not be blank")));
        }
        self.check(what, text.len())
    }
}
