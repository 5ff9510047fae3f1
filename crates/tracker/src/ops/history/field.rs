//! The [`Field`]s of a strand that can be put back as they were.

use braid_base::error::{Result, UserError};
use braid_core::Strand;
use clap::ValueEnum;
use schemars::JsonSchema;
use serde::Deserialize;

/// A field of a strand that can be restored. `Status` brings the fields that go with the status too.
#[derive(Clone, Copy, PartialEq, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
#[schemars(description = "")]
#[expect(missing_docs, reason = "doc comments on the variants would turn the schema's `enum` into a `oneOf`")]
pub enum Field {
    Title,
    Description,
    Design,
    AcceptanceCriteria,
    Notes,
    Status,
    Priority,
    IssueType,
    Assignee,
    ExternalRef,
    Labels,
    Dependencies,
}

impl Field {
    /// Reads a field's name, in any letter case and with `-` for `_`.
    pub fn parse(name: &str) -> Result<Self> {
        let ignore_case = true;
        Self::from_str(&name.trim().replace('-', "_"), ignore_case).map_err(|_| {
            UserError::new(format!("{name:?} is not a field that can be restored")).hint(Self::all_names().join(", "))
        })
    }

    fn all_names() -> Vec<String> {
        Self::value_variants().iter().map(|field| field.name()).collect()
    }

    /// The name that [`Field::parse`] reads, such as `issue_type`.
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    /// Whether two strands have different values of this field.
    pub(super) fn differs(self, one: &Strand, other: &Strand) -> bool {
        let mut copy = one.clone();
        self.copy(other, &mut copy);
        copy != *one
    }

    /// Gives `to` the value that this field has in `from`.
    pub(super) fn copy(self, from: &Strand, to: &mut Strand) {
        match self {
            Self::Title => to.title.clone_from(&from.title),
            Self::Description => to.description.clone_from(&from.description),
            Self::Design => to.design.clone_from(&from.design),
            Self::AcceptanceCriteria => to.acceptance_criteria.clone_from(&from.acceptance_criteria),
            Self::Notes => to.notes.clone_from(&from.notes),
            Self::Status => to.set_status_fields(from.status_fields()),
            Self::Priority => to.priority = from.priority,
            Self::IssueType => to.issue_type.clone_from(&from.issue_type),
            Self::Assignee => to.assignee.clone_from(&from.assignee),
            Self::ExternalRef => to.external_ref.clone_from(&from.external_ref),
            Self::Labels => to.labels.clone_from(&from.labels),
            Self::Dependencies => to.dependencies.clone_from(&from.dependencies),
        }
    }
}
