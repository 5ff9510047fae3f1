//! Puts a strand's fields back as an earlier change left them. This is a new edit, so the history loses nothing.

use std::slice;

use braid_base::error::{Result, UserError};
use braid_core::{Status, Strand};
use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::Deserialize;

use super::version::index_of_version;
use crate::ops::lifecycle::refuse_open_children;
use crate::ops::{Edit, Mutation, View, holder};

/// Restores some or all of a strand's fields from its history.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Restore {
    /// Strand id
    pub id: String,
    /// A version from its history; the strand becomes as that change left it
    #[arg(long, value_name = "VERSION")]
    pub to: String,
    /// Only these fields; default all. Comments always stay
    #[arg(long = "field", value_name = "FIELD", value_delimiter = ',', value_parser = Field::parse)]
    #[serde(default)]
    pub fields: Vec<Field>,
}

impl Mutation for Restore {
    type Output = Strand;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Strand> {
        let view = edit.view();
        let current = view.resolve(&self.id)?;
        let earlier = strand_as_of(&view, &current.id, &self.to)?;
        let fields = if self.fields.is_empty() { default_fields(&view, &current, &earlier)? } else { self.fields };

        let restores_status = fields.contains(&Field::Status);
        if restores_status && earlier.is_closed() {
            refuse_open_children(&view, slice::from_ref(&current))?;
        }
        let clears_assignee = restores_status
            && !fields.contains(&Field::Assignee)
            && holder::should_clear_assignee(&view, &current, &earlier.status)?;
        let was_in_progress_without_lease =
            current.status == Status::IN_PROGRESS && view.store.lease(&current.id)?.is_none();

        let restored = edit.change(current, |strand, _now| {
            for field in &fields {
                field.copy(&earlier, strand);
            }
            if clears_assignee {
                strand.assignee.clear();
            }
            Ok(())
        })?;

        // Warn only if it is this restore that left the strand in progress with no lease.
        if !was_in_progress_without_lease {
            holder::warn_if_in_progress_without_lease(&edit.view(), &restored)?;
        }
        Ok(restored)
    }
}

/// The strand as it was just after the change that `given_version` names.
fn strand_as_of(view: &View<'_>, id: &str, given_version: &str) -> Result<Strand> {
    let document = view.document(id)?;
    let versions = document.versions();
    let version = versions[index_of_version(given_version, &versions)?];

    let strand = document.as_of(version)?;
    strand.ok_or_else(|| UserError::new("that change deleted the strand").hint("choose the one before it"))
}

/// The fields to restore when the user names none. That is all of them, except that a claimed strand keeps its status
/// and assignee, since changing those would end the claim.
fn default_fields(view: &View<'_>, current: &Strand, earlier: &Strand) -> Result<Vec<Field>> {
    let mut fields = Field::value_variants().to_vec();
    let Some(lease) = view.store.lease(&current.id)? else {
        return Ok(fields);
    };

    fields.retain(|field| !matches!(field, Field::Status | Field::Assignee));
    if earlier.differs_in_status_or_assignee(current) {
        let holder = lease.holder_and_agent();
        view.warn([format!("{holder} holds it, so its status and assignee stay; name those fields to restore them")]);
    }
    Ok(fields)
}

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
        let values = Self::value_variants().iter().filter_map(Self::to_possible_value);
        values.map(|value| value.get_name().to_owned()).collect()
    }

    fn copy(self, from: &Strand, to: &mut Strand) {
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
