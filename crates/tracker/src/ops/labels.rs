//! [`Labels`] counts the strands that have each label.

use braid_base::error::Result;
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Query, View};
use crate::store::LabelCount;

/// The most labels that an agent is given.
const MAX_LABELS_FOR_A_TOOL: usize = 500;

/// Asks for the labels that are in use.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Labels {
    /// Whether to give them all. It is off for an agent, whose context the reply must fit.
    #[arg(skip = true)]
    #[serde(skip)]
    is_unabridged: bool,
}

/// The result of [`Labels`].
#[derive(Serialize, JsonSchema)]
pub struct LabelCounts {
    /// The most used come first.
    pub labels: Vec<LabelCount>,
}

impl Query for Labels {
    type Output = LabelCounts;

    fn answer(self, view: &View<'_>) -> Result<LabelCounts> {
        let mut labels = view.store.label_counts()?;
        if !self.is_unabridged {
            view.keep_first(MAX_LABELS_FOR_A_TOOL, "labels", &mut labels);
        }
        Ok(LabelCounts { labels })
    }
}
