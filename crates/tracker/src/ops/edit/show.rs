//! [`Show`] reads one strand.

use braid_base::error::Result;
use braid_core::Strand;
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::{ClaimSummary, Query, View};

/// Reads the whole record of one strand.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Show {
    /// Strand id, or a unique part of one
    pub id: String,
    /// Add `claim`: who holds it, and until when
    #[arg(long, help = "With --json, add `claim`: who holds it, and until when")]
    #[serde(default)]
    pub with_claims: bool,
}

/// A strand's record, with its claim if that was asked for.
///
/// The record's schema allows no other keys, and a program may hold a result to it. So `claim` is never added unasked.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Shown {
    /// The record. In JSON, its fields are beside `claim`.
    #[serde(flatten)]
    #[schemars(description = "")]
    pub strand: Strand,
    /// Who holds it, and until when.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<ClaimSummary>,
}

impl Query for Show {
    type Output = Shown;

    fn answer(self, view: &View<'_>) -> Result<Shown> {
        let strand = view.resolve(&self.id)?;
        if self.with_claims {
            let claim = ClaimSummary::of(view, &strand.id)?;
            return Ok(Shown { strand, claim });
        }

        // The assignee may be the caller's own author, so the record alone could pass for the caller's work.
        if let Some(lease) = view.anothers_lease(&strand.id)? {
            view.warn([format!("{} is held by {}", strand.id, ClaimSummary::from_lease(view, lease))]);
        }
        Ok(Shown { strand, claim: None })
    }
}
