//! [`Delete`] removes strands for good.

use std::collections::HashSet;

use braid_base::error::{Result, UserError, list_first_few};
use braid_core::StrandId;
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::several::IdList;
use crate::ops::{Edit, Mutation, View, holder};

/// Deletes strands. Unless forced, it refuses one that a remaining strand depends on.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Delete {
    /// The strands to delete.
    #[command(flatten)]
    #[serde(flatten)]
    pub ids: IdList,
    /// Delete even if others depend on it; their edges then dangle
    #[arg(long)]
    #[serde(default)]
    pub force: bool,
}

/// The result of a [`Delete`].
#[derive(Serialize, JsonSchema)]
pub struct Deleted {
    /// The ids of the strands that are gone.
    pub deleted: Vec<StrandId>,
    /// Those of them that remaining strands still have edges to.
    pub dangling: Vec<Dangling>,
}

/// The edges that are left pointing at one deleted strand.
#[derive(Serialize, JsonSchema)]
pub struct Dangling {
    /// The target of the edges.
    pub deleted_id: StrandId,
    /// The strands that have them.
    pub dependents: Vec<StrandId>,
}

impl Mutation for Delete {
    type Output = Deleted;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Deleted> {
        let view = edit.view();
        let mut ids = Vec::new();
        for strand in self.ids.resolve(&view)? {
            holder::warn_if_ending_others_claim(&view, &strand)?;
            ids.push(strand.id);
        }

        let dangling = edges_left_dangling(&view, &ids)?;
        for Dangling { deleted_id, dependents } in &dangling {
            let names = list_first_few(dependents);
            if !self.force {
                return Err(UserError::new(format!("{deleted_id} is referenced by {names}"))
                    .hint("remove those edges first, or delete it with --force (`force` over MCP)"));
            }
            view.warn([format!("edges to {deleted_id} are left dangling on {names}")]);
        }

        for id in &ids {
            edit.delete(id)?;
        }
        Ok(Deleted { deleted: ids, dangling })
    }
}

/// The edges that would dangle if these strands were deleted. Edges among them go with them, and do not count.
fn edges_left_dangling(view: &View<'_>, deleting: &[StrandId]) -> Result<Vec<Dangling>> {
    let deleting_ids: HashSet<_> = deleting.iter().collect();
    let mut dangling = Vec::new();
    for id in deleting {
        let mut dependents: Vec<_> = view.store.dependents(id)?.into_iter().map(|link| link.id).collect();
        // A strand is listed once for each type of edge that it has to this one.
        dependents.dedup();
        dependents.retain(|dependent| !deleting_ids.contains(dependent));

        if !dependents.is_empty() {
            dangling.push(Dangling { deleted_id: id.clone(), dependents });
        }
    }
    Ok(dangling)
}
