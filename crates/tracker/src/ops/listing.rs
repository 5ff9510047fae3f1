//! The four listings: [`Ready`], [`List`], [`Search`] and [`Blocked`].
//!
//! A [`Listing`] says only which strands it means. The command line then streams them all, and an agent gets them a
//! [page](super::page) at a time.

use braid_base::error::{Result, counted};
use braid_core::{IssueType, Priority, Status, limits};
use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::View;
use super::values::warn_if_label_has_comma;
use crate::store::{Selection, StrandScope};

/// A request for many strands.
pub trait Listing {
    /// Checks the request, and says which strands the store is to scan.
    fn selection(self, view: &View<'_>) -> Result<Selection>;
}

/// For a selection that found nothing: warns of the filters that may be mistyped.
pub fn warn_of_mistyped_filters(view: &View<'_>, selection: &Selection) {
    if let StrandScope::Status(status) = &selection.scope {
        view.warn(status.filter_warning_if_unknown());
    }
    if let Some(issue_type) = &selection.issue_type {
        view.warn(issue_type.filter_warning_if_unknown());
    }
    for label in &selection.labels {
        warn_if_label_has_comma(view, label);
    }
}

/// The conditions that narrow a listing, a claim or a wait. A strand must pass all that are given.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
pub struct Filters {
    /// Only with all of these labels
    #[arg(short, long = "label", value_name = "LABEL")]
    #[serde(default)]
    pub labels: Vec<String>,
    /// Only this exact assignee
    #[arg(long)]
    pub assignee: Option<String>,
    /// Only this type
    #[arg(short, long)]
    pub r#type: Option<IssueType>,
    /// Only with any of these priorities (0 to 4)
    #[arg(short, long, value_delimiter = ',', allow_negative_numbers = true)]
    #[serde(default)]
    pub priority: Vec<Priority>,
}

impl Filters {
    /// Whether no filter is given.
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty() && self.assignee.is_none() && self.r#type.is_none() && self.priority.is_empty()
    }

    /// Selects the strands in `scope` that pass these filters. It refuses a blank label.
    pub fn into_selection(self, scope: StrandScope) -> Result<Selection> {
        for label in &self.labels {
            limits::NAME.check_not_blank("a label", label)?;
        }
        Ok(Selection {
            scope,
            labels: self.labels,
            assignee: self.assignee,
            issue_type: self.r#type,
            priorities: self.priority,
            ..Selection::default()
        })
    }
}

/// Lists the strands that can be worked on now: those that are awake, and have no blocker.
#[derive(Args, Default, Deserialize, JsonSchema)]
pub struct Ready {
    /// What they must also match.
    #[command(flatten)]
    #[serde(flatten)]
    pub filters: Filters,
    /// Only those that you could claim now
    #[arg(long)]
    #[serde(default)]
    pub claimable: bool,
}

impl Listing for Ready {
    fn selection(self, view: &View<'_>) -> Result<Selection> {
        if self.claimable {
            let scope = StrandScope::Claimable(view.now, view.author()?);
            return self.filters.into_selection(scope);
        }
        self.filters.into_selection(StrandScope::Ready(view.now))
    }
}

/// Lists strands, by default all that are not closed.
#[derive(Args, Deserialize, JsonSchema)]
pub struct List {
    /// Only this status
    #[arg(long, conflicts_with = "all")]
    pub status: Option<Status>,
    /// Include closed strands
    #[arg(long)]
    #[serde(default)]
    pub all: bool,
    /// What they must also match.
    #[command(flatten)]
    #[serde(flatten)]
    pub filters: Filters,
}

impl Listing for List {
    fn selection(self, view: &View<'_>) -> Result<Selection> {
        let scope = match self.status {
            Some(status) => StrandScope::Status(status_as_stored(view, status)?),
            None if self.all => StrandScope::All,
            None => StrandScope::Unclosed,
        };
        self.filters.into_selection(scope)
    }
}

/// The status to look for when the user wrote `given`. A synonym normally stands for its standard status. But if some
/// strand has a status that is spelled exactly as `given`, that status is the one meant.
fn status_as_stored(view: &View<'_>, given: Status) -> Result<Status> {
    let is_stored_as_given = view.store.count_with_status(&given)? > 0;
    Ok(if is_stored_as_given { given } else { given.resolve_synonym() })
}

/// Lists the strands that have some text in them, closed ones too.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Search {
    /// Text to find, in any letter case
    pub text: String,
}

impl Listing for Search {
    fn selection(self, view: &View<'_>) -> Result<Selection> {
        limits::PROSE.check_not_blank("the search text", &self.text)?;
        view.doc_id.check_absent_from(&self.text)?;
        Ok(Selection { text: Some(self.text), ..Selection::default() })
    }
}

/// Lists the strands that are awake, and have a blocker.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Blocked {}

impl Listing for Blocked {
    fn selection(self, view: &View<'_>) -> Result<Selection> {
        // A strand whose status is `blocked` does not count as awake, so this listing leaves it out. Users would not
        // expect that, and are warned.
        let count_left_out = view.store.count_with_status(&Status::BLOCKED)?;
        if count_left_out > 0 {
            let strands = counted(count_left_out, "strand");
            view.warn([format!("this leaves out {strands} with the status blocked: `braid list --status blocked`")]);
        }
        Ok(StrandScope::Blocked(view.now).into())
    }
}
