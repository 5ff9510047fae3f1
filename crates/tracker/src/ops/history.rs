//! What has happened to a strand, and putting it back as it was.

use std::num::NonZeroUsize;

use braid_base::error::{Result, UserError};
use braid_base::text::shortened;
use braid_core::history::{Change, ChangeId};
use braid_core::{Status, Strand, StrandId};
use clap::{Args, ValueEnum};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::lifecycle::refuse_open_children;
use super::page::{MAX_PAGE_BYTES, sized};
use super::{Edit, Mutation, Query, View, holder};
use crate::store::Presence;

const DEFAULT_LIMIT: usize = 20;
const LONGEST_VALUE: usize = 2000;

#[derive(Args, Deserialize, JsonSchema)]
pub struct History {
    /// Strand id; a deleted one's must be whole
    pub id: String,
    /// Only this change, with nothing cut short
    #[arg(long)]
    pub version: Option<String>,
    /// How many of the latest changes; default 20
    #[arg(long, value_name = "N", help = "Only the last N changes")]
    pub limit: Option<NonZeroUsize>,
    /// next_cursor of the last page, for earlier changes
    #[arg(skip)]
    pub cursor: Option<String>,
    /// Whether it need not fit an agent's context.
    #[arg(skip = true)]
    #[serde(skip)]
    pub is_unabridged: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Changes {
    pub id: StrandId,
    /// Oldest first.
    pub changes: Vec<Change>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

/// Any unique start of a version will do.
fn place_of(given: &str, versions: &[ChangeId]) -> Result<usize> {
    let given = given.trim().to_lowercase();
    let mut places = (0..versions.len()).filter(|at| versions[*at].to_string().starts_with(&given) && given.len() >= 4);
    places.next().filter(|_| places.next().is_none()).ok_or_else(|| {
        UserError::not_found(format!("the strand has no one version {given:?}")).hint("its history lists the versions")
    })
}

impl Query for History {
    type Output = Changes;

    fn answer(self, view: &View<'_>) -> Result<Changes> {
        let id = match view.find_whole_id(&self.id)? {
            Some(id) if view.store.presence(&id)? == Presence::Deleted => id,
            _ => view.resolve(&self.id)?.id,
        };
        let document = view.document(&id)?;
        let versions = document.versions();
        if let Some(version) = &self.version {
            let change = document.change_at(versions[place_of(version, &versions)?])?;
            return Ok(Changes { id, changes: vec![change], next_cursor: None });
        }
        let end = self.cursor.map_or(Ok(versions.len()), |cursor| place_of(&cursor, &versions))?;
        let limit = self.limit.map_or(if self.is_unabridged { usize::MAX } else { DEFAULT_LIMIT }, usize::from);
        let (mut changes, mut used) = (Vec::new(), 0);
        for version in versions[..end].iter().rev().take(limit) {
            let mut change = document.change_at(*version)?;
            if !self.is_unabridged {
                let was_cut = change.fields.values_mut().fold(false, |was_cut, value| cut(value) | was_cut);
                view.warn(
                    was_cut.then(|| "long values are cut short: give `version` for one change in full".to_owned()),
                );
                used += sized(&change)?.0;
                if used > MAX_PAGE_BYTES && !changes.is_empty() {
                    break;
                }
            }
            changes.push(change);
        }
        changes.reverse();
        let next_cursor = changes.first().filter(|_| changes.len() < end).map(|oldest| oldest.version.clone());
        Ok(Changes { id, changes, next_cursor })
    }
}

/// Returns whether there was anything to cut.
fn cut(pair: &mut Value) -> bool {
    let sides = pair.as_object_mut().into_iter().flat_map(|pair| pair.values_mut());
    sides.fold(false, |was_cut, value| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        if text.len() > LONGEST_VALUE {
            *value = shortened(&text, LONGEST_VALUE).into();
        }
        was_cut || text.len() > LONGEST_VALUE
    })
}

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

#[derive(Clone, Copy, PartialEq, ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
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
    pub fn parse(name: &str) -> Result<Self> {
        let known =
            Self::value_variants().iter().filter_map(Self::to_possible_value).map(|field| field.get_name().to_owned());
        Self::from_str(&name.trim().replace('-', "_"), true).map_err(|_| {
            UserError::new(format!("{name:?} is no field that can be restored"))
                .hint(known.collect::<Vec<_>>().join(", "))
        })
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

impl Mutation for Restore {
    type Output = Strand;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Strand> {
        let before = edit.view().resolve(&self.id)?;
        let document = edit.view().document(&before.id)?;
        let versions = document.versions();
        let old = document.as_of(versions[place_of(&self.to, &versions)?])?;
        let old =
            old.ok_or_else(|| UserError::new("that change deleted the strand").hint("choose the one before it"))?;
        let mut fields = if self.fields.is_empty() { Field::value_variants().to_vec() } else { self.fields.clone() };
        if self.fields.is_empty()
            && let Some(hold) = edit.view().store.lease(&before.id)?
        {
            fields.retain(|field| !matches!(field, Field::Status | Field::Assignee));
            let differs = old.status_fields() != before.status_fields() || old.assignee != before.assignee;
            edit.warn(differs.then(|| {
                format!("{} holds it, so its status and assignee stay; name those fields to restore them", hold.holder)
            }));
        }
        if old.is_closed() && fields.contains(&Field::Status) {
            refuse_open_children(&edit.view(), std::slice::from_ref(&before))?;
        }
        let restores_only_status = fields.contains(&Field::Status) && !fields.contains(&Field::Assignee);
        let loses_assignee = restores_only_status && holder::should_clear_assignee(&edit.view(), &before, &old.status)?;
        let was_unleased = before.status == Status::IN_PROGRESS && edit.view().store.lease(&before.id)?.is_none();
        let restored = edit.change(before, |strand, _| {
            fields.iter().for_each(|field| field.copy(&old, strand));
            if loses_assignee {
                strand.assignee.clear();
            }
            Ok(())
        })?;
        if !was_unleased {
            holder::warn_if_in_progress_without_lease(&edit.view(), &restored)?;
        }
        Ok(restored)
    }
}
