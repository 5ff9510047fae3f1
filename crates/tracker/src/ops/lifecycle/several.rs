//! What the operations on several strands share: their [`IdList`], and setting a status on each strand.

use braid_base::error::Result;
use braid_core::{StatusFields, Strand};
use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ops::{Edit, View, holder};

/// The strands that an operation is to change.
#[derive(Args, Deserialize, JsonSchema)]
pub struct IdList {
    /// Strand ids
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,
}

impl IdList {
    /// The strands that the ids mean, each once, in the order given.
    pub(in crate::ops) fn resolve(&self, view: &View<'_>) -> Result<Vec<Strand>> {
        view.resolve_all(&self.ids)
    }
}

/// Gives each strand the status in `fields`, which is not `closed`. That ends any claim on the strand, so an assignee
/// that the claim set is cleared.
pub(super) fn set_status_of_each(
    edit: &mut Edit<'_, '_>,
    strands: Vec<Strand>,
    fields: &StatusFields,
) -> Result<Vec<Strand>> {
    let mut changed = Vec::new();
    for before in strands {
        let loses_assignee = holder::should_clear_assignee(&edit.view(), &before, &fields.status)?;
        let after = edit.change(before, |strand, _| {
            strand.set_status_fields(fields.clone());
            if loses_assignee {
                strand.assignee.clear();
            }
            Ok(())
        })?;
        changed.push(after);
    }
    Ok(changed)
}
