//! A [`Strand`], with its [`Edge`]s and [`Comment`]s.

use std::collections::{BTreeMap, BTreeSet};

use braid_base::error::{Result, UserError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{EdgeType, Instant, IssueType, Priority, Status, StrandId, Time};

/// The author of whatever names none.
pub(crate) const UNKNOWN_AUTHOR: &str = "unknown";

/// One issue. Its JSON is a line of an export, with the fields in this order. An empty string is an absent value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Strand {
    /// It is unique in the skein, and never changes.
    pub id: StrandId,
    /// A short summary, which is never blank.
    pub title: String,
    /// Prose: what is wanted, and why.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    /// Prose: how it is to be done.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub design: String,
    /// Prose: how to tell that it is done.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub acceptance_criteria: String,
    /// Prose: what was learned during the work.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub notes: String,
    /// It is one of the [`StatusFields`], which change together.
    pub status: Status,
    /// From 0 (critical) to 4 (backlog). It is no [`Priority`], because an import keeps any integer.
    pub priority: i64,
    /// The kind of work.
    pub issue_type: IssueType,
    /// Who is to do it. While a claim is in force, this is the holder.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub assignee: String,
    /// When it was made.
    pub created_at: Time,
    /// Who made it.
    pub created_by: String,
    /// When it was last changed.
    pub updated_at: Time,
    /// When it was closed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed_at: Option<Time>,
    /// Why it was closed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub close_reason: String,
    /// When a deferred strand wakes. With none, it sleeps until someone wakes it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub defer_until: Option<Time>,
    /// Its name in another system, such as a URL.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub external_ref: String,
    /// Free-form words to filter by.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub labels: BTreeSet<String>,
    /// What it depends on, by [`Edge::key`].
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dependencies: BTreeMap<String, Edge>,
    /// Its comments, by id.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub comments: BTreeMap<String, Comment>,
}

/// A link from the strand that has it to a target, which that strand depends on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Edge {
    /// The target. It need not be in the skein.
    pub depends_on_id: StrandId,
    /// What the link means.
    pub r#type: EdgeType,
    /// When it was added.
    pub created_at: Time,
    /// Who added it.
    pub created_by: String,
}

impl Edge {
    /// Its key in [`Strand::dependencies`]. A strand can have one edge of each type to a target.
    pub fn key(&self) -> String {
        format!("{}:{}", self.depends_on_id, self.r#type)
    }
}

/// A comment on a strand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Comment {
    /// It is unique in the strand.
    pub id: String,
    /// Who wrote it.
    pub author: String,
    /// When it was written.
    pub created_at: Time,
    /// Markdown.
    pub text: String,
}

/// The fields of a strand that change together. They merge as one value, so that a close on one replica and a deferral
/// on another cannot give a mixture of the two.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatusFields {
    /// See [`Strand::status`].
    pub status: Status,
    /// See [`Strand::closed_at`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed_at: Option<Time>,
    /// See [`Strand::close_reason`].
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub close_reason: String,
    /// See [`Strand::defer_until`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub defer_until: Option<Time>,
}

impl StatusFields {
    /// A status, with the other fields empty.
    pub fn with_status(status: Status) -> Self {
        Self { status, closed_at: None, close_reason: String::new(), defer_until: None }
    }
}

impl Strand {
    /// The names of the fields that hold prose, which merges line by line.
    pub const PROSE_FIELDS: [&str; 4] = ["description", "design", "acceptance_criteria", "notes"];

    /// How many bytes of a [`Strand::sort_key`] come before the id.
    pub const SORT_KEY_ID_OFFSET: usize = 24;

    /// An open task of the default priority.
    pub fn new(id: StrandId, title: String, author: String, now: Time) -> Self {
        Self {
            id,
            title,
            description: String::new(),
            design: String::new(),
            acceptance_criteria: String::new(),
            notes: String::new(),
            status: Status::OPEN,
            priority: Priority::default().get(),
            issue_type: IssueType::default(),
            assignee: String::new(),
            created_at: now.clone(),
            created_by: author,
            updated_at: now,
            closed_at: None,
            close_reason: String::new(),
            defer_until: None,
            external_ref: String::new(),
            labels: BTreeSet::new(),
            dependencies: BTreeMap::new(),
            comments: BTreeMap::new(),
        }
    }

