//! [`Create`] makes a strand together with its edges. This file enforces **atomic dependencies** (ATOM-2 and ATOM-3 in
//! `spec/rules.md`).
//!
//! `Create::create_with_id` finds every target and puts every edge into the record while that is still only in memory.
//! It then saves the record once, in the update that creates the strand's document. So a malformed edge or a missing
//! target leaves nothing behind. And no reader or replica ever sees the strand without its blockers, which would make
//! it look ready.

use braid_base::error::{Result, UserError};
use braid_core::{EdgeType, IssueType, Priority, Strand, StrandId, Time, limits};
use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::duplicates::warn_of_likely_duplicate;
use super::fields::{ProseFields, set_if_given};
use crate::ops::values::{tidy_assignee, warn_if_lone_dash, warn_of_odd_labels};
use crate::ops::{Edit, Mutation, View};
use crate::store::Presence;

/// Makes a new strand with its edges, or makes nothing.
#[derive(Args, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct Create {
    /// One-line summary
    pub title: String,
    /// Its description and other prose.
    #[command(flatten)]
    #[serde(flatten)]
    #[schemars(description = "")]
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

/// An edge that was asked for, whose target has not been looked up yet.
struct RequestedEdge<'a> {
    edge_type: EdgeType,
    target: &'a str,
}

impl<'a> RequestedEdge<'a> {
    /// Reads `TYPE:ID`. An id has no colon, but a type may.
    fn parse(text: &'a str) -> Result<Self> {
        let Some((edge_type, target)) = text.rsplit_once(':') else {
            let message = format!("the edge {text:?} is not of the form <type>:<target-id>");
            return Err(UserError::new(message).hint("write it like blocks:br-abc or discovered-from:br-abc"));
        };
        let edge_type: EdgeType = edge_type.parse()?;
        Ok(Self { edge_type: edge_type.resolve_synonym(), target })
    }
}

impl Mutation for Create {
    type Output = Strand;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Strand> {
        let id = self.generate_unused_id(&edit.view())?;
        let created_at = edit.now.clone();
        self.create_with_id(edit, id, created_at, |edit, target, _edge_type| Ok(edit.view().resolve(target)?.id))
    }
}

/// A random id that no strand has or has had. `slug` has the words to put in it, if any.
pub(in crate::ops) fn generate_unused_id(view: &View<'_>, slug: &str) -> Result<StrandId> {
    // The slug is checked for the doc id here. `StrandId::generate` shortens it, and the later check of the whole record
    // would not recognise a part of the doc id.
    view.doc_id.check_absent_from(slug)?;

    let prefix = view.store.header()?.id_prefix;
    loop {
        let id = StrandId::generate(&prefix, slug, rand::random());
        if view.store.presence(&id)? == Presence::Unknown {
            return Ok(id);
        }
    }
}

impl Create {
    /// An id for the new strand.
    pub(in crate::ops) fn generate_unused_id(&self, view: &View<'_>) -> Result<StrandId> {
        generate_unused_id(view, self.slug.as_deref().unwrap_or_default())
    }

    /// Builds the whole record, edges included, and only then saves it.
    ///
    /// `resolve_target` gives the id that the target of an edge stands for. A plan uses it to accept its own keys.
    pub(in crate::ops) fn create_with_id(
        self,
        edit: &mut Edit<'_, '_>,
        id: StrandId,
        created_at: Time,
        mut resolve_target: impl FnMut(&Edit<'_, '_>, &str, &EdgeType) -> Result<StrandId>,
    ) -> Result<Strand> {
        let mut strand = Strand::new(id, self.title.clone(), edit.author.to_owned(), created_at);
        for requested in self.requested_edges()? {
            let target = resolve_target(edit, requested.target, &requested.edge_type)?;
            strand.add_edge(edit.new_edge(target, requested.edge_type))?;
        }
        self.write_fields(&edit.view(), &mut strand)?;

        edit.create(&strand)?;
        warn_of_likely_duplicate(&edit.view(), &strand)?;
        Ok(strand)
    }

    /// The edges that `deps`, `parent` and `blocked_by` ask for.
    fn requested_edges(&self) -> Result<Vec<RequestedEdge<'_>>> {
        limits::IDS.check("the list of edges", self.deps.len() + self.blocked_by.len())?;

        let mut edges = Vec::new();
        for text in &self.deps {
            edges.push(RequestedEdge::parse(text)?);
        }
        if let Some(parent) = &self.parent {
            edges.push(RequestedEdge { edge_type: EdgeType::PARENT_CHILD, target: parent });
        }
        for blocker in &self.blocked_by {
            edges.push(RequestedEdge { edge_type: EdgeType::BLOCKS, target: blocker });
        }
        Ok(edges)
    }

    /// Puts the optional fields into the record, and warns of values that look mistaken.
    fn write_fields(self, view: &View<'_>, strand: &mut Strand) -> Result<()> {
        if let Some(issue_type) = self.r#type {
            view.warn(issue_type.warning_if_unknown());
            strand.issue_type = issue_type;
        }
        set_if_given(&mut strand.priority, self.priority.map(Priority::get));

        warn_of_odd_labels(view, &self.labels);
        strand.labels.extend(self.labels);

        set_if_given(&mut strand.assignee, self.assignee);
        tidy_assignee(view, &mut strand.assignee)?;

        self.prose.write_to(strand);
        for (field_name, text) in strand.prose() {
            warn_if_lone_dash(view, field_name, text);
        }
        warn_if_lone_dash(view, "title", &strand.title);
        Ok(())
    }
}
