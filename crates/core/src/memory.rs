//! A *memory* is a fact that is kept for later agents.
//!
//! It is stored as a strand of the type `memory` that is deferred with no wake time. So it syncs like any strand, and a
//! release that knows nothing of memories still never offers it as work.

use braid_base::advice::advice;
use braid_base::error::{Result, UserError};
use braid_base::text::excerpt;

use crate::hash::derive_number;
use crate::{IdPrefix, IssueType, Status, StatusFields, Strand, StrandId, Time};

/// A longer text goes into the description, and the title has its start.
const MAX_TITLE_BYTES: usize = 200;

impl Strand {
    /// A memory of this text, which must not be blank.
    pub fn new_memory(id: StrandId, text: &str, author: String, now: Time) -> Self {
        let mut memory = Self::new(id, String::new(), author, now);
        memory.remember(text);
        memory
    }

    /// Makes the strand a memory of this text, which must not be blank.
    pub fn remember(&mut self, text: &str) {
        let text = text.trim();
        self.issue_type = IssueType::MEMORY;
        self.set_status_fields(StatusFields::with_status(Status::DEFERRED));
        self.title = excerpt(text, MAX_TITLE_BYTES);
        self.description = if self.title == text { String::new() } else { text.to_owned() };
    }

    /// Whether it is a memory that has not been forgotten.
    pub fn is_memory(&self) -> bool {
        self.issue_type == IssueType::MEMORY && self.status == Status::DEFERRED && self.defer_until.is_none()
    }

    /// Whether it is a memory, forgotten or not.
    pub fn is_or_was_memory(&self) -> bool {
        self.is_memory() || (self.issue_type == IssueType::MEMORY && self.is_closed())
    }

    /// Applies the rules for an edit by `author` of a strand that was `before`, if that is a memory. The edit may not
    /// make it work. And a memory is quoted with its author, so whoever rewrites it becomes that.
    pub fn follow_memory_rules(&mut self, before: &Self, author: &str) -> Result<()> {
        if !before.is_or_was_memory() || self.issue_type != IssueType::MEMORY {
            return Ok(());
        }
        if !self.is_or_was_memory() {
            return Err(UserError::new(format!("{} is a memory, which is never work", self.id)).hint(advice(
                "`braid forget` ends it, the status deferred brings it back, and another type makes it work",
                "Close ends it, the status deferred brings it back, and another type makes it work",
            )));
        }
        if self.memory_text() != before.memory_text() {
            author.clone_into(&mut self.created_by);
        }
        Ok(())
    }

    /// What a memory says.
    pub fn memory_text(&self) -> &str {
        if self.description.is_empty() { &self.title } else { &self.description }
    }
}

impl StrandId {
    /// The id of the memory that has this key. It is the same on every replica, so a key names one memory.
    pub fn of_memory_key(key: &str) -> Self {
        Self::generate(&IdPrefix::from_static("memory"), key, derive_number("braid 1 memory key", key.as_bytes()))
    }
}
