//! Checks a [`Strand`] against the [`limits`] before it is saved.
//!
//! Merging can take prose, or a whole record, past a limit that every single edit kept to. The checks allow what is too
//! long already, so that such a strand can still be edited, exported and imported again.

use braid_base::error::{Result, UserError};

use crate::{Status, Strand, limits};

impl Strand {
    /// The strand as a line of an export, if it keeps to every limit. `before` is the strand before this edit.
    ///
    /// If `before` was already over the limit on a line, the higher limit on exported lines applies.
    pub fn to_checked_json(&self, before: Option<&Self>) -> Result<String> {
        self.check_fields(before)?;

        let json = self.to_json();
        if json.len() > limits::LINE.max {
            let was_too_long = before.is_some_and(|before| before.to_json().len() > limits::LINE.max);
            let limit = if was_too_long { limits::EXPORTED_LINE } else { limits::LINE };
            limit.check("the whole record", json.len())?;
        }
        Ok(json)
    }

    /// Checks each field against its limit. Prose that is the same in `before` is not checked.
    pub fn check_fields(&self, before: Option<&Self>) -> Result<()> {
        limits::TITLE.check_not_blank("the title", &self.title)?;
        limits::TITLE.check("external_ref", self.external_ref.len())?;
        limits::NAME.check("the assignee", self.assignee.len())?;
        limits::NAME.check("the author", self.created_by.len())?;
        limits::PROSE.check("the closing reason", self.close_reason.len())?;

        for (name, text) in self.prose() {
            let is_unchanged = before.is_some_and(|before| before.prose().any(|field| field == (name, text)));
            if !is_unchanged {
                limits::PROSE.check(name, text.len())?;
            }
        }
        for label in &self.labels {
            limits::NAME.check_not_blank("a label", label)?;
        }
        for edge in self.dependencies.values() {
            limits::NAME.check("an edge's author", edge.created_by.len())?;
        }
        for comment in self.comments.values() {
            limits::NAME.check("a comment's id", comment.id.len())?;
            limits::NAME.check("a comment's author", comment.author.len())?;
            limits::PROSE.check("a comment", comment.text.len())?;
        }

        if Status::is_tombstone(&self.status) {
            return Err(UserError::new("the status `tombstone` marks a deleted issue, which an import would skip")
                .hint("close or delete the strand instead"));
        }
        Ok(())
    }
}