    /// The name and text of each prose field, empty or not.
    pub fn prose(&self) -> impl Iterator<Item = (&'static str, &String)> {
        let texts = [&self.description, &self.design, &self.acceptance_criteria, &self.notes];
        Self::PROSE_FIELDS.into_iter().zip(texts)
    }

    /// As [`Strand::prose`], for changing the texts.
    pub fn prose_mut(&mut self) -> impl Iterator<Item = (&'static str, &mut String)> {
        let texts = [&mut self.description, &mut self.design, &mut self.acceptance_criteria, &mut self.notes];
        Self::PROSE_FIELDS.into_iter().zip(texts)
    }

    /// A copy of the status and the fields that go with it.
    pub fn status_fields(&self) -> StatusFields {
        StatusFields {
            status: self.status.clone(),
            closed_at: self.closed_at.clone(),
            close_reason: self.close_reason.clone(),
            defer_until: self.defer_until.clone(),
        }
    }

    /// Sets the status and the fields that go with it.
    pub fn set_status_fields(&mut self, fields: StatusFields) {
        self.status = fields.status;
        self.closed_at = fields.closed_at;
        self.close_reason = fields.close_reason;
        self.defer_until = fields.defer_until;
    }

    /// Moves to another status, and clears the fields that went with the old one. The same status changes nothing.
    pub fn change_status(&mut self, status: Status, now: &Time) {
        if self.status == status {
            return;
        }
        self.set_status_fields(StatusFields::with_status(status));
        if self.is_closed() {
            self.closed_at = Some(now.clone());
        }
    }

    /// Whether two states of a strand differ in what a claim decides. An edit that makes them differ ends the claim.
    pub fn differs_in_status_or_assignee(&self, other: &Self) -> bool {
        self.status_fields() != other.status_fields() || self.assignee != other.assignee
    }

    /// Whether its status is `closed`.
    pub fn is_closed(&self) -> bool {
        self.status == Status::CLOSED
    }

    /// From when the strand is awake, which it must be to be ready. `None` if only another change can wake it.
    pub fn awake_from(&self) -> Option<Instant> {
        if self.status == Status::OPEN || self.status == Status::IN_PROGRESS {
            Some(Instant::MIN)
        } else if self.status == Status::DEFERRED {
            self.defer_until.as_ref().map(Time::instant)
        } else {
            None
        }
    }

    /// Bytes that sort by priority, then by the instant of creation, then by the bytes of the id.
    ///
    /// The store's index keeps them, and a query reads the id back from their end.
    pub fn sort_key(&self) -> Vec<u8> {
        // With its sign bit flipped, a signed number's big-endian bytes sort as the number does.
        let priority = (self.priority ^ i64::MIN).to_be_bytes();
        let created = (self.created_at.instant().as_nanos() ^ i128::MIN).to_be_bytes();
        [priority.as_slice(), created.as_slice(), self.id.as_bytes()].concat()
    }

    /// Adds an edge, unless the strand has one with the same target and type. An edge to itself is refused.
    pub fn add_edge(&mut self, edge: Edge) -> Result<()> {
        if edge.depends_on_id == self.id {
            return Err(UserError::new(format!("{} cannot depend on itself", self.id)));
        }
        self.dependencies.entry(edge.key()).or_insert(edge);
        Ok(())
    }

    /// The comments by time, and then by id.
    pub fn comments_oldest_first(&self) -> Vec<&Comment> {
        let mut comments: Vec<&Comment> = self.comments.values().collect();
        comments.sort_by_key(|comment| comment.created_at.instant());
        comments
    }

    /// Adds text to the notes. It starts on a new line, since whole lines are what merges well.
    pub fn append_notes(&mut self, text: &str) {
        if !self.notes.is_empty() && !self.notes.ends_with('\n') {
            self.notes.push('\n');
        }
        self.notes.push_str(text);
    }

    /// The strand without its prose, edges and comments.
    pub fn into_brief(mut self) -> Self {
        for (_, text) in self.prose_mut() {
            text.clear();
        }
        self.dependencies.clear();
        self.comments.clear();
        self
    }

    /// The strand as a line of an export, with no newline.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a record's keys are all strings")
    }
}
