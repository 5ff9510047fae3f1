//! [`Show`] reads one strand.

use braid_base::error::Result;
use braid_core::Strand;
use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ops::{Query, View};

/// Reads the whole record of one strand.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Show {
    /// Strand id, or a unique part of one
    pub id: String,
}

impl Query for Show {
    type Output = Strand;

    fn answer(self, view: &View<'_>) -> Result<Strand> {
        view.resolve(&self.id)
    }
}
