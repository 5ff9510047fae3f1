//! [`Update`] changes the fields of one strand, or of several alike.

use braid_base::error::{Result, UserError};
use braid_core::Strand;
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::field_changes::FieldChanges;
use crate::ops::{Edit, Mutation};

/// Makes the same changes to each of some strands, or to none of them.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Update {
    /// Strand id
    #[arg(skip)]
    pub id: Option<String>,
    /// Several, in place of `id`; all or none
    #[arg(required = true, value_name = "ID", help = "Strand ids")]
    #[serde(default)]
    pub ids: Vec<String>,
    /// What to change.
    #[command(flatten)]
    #[serde(flatten)]
    pub changes: FieldChanges,
}

/// The result of an [`Update`].
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Updated {
    /// The first strand, as it now is. In JSON, its fields are beside `updated`.
    #[serde(flatten)]
    pub first: Strand,
    /// All the strands as they now are, if `ids` was given.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub updated: Vec<Strand>,
}

impl Mutation for Update {
    type Output = Updated;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Updated> {
        let Self { id, ids, mut changes } = self;
        let has_list = !ids.is_empty();
        let all_ids = Vec::from_iter(id.into_iter().chain(ids));
        if all_ids.is_empty() {
            return Err(UserError::new("the argument `id` is required, and must not be blank").hint("or give `ids`"));
        }
        let view = edit.view();
        let strands = view.resolve_all(&all_ids)?;

        // This must come before `normalize`, which turns `clear` into empty strings. A field in `clear` is emptied on
        // purpose, and needs no warning.
        for strand in &strands {
            changes.warn_of_lost_prose(&view, strand);
        }
        changes.normalize(&view)?;
        changes.check_allowed(&view, &strands)?;

        let mut updated = Vec::new();
        for before in strands {
            updated.push(changes.clone().apply_to(edit, before)?);
        }
        let first = updated[0].clone();
        Ok(Updated { first, updated: if has_list { updated } else { Vec::new() } })
    }
}
