//! Operations on one strand's own content: show, create, update and comment.

use braid_base::error::{Result, UserError};
use braid_core::{Comment, EdgeType, IssueType, Priority, Status, Strand, StrandId, Time, comment_id, limits};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::lifecycle::refuse_open_children;
use super::values::{comma_warning, dash_warning, label_warnings, settle_assignee};
use super::{Edit, Mutation, Query, View, holder};
use crate::store::Presence;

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

#[derive(Args, Deserialize, JsonSchema)]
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
    /// The fields in the order of [`Strand::prose`].
    pub fn fields_mut(&mut self) -> [&mut Option<String>; 4] {
        [&mut self.description, &mut self.design, &mut self.acceptance_criteria, &mut self.notes]
    }

    fn write_to(mut self, strand: &mut Strand) {
        for (given, (_, text)) in self.fields_mut().into_iter().zip(strand.prose_mut()) {
            set(text, given.take());
        }
    }
}

fn set<T>(field: &mut T, given: Option<T>) {
    if let Some(value) = given {
        *field = value;
    }
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct Create {
    /// One-line summary
    pub title: String,
    #[command(flatten)]
    #[serde(flatten)]
    pub prose: ProseFields,
    /// task (default), bug, feature, epic, chore, docs or question
    #[arg(short, long)]
    pub r#type: Option<IssueType>,
    /// 0 (critical) to 4 (backlog); default 2
    #[arg(short, long, allow_negative_numbers = true)]
    pub priority: Option<Priority>,
    /// Labels to put on it
    #[arg(short, long = "label", value_name = "LABEL")]
    #[serde(default)]
    pub labels: Vec<String>,
    /// Words to put in the id
    #[arg(long)]
    pub slug: Option<String>,
    /// Who will do it
    #[arg(long)]
    pub assignee: Option<String>,
    /// Edges from it, as TYPE:ID (discovered-from:br-abc)
    #[arg(long, value_name = "TYPE:ID", value_delimiter = ',')]
    #[serde(default)]
    pub deps: Vec<String>,
    /// Id of its parent
    #[arg(long, value_name = "ID")]
    pub parent: Option<String>,
    /// Ids that must close first
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    #[serde(default)]
    pub blocked_by: Vec<String>,
}

impl Create {
    fn edges(&self) -> Result<Vec<(EdgeType, &str)>> {
        limits::IDS.check("the list of edges", self.deps.len() + self.blocked_by.len())?;
        let typed = self.deps.iter().map(|dep| match dep.rsplit_once(':') {
            Some((r#type, target)) => Ok((r#type.parse::<EdgeType>()?.resolve_synonym(), target)),
            None => Err(UserError::new(format!("the edge {dep:?} is not of the form <type>:<target-id>"))
                .hint("write it like blocks:br-abc or discovered-from:br-abc")),
        });
        let parent = self.parent.iter().map(|id| (EdgeType::PARENT_CHILD, id.as_str()));
        let blockers = self.blocked_by.iter().map(|id| (EdgeType::BLOCKS, id.as_str()));
        typed.chain(parent.chain(blockers).map(Ok)).collect()
    }

    pub(super) fn generate_unused_id(&self, view: &View<'_>) -> Result<StrandId> {
        let slug = self.slug.as_deref().unwrap_or_default();
        // Cut to length, a doc id in the slug would slip past the guard on the record.
        view.doc_id.check_absent_from(slug)?;
        let prefix = view.store.header()?.id_prefix;
        loop {
            let id = StrandId::generate(&prefix, slug, rand::random());
            if view.store.presence(&id)? == Presence::Unknown {
                return Ok(id);
            }
        }
    }
}

impl Mutation for Create {
    type Output = Strand;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Strand> {
        let id = self.generate_unused_id(&edit.view())?;
        let now = edit.now.clone();
        self.create_with_id(edit, id, now, |edit, target, _| Ok(edit.view().resolve(target)?.id))
    }
}

impl Create {
    pub(super) fn create_with_id(
        mut self,
        edit: &mut Edit<'_, '_>,
        id: StrandId,
        time: Time,
        mut target_of: impl FnMut(&Edit<'_, '_>, &str, &EdgeType) -> Result<StrandId>,
    ) -> Result<Strand> {
        let mut strand = Strand::new(id, self.title.clone(), edit.author.to_owned(), time);
        for (r#type, target) in self.edges()? {
            let target = target_of(edit, target, &r#type)?;
            strand.add_edge(edit.new_edge(target, r#type))?;
        }
        edit.warn(self.r#type.as_ref().and_then(IssueType::warning_if_unknown));
        edit.warn(label_warnings(&self.labels));
        settle_assignee(&edit.view(), &mut self.assignee);
        self.prose.write_to(&mut strand);
        edit.warn(strand.prose().filter_map(|(name, text)| dash_warning(name, text)));
        edit.warn(dash_warning("title", &strand.title));
        set(&mut strand.issue_type, self.r#type);
        set(&mut strand.priority, self.priority.map(Priority::get));
        set(&mut strand.assignee, self.assignee);
        strand.labels.extend(self.labels);
        edit.create(&strand)?;
        Ok(strand)
    }
}

/// An empty string clears an optional field. MCP hosts send those by accident, so
/// that door drops them, and offers `clear` instead.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Update {
    /// Strand id
    pub id: String,
    /// New title
    #[arg(long, allow_hyphen_values = true)]
    pub title: Option<String>,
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

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Clearable {
    Description,
    Design,
    AcceptanceCriteria,
    Notes,
    Assignee,
    ExternalRef,
}

impl Update {
    /// Turns each field named in `clear` into an empty string.
    fn fold_in_clear(&mut self) -> Result<()> {
        for field in std::mem::take(&mut self.clear) {
            let given = match field {
                Clearable::Description => &mut self.prose.description,
                Clearable::Design => &mut self.prose.design,
                Clearable::AcceptanceCriteria => &mut self.prose.acceptance_criteria,
                Clearable::Notes => &mut self.prose.notes,
                Clearable::Assignee => &mut self.assignee,
                Clearable::ExternalRef => &mut self.external_ref,
            };
            if !given.get_or_insert_default().is_empty() {
                return Err(
                    UserError::new("a field is both given a value and named in `clear`").hint("do one or the other")
                );
            }
        }
        Ok(())
    }

    pub fn has_no_changes(&mut self) -> bool {
        let texts = [&self.title, &self.append_notes, &self.assignee, &self.external_ref];
        texts.iter().all(|text| text.is_none())
            && self.prose.fields_mut().iter().all(|text| text.is_none())
            && (self.status.is_none() && self.priority.is_none() && self.r#type.is_none())
            && (self.add_labels.is_empty() && self.remove_labels.is_empty())
    }
}

impl Update {
    /// An empty argument is often the output of a command that failed. Naming a field in `clear` is no accident.
    fn warn_of_lost_prose(&mut self, view: &View<'_>, before: &Strand) {
        for (given, (name, old)) in self.prose.fields_mut().into_iter().zip(before.prose()) {
            let Some(text) = given else { continue };
            view.warn(dash_warning(name, text));
            if text.trim().is_empty() && !old.trim().is_empty() {
                view.warn([format!("`{name}` of {0} is now empty; `braid history {0}` has the old text", before.id)]);
            }
        }
    }

    fn warn_of_values(&self, view: &View<'_>, before: &Strand) {
        view.warn(self.status.as_ref().and_then(Status::warning_if_unknown));
        view.warn(self.r#type.as_ref().and_then(IssueType::warning_if_unknown));
        view.warn(self.title.as_ref().and_then(|title| dash_warning("title", title)));
        view.warn(label_warnings(&self.add_labels));
        if self.append_notes.as_ref().is_some_and(|text| text.trim().is_empty()) {
            view.warn(["the notes to append are blank".to_owned()]);
        }
        for label in &self.remove_labels {
            if self.add_labels.contains(label) {
                view.warn([format!("the label {label:?} is both added and removed, and so is left off")]);
            } else if !before.labels.contains(label) {
                view.warn([format!("{} has no label {label:?} to remove", before.id)]);
                view.warn(comma_warning(label));
            }
        }
    }

    /// Keeps the status and the assignee in step, where changing one ends a claim.
    fn settle_claim(&mut self, view: &View<'_>, before: &Strand) -> Result<()> {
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

    fn write_to(self, strand: &mut Strand, now: &Time) -> Result<()> {
        set(&mut strand.title, self.title);
        self.prose.write_to(strand);
        if let Some(text) = self.append_notes.filter(|text| !text.is_empty()) {
            strand.append_notes(&text);
        }
        if let Some(status) = self.status {
            strand.change_status(status, now);
        }
        set(&mut strand.priority, self.priority.map(Priority::get));
        set(&mut strand.issue_type, self.r#type);
        set(&mut strand.assignee, self.assignee);
        set(&mut strand.external_ref, self.external_ref);
        strand.labels.extend(self.add_labels);
        for label in &self.remove_labels {
            limits::NAME.check_not_blank("a label", label)?;
            strand.labels.remove(label);
        }
        Ok(())
    }
}

impl Mutation for Update {
    type Output = Strand;

    fn apply(mut self, edit: &mut Edit<'_, '_>) -> Result<Strand> {
        let view = edit.view();
        let before = view.resolve(&self.id)?;
        self.warn_of_lost_prose(&view, &before);
        settle_assignee(&view, &mut self.assignee);
        self.fold_in_clear()?;
        if self.has_no_changes() {
            return Err(UserError::new("nothing to update: no field was given")
                .hint("give a field; to empty one, name it in `clear` over MCP, or pass \"\" at a shell"));
        }
        self.status = self.status.as_ref().map(Status::resolve_synonym);
        if self.status == Some(Status::CLOSED) {
            refuse_open_children(&view, std::slice::from_ref(&before))?;
        }
        self.warn_of_values(&view, &before);
        self.settle_claim(&view, &before)?;
        if self.status == Some(Status::IN_PROGRESS) && self.assignee.is_none() {
            holder::warn_if_not_free(&view, &before)?;
        }
        let was_claimed = view.store.lease(&before.id)?.is_some();

        let strand = edit.change(before, |strand, now| self.write_to(strand, now))?;
        if was_claimed {
            holder::warn_if_in_progress_without_lease(&edit.view(), &strand)?;
        }
        Ok(strand)
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct AddComment {
    /// Strand id
    pub id: String,
    /// The comment (Markdown)
    pub text: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Commented {
    pub issue_id: StrandId,
    pub comment: Comment,
}

impl Mutation for AddComment {
    type Output = Commented;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Commented> {
        limits::PROSE.check_not_blank("a comment", &self.text)?;
        let before = edit.view().resolve(&self.id)?;
        let mut id = comment_id(rand::random());
        while before.comments.contains_key(&id) {
            id = comment_id(rand::random());
        }
        let comment = Comment { id, author: edit.author.to_owned(), created_at: edit.now.clone(), text: self.text };
        let strand = edit.change(before, |strand, _| {
            strand.comments.insert(comment.id.clone(), comment.clone());
            Ok(())
        })?;
        Ok(Commented { issue_id: strand.id, comment })
    }
}
