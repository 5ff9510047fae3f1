//! The [`ProseFields`] that creating and updating a strand share, and how an optional argument is applied.

use braid_core::Strand;
use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

/// New text for any of a strand's four prose fields.
#[derive(Args, Clone, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct ProseFields {
    /// What and why (Markdown)
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub description: Option<String>,
    /// How (Markdown)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub design: Option<String>,
    /// When it is done (Markdown)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub acceptance_criteria: Option<String>,
    /// Working notes (Markdown)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub notes: Option<String>,
}

impl ProseFields {
    /// The fields, in the order of [`Strand::prose`].
    pub(super) fn fields(&self) -> [&Option<String>; 4] {
        [&self.description, &self.design, &self.acceptance_criteria, &self.notes]
    }

    /// The fields, in the order of [`Strand::prose`], for changing them.
    pub fn fields_mut(&mut self) -> [&mut Option<String>; 4] {
        [&mut self.description, &mut self.design, &mut self.acceptance_criteria, &mut self.notes]
    }

    /// Replaces each of the strand's prose fields for which text was given.
    pub(super) fn write_to(self, strand: &mut Strand) {
        set_if_given(&mut strand.description, self.description);
        set_if_given(&mut strand.design, self.design);
        set_if_given(&mut strand.acceptance_criteria, self.acceptance_criteria);
        set_if_given(&mut strand.notes, self.notes);
    }
}

/// Sets a field, unless its argument was left out.
pub(super) fn set_if_given<T>(field: &mut T, given: Option<T>) {
    if let Some(value) = given {
        *field = value;
    }
}
