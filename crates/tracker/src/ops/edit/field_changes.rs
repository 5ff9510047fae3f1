//! The [`FieldChanges`] of an update, and how they are applied to one strand.

use braid_base::advice::advice;
use braid_base::error::{Result, UserError};
use braid_core::rules::graph;
use braid_core::rules::relations::Relations;
use braid_core::{Edge, EdgeType, IssueType, Priority, Status, Strand, StrandId, Time, limits};
use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::fields::{ProseFields, set_if_given};
use crate::ops::lifecycle::refuse_open_children;
use crate::ops::values::{tidy_assignee, warn_if_label_has_comma, warn_if_lone_dash, warn_of_odd_labels};
use crate::ops::{Edit, View, holder};

/// New values for some of a strand's fields. The rest are left as they are.
///
/// An empty string clears an optional field. MCP hosts send those by accident, so that door drops them, and offers
/// `clear` instead.
#[derive(Args, Clone, Deserialize, JsonSchema)]
pub struct FieldChanges {
    /// New title
    #[arg(long, allow_hyphen_values = true)]
    pub title: Option<String>,
    /// New text for the description and other prose.
    #[command(flatten)]
    #[serde(flatten)]
    pub prose: ProseFields,
    /// Lines to add to the notes, keeping what is there
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub append_notes: Option<String>,
    /// open, in_progress, blocked, deferred or closed
    #[arg(long)]
    pub status: Option<Status>,
    /// 0 (critical) to 4 (backlog)
    #[arg(short, long, allow_negative_numbers = true)]
    pub priority: Option<Priority>,
    /// task, bug, feature, epic, chore, docs or question
    #[arg(short, long)]
    pub r#type: Option<IssueType>,
    /// Who will do it
    #[arg(long)]
    pub assignee: Option<String>,
    /// A link or ticket elsewhere
    #[arg(long)]
    pub external_ref: Option<String>,
    /// Move it under this parent
    #[arg(long, value_name = "ID")]
    pub parent: Option<String>,
    /// Labels to add
    #[arg(long = "add-label", value_name = "LABEL")]
    #[serde(default)]
    pub add_labels: Vec<String>,
    /// Labels to remove
    #[arg(long = "remove-label", value_name = "LABEL")]
    #[serde(default)]
    pub remove_labels: Vec<String>,
    /// Fields to empty
    #[arg(skip)]
    #[serde(default)]
    pub clear: Vec<Clearable>,
}

/// A field of a strand that may be empty.
#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(description = "")]
#[allow(missing_docs, reason = "a documented variant would turn the schema's `enum` into a `oneOf`")]
pub enum Clearable {
    Description,
    Design,
    AcceptanceCriteria,
    Notes,
    Assignee,
    ExternalRef,
    Parent,
}

impl FieldChanges {
    /// Changes one strand.
    pub(super) fn apply_to(mut self, edit: &mut Edit<'_, '_>, before: Strand) -> Result<Strand> {
        let view = edit.view();
        self.warn_of_odd_values(&view, &before);
        self.complete_end_of_claim(&view, &before)?;
        if self.status == Some(Status::IN_PROGRESS) && self.assignee.is_none() {
            holder::warn_if_not_free(&view, &before)?;
        }
        let was_claimed = view.store.lease(&before.id)?.is_some();

        let parent_edge = self.new_parent(&view, &before)?.map(|parent| edit.new_edge(parent, EdgeType::PARENT_CHILD));
        let after = edit.change(before, |strand, now| {
            if self.parent.is_some() {
                replace_parents(strand, parent_edge)?;
            }
            self.write_to(strand, now)
        })?;

        if was_claimed {
            holder::warn_if_in_progress_without_lease(&edit.view(), &after)?;
        }
        Ok(after)
    }

    /// The parent to move a strand under, if one is named. It may not be one of the strand's own descendants.
    fn new_parent(&self, view: &View<'_>, strand: &Strand) -> Result<Option<StrandId>> {
        let Some(given) = self.parent.as_deref().filter(|given| !given.is_empty()) else {
            return Ok(None);
        };
        let parent = view.resolve(given)?.id;
        if parent == strand.id || graph::cycle_through(&strand.id, &parent, |id| view.store.all_parents(id))?.is_some()
        {
            let message = format!("{} cannot move under {parent}, which would be a cycle", strand.id);
            return Err(
                UserError::new(message).hint("choose a parent that is neither itself nor one of its descendants")
            );
        }
        Ok(Some(parent))
    }

    /// Whether no field was given a value. It does not look at `clear`.
    pub fn has_no_changes(&self) -> bool {
        self.title.is_none()
            && self.prose.fields().iter().all(|text| text.is_none())
            && self.append_notes.is_none()
            && self.status.is_none()
            && self.priority.is_none()
            && self.r#type.is_none()
            && self.assignee.is_none()
            && self.external_ref.is_none()
            && self.parent.is_none()
            && self.add_labels.is_empty()
            && self.remove_labels.is_empty()
    }

