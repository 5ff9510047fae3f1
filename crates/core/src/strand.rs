//! The strand record, and the rules that need only one strand to decide.
//!
//! Fields are declared in the order of an export. An empty string is an absent value.

use std::collections::{BTreeMap, BTreeSet};

use braid_base::error::{Result, UserError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::limits::{EXPORTED_LINE, LINE, NAME, PROSE, TITLE};
use super::{EdgeType, Instant, IssueType, Priority, Status, StrandId, Time};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Strand {
    pub id: StrandId,
    pub title: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub description: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub design: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub acceptance_criteria: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub notes: String,
    pub status: Status,
    pub priority: i64,
    pub issue_type: IssueType,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub assignee: String,
    pub created_at: Time,
    pub created_by: String,
    pub updated_at: Time,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed_at: Option<Time>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub close_reason: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub defer_until: Option<Time>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub external_ref: String,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub labels: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dependencies: BTreeMap<String, Edge>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub comments: BTreeMap<String, Comment>,
}

/// "This strand depends on the target."
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Edge {
    pub depends_on_id: StrandId,
    pub r#type: EdgeType,
    pub created_at: Time,
    pub created_by: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Comment {
    pub id: String,
    pub author: String,
    pub created_at: Time,
    pub text: String,
}

/// The fields that change together, and merge as one value: a close and a
/// deferral made at once must not give a mixture of the two.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StatusFields {
    pub status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub closed_at: Option<Time>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub close_reason: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub defer_until: Option<Time>,
}

impl StatusFields {
    /// A status with nothing left over from the one before.
    pub fn with_status(status: Status) -> Self {
        Self { status, closed_at: None, close_reason: String::new(), defer_until: None }
    }
}

impl Edge {
    pub fn key(&self) -> String {
        format!("{}:{}", self.depends_on_id, self.r#type)
    }
}

impl Strand {
    pub const PROSE_FIELDS: [&str; 4] = ["description", "design", "acceptance_criteria", "notes"];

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

    /// The prose fields with their names.
    pub fn prose(&self) -> impl Iterator<Item = (&'static str, &String)> {
        Self::PROSE_FIELDS.into_iter().zip([&self.description, &self.design, &self.acceptance_criteria, &self.notes])
    }

    pub fn prose_mut(&mut self) -> impl Iterator<Item = (&'static str, &mut String)> {
        let fields = [&mut self.description, &mut self.design, &mut self.acceptance_criteria, &mut self.notes];
        Self::PROSE_FIELDS.into_iter().zip(fields)
    }

    pub fn status_fields(&self) -> StatusFields {
        StatusFields {
            status: self.status.clone(),
            closed_at: self.closed_at.clone(),
            close_reason: self.close_reason.clone(),
            defer_until: self.defer_until.clone(),
        }
    }

    pub fn set_status_fields(&mut self, state: StatusFields) {
        StatusFields {
            status: self.status,
            closed_at: self.closed_at,
            close_reason: self.close_reason,
            defer_until: self.defer_until,
        } = state;
    }

    /// Moves to another status, setting and clearing the fields that go with it.
    pub fn change_status(&mut self, status: Status, now: &Time) {
        if self.status != status {
            let closed_at = (status == Status::CLOSED).then(|| now.clone());
            self.set_status_fields(StatusFields { closed_at, ..StatusFields::with_status(status) });
        }
    }

    pub fn is_closed(&self) -> bool {
        self.status == Status::CLOSED
    }

    /// From when the strand is awake, if it ever will be without another change.
    pub fn awake_from(&self) -> Option<Instant> {
        if self.status == Status::OPEN || self.status == Status::IN_PROGRESS {
            return Some(Instant::MIN);
        }
        self.defer_until.as_ref().filter(|_| self.status == Status::DEFERRED).map(Time::instant)
    }

    /// Bytes that sort as listings do: by priority, creation instant, then id.
    pub fn sort_key(&self) -> Vec<u8> {
        let created = self.created_at.instant().as_nanos();
        let priority = (self.priority ^ i64::MIN).to_be_bytes();
        [&priority[..], &(created ^ i128::MIN).to_be_bytes(), self.id.as_bytes()].concat()
    }

    /// Adds an edge, unless the strand has it already.
    pub fn add_edge(&mut self, edge: Edge) -> Result<()> {
        if edge.depends_on_id == self.id {
            return Err(UserError::new(format!("{} cannot depend on itself", self.id)));
        }
        self.dependencies.entry(edge.key()).or_insert(edge);
        Ok(())
    }

    /// Oldest first.
    pub fn comments_oldest_first(&self) -> Vec<&Comment> {
        let mut comments = Vec::from_iter(self.comments.values());
        comments.sort_by_key(|comment| comment.created_at.instant());
        comments
    }

    /// Adds lines to the notes. Whole lines are what merges well.
    pub fn append_notes(&mut self, text: &str) {
        if !self.notes.is_empty() && !self.notes.ends_with('\n') {
            self.notes.push('\n');
        }
        self.notes.push_str(text);
    }

    /// The record without prose, comments and edges.
    pub fn into_brief(mut self) -> Self {
        self.prose_mut().for_each(|(_, text)| text.clear());
        Self { dependencies: BTreeMap::new(), comments: BTreeMap::new(), ..self }
    }

    /// The record as one line of an export.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a record's keys are all strings")
    }

    /// The record as one line, if it keeps to every limit. What merging has made too
    /// long `before` is let be, so that other edits still work.
    pub fn to_checked_json(&self, before: Option<&Self>) -> Result<String> {
        self.check_fields(before)?;
        let json = self.to_json();
        let is_over = |length: usize| length > LINE.max;
        let was_over = is_over(json.len()) && before.is_some_and(|before| is_over(before.to_json().len()));
        let limit = if was_over { EXPORTED_LINE } else { LINE };
        limit.check("the whole record", json.len())?;
        Ok(json)
    }

    /// Checks each field against its limit, but for prose that is as it was `before`.
    pub fn check_fields(&self, before: Option<&Self>) -> Result<()> {
        TITLE.check_not_blank("the title", &self.title)?;
        TITLE.check("external_ref", self.external_ref.len())?;
        NAME.check("the assignee", self.assignee.len())?;
        NAME.check("the author", self.created_by.len())?;
        PROSE.check("the closing reason", self.close_reason.len())?;
        for field in self.prose().filter(|field| before.is_none_or(|old| old.prose().all(|was| was != *field))) {
            PROSE.check(field.0, field.1.len())?;
        }
        for label in &self.labels {
            NAME.check_not_blank("a label", label)?;
        }
        for edge in self.dependencies.values() {
            NAME.check("an edge's author", edge.created_by.len())?;
        }
        for comment in self.comments.values() {
            NAME.check("a comment's id", comment.id.len())?;
            NAME.check("a comment's author", comment.author.len())?;
            PROSE.check("a comment", comment.text.len())?;
        }
        if Status::is_tombstone(&self.status) {
            return Err(UserError::new("the status `tombstone` marks a deleted issue, which an import would skip")
                .hint("close or delete the strand instead"));
        }
        Ok(())
    }
}
