//! Puts a strand's fields back as an earlier change left them. This is a new edit, so the history loses nothing.

use braid_base::advice::advice;
use braid_base::error::{Result, UserError};
use braid_core::Strand;
use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::Deserialize;

use super::field::Field;
use super::reversion::Reversion;
use super::version::index_of_version;
use crate::ops::{Edit, Mutation, View};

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

impl Restore {
    /// Works out what restoring would do, and changes nothing.
    pub fn preview(self, view: &View<'_>) -> Result<Reversion> {
        let current = view.resolve(&self.id)?;
        let target = strand_as_of(view, &current.id, &self.to)?;
        let fields = if self.fields.is_empty() { default_fields(view, &current, &target)? } else { self.fields };
        Ok(Reversion { current, target, fields })
    }
}

impl Mutation for Restore {
    type Output = Strand;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Strand> {
        self.preview(&edit.view())?.apply(edit)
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
        let how = advice("name those fields to restore them", "Release ends that claim");
        view.warn([format!("{holder} holds it, so its status and assignee stay; {how}")]);
    }
    Ok(fields)
}