    /// Warns of prose that is replaced by nothing, or by a dash. An empty argument often comes from a failed command.
    pub(super) fn warn_of_lost_prose(&self, view: &View<'_>, before: &Strand) {
        let id = &before.id;
        for (given, (field_name, old_text)) in self.prose.fields().into_iter().zip(before.prose()) {
            let Some(new_text) = given else { continue };
            warn_if_lone_dash(view, field_name, new_text);
            if new_text.trim().is_empty() && !old_text.trim().is_empty() {
                let history = advice(format!("`braid history {id}`"), "its History");
                view.warn([format!("`{field_name}` of {id} is now empty; {history} has the old text")]);
            }
        }
    }

    /// Rewrites the request so that each field holds exactly what is to be stored. In particular, each field that
    /// `clear` names gets an empty string.
    pub(super) fn normalize(&mut self, view: &View<'_>) -> Result<()> {
        if let Some(assignee) = &mut self.assignee {
            tidy_assignee(view, assignee)?;
        }
        self.status = self.status.as_ref().map(Status::resolve_synonym);

        for field in std::mem::take(&mut self.clear) {
            let argument = self.argument_for(field);
            if argument.as_ref().is_some_and(|value| !value.is_empty()) {
                let error = UserError::new("a field is both given a value and named in `clear`");
                return Err(error.hint("do one or the other"));
            }
            *argument = Some(String::new());
        }
        Ok(())
    }

    fn argument_for(&mut self, field: Clearable) -> &mut Option<String> {
        match field {
            Clearable::Description => &mut self.prose.description,
            Clearable::Design => &mut self.prose.design,
            Clearable::AcceptanceCriteria => &mut self.prose.acceptance_criteria,
            Clearable::Notes => &mut self.prose.notes,
            Clearable::Assignee => &mut self.assignee,
            Clearable::ExternalRef => &mut self.external_ref,
            Clearable::Parent => &mut self.parent,
        }
    }

    /// Refuses an update that gives no field, or that closes a strand with open children.
    pub(super) fn check_allowed(&self, view: &View<'_>, strands: &[Strand]) -> Result<()> {
        if self.has_no_changes() {
            return Err(UserError::new("nothing to update: no field was given")
                .hint("give a field; to empty one, name it in `clear` over MCP, or pass \"\" at a shell"));
        }
        if self.status == Some(Status::CLOSED) {
            refuse_open_children(view, strands)?;
        }
        Ok(())
    }

    /// Warns of values that are accepted, but look mistaken.
    fn warn_of_odd_values(&self, view: &View<'_>, before: &Strand) {
        view.warn(self.status.as_ref().and_then(Status::warning_if_unknown));
        view.warn(self.r#type.as_ref().and_then(IssueType::warning_if_unknown));
        if let Some(title) = &self.title {
            warn_if_lone_dash(view, "title", title);
        }
        warn_of_odd_labels(view, &self.add_labels);
        if self.append_notes.as_ref().is_some_and(|text| text.trim().is_empty()) {
            view.warn(["the notes to append are blank".to_owned()]);
        }

        for label in &self.remove_labels {
            if self.add_labels.contains(label) {
                view.warn([format!("the label {label:?} is both added and removed, and so is left off")]);
            } else if !before.labels.contains(label) {
                view.warn([format!("{} has no label {label:?} to remove", before.id)]);
                warn_if_label_has_comma(view, label);
            }
        }
    }

    /// Makes an update that ends a claim undo both fields that the claim set, the status and the assignee.
    ///
    /// If the update gives only a new status, this may clear the assignee too. If it only clears the assignee of a
    /// claimed strand, this sets the status to open too.
    fn complete_end_of_claim(&mut self, view: &View<'_>, before: &Strand) -> Result<()> {
        match (&self.status, &self.assignee) {
            (Some(status), None) if holder::should_clear_assignee(view, before, status)? => {
                self.assignee = Some(String::new());
            }
            (None, Some(assignee)) if assignee.is_empty() && view.store.lease(&before.id)?.is_some() => {
                self.status = Some(Status::OPEN);
            }
            _ => {}
        }
        Ok(())
    }

    /// Applies each given field to the record.
    fn write_to(self, strand: &mut Strand, now: &Time) -> Result<()> {
        set_if_given(&mut strand.title, self.title);
        self.prose.write_to(strand);
        if let Some(text) = self.append_notes
            && !text.is_empty()
        {
            strand.append_notes(&text);
        }

        if let Some(status) = self.status {
            strand.change_status(status, now);
        }
        set_if_given(&mut strand.priority, self.priority.map(Priority::get));
        set_if_given(&mut strand.issue_type, self.r#type);
        set_if_given(&mut strand.assignee, self.assignee);
        set_if_given(&mut strand.external_ref, self.external_ref);

        strand.labels.extend(self.add_labels);
        for label in &self.remove_labels {
            limits::NAME.check_not_blank("a label", label)?;
            strand.labels.remove(label);
        }
        Ok(())
    }
}

/// Leaves a strand with no parent but the target of `edge`. If it has that one already, its edge stays as it is.
fn replace_parents(strand: &mut Strand, edge: Option<Edge>) -> Result<()> {
    let kept_key = edge.as_ref().map(Edge::key);
    strand.dependencies.retain(|key, old| old.r#type != EdgeType::PARENT_CHILD || Some(key) == kept_key.as_ref());
    match edge {
        Some(edge) => strand.add_edge(edge),
        None => Ok(()),
    }
}
