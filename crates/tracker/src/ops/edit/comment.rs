//! [`AddComment`] puts a comment on a strand.

use braid_base::error::Result;
use braid_core::{Comment, Strand, StrandId, comment_id, limits};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::{Edit, Mutation};

/// Adds a comment to a strand.
#[derive(Deserialize, JsonSchema)]
pub struct AddComment {
    /// Strand id
    pub id: String,
    /// The comment (Markdown)
    pub text: String,
}

/// The result of an [`AddComment`].
#[derive(Serialize, JsonSchema)]
pub struct Commented {
    /// The whole id of the strand.
    pub issue_id: StrandId,
    /// The new comment.
    pub comment: Comment,
}

impl Mutation for AddComment {
    type Output = Commented;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Commented> {
        limits::PROSE.check_not_blank("a comment", &self.text)?;
        let before = edit.view().resolve(&self.id)?;
        let comment = Comment {
            id: unused_comment_id(&before),
            author: edit.author.to_owned(),
            created_at: edit.now.clone(),
            text: self.text,
        };

        let after = edit.change(before, |strand, _| {
            strand.comments.insert(comment.id.clone(), comment.clone());
            Ok(())
        })?;
        Ok(Commented { issue_id: after.id, comment })
    }
}

fn unused_comment_id(strand: &Strand) -> String {
    loop {
        let id = comment_id(rand::random());
        if !strand.comments.contains_key(&id) {
            return id;
        }
    }
}
