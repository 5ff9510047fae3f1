//! [`Release`] gives claimed strands back. It is an ordinary edit, and needs no grant from the relay.

use braid_base::advice::advice;
use braid_base::error::Result;
use braid_core::{Status, StatusFields, Strand};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::lifecycle::IdList;
use crate::ops::{Edit, Mutation, holder};

const REFUSAL_HINT: &str = "nothing was released; another's claim needs --force (`force` over MCP)";

/// Sets strands that are in progress back to open and unassigned.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Release {
    /// The strands to give back.
    #[command(flatten)]
    #[serde(flatten)]
    pub ids: IdList,
    /// Release another author's claim
    #[arg(long)]
    #[serde(default)]
    pub force: bool,
}

/// The result of a [`Release`].
#[derive(Serialize, JsonSchema)]
pub struct Released {
    /// The strands as they now are.
    pub released: Vec<Strand>,
}

impl Mutation for Release {
    type Output = Released;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Released> {
        let mut released = Vec::new();
        for strand in self.ids.resolve(&edit.view())? {
            // `--force` skips the check of who holds the strand. A strand that is not in progress is still refused.
            let is_forced = self.force && strand.status == Status::IN_PROGRESS;
            if !is_forced {
                holder::check_author_holds(&edit.view(), &strand, &advice(REFUSAL_HINT, "nothing was released"))?;
            }

            let freed = edit.change(strand, |strand, _| {
                strand.set_status_fields(StatusFields::with_status(Status::OPEN));
                strand.assignee.clear();
                Ok(())
            })?;
            released.push(freed);
        }
        Ok(Released { released })
    }
}
