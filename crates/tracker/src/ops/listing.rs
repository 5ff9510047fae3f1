//! The four listings. Each says only which strands it means: a shell streams them
//! all, and an agent gets them a [page](super::page) at a time.

use braid_base::error::{Result, counted};
use braid_core::{IssueType, Priority, Status, limits};
use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::View;
use super::values::comma_warning;
use crate::store::{Selection, StrandScope};

pub trait Listing {
    fn selection(self, view: &View<'_>) -> Result<Selection>;
}

/// For a selection that found nothing: warns of the filters that may be mistyped.
pub fn warn_of_mistyped_filters(view: &View<'_>, selection: &Selection) {
    if let StrandScope::Status(status) = &selection.scope {
        view.warn(status.filter_warning_if_unknown());
    }
    view.warn(selection.issue_type.as_ref().and_then(IssueType::filter_warning_if_unknown));
    view.warn(selection.labels.iter().filter_map(|label| comma_warning(label)));
}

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
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty() && self.assignee.is_none() && self.r#type.is_none() && self.priority.is_empty()
    }

    pub fn into_selection(self, scope: StrandScope) -> Result<Selection> {
        let Self { labels, assignee, r#type: issue_type, priority: priorities } = self;
        labels.iter().try_for_each(|label| limits::NAME.check_not_blank("a label", label))?;
        Ok(Selection { scope, labels, assignee, issue_type, priorities, ..Selection::default() })
    }
}

#[derive(Args, Default, Deserialize, JsonSchema)]
pub struct Ready {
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
        self.filters.into_selection(if self.claimable {
            StrandScope::Claimable(view.now, view.author()?)
        } else {
            StrandScope::Ready(view.now)
        })
    }
}

#[derive(Args, Deserialize, JsonSchema)]
pub struct List {
    /// Only this status
    #[arg(long, conflicts_with = "all")]
    pub status: Option<Status>,
    /// Include closed strands
    #[arg(long)]
    #[serde(default)]
    pub all: bool,
    #[command(flatten)]
    #[serde(flatten)]
    pub filters: Filters,
}

impl Listing for List {
    fn selection(self, view: &View<'_>) -> Result<Selection> {
        self.filters.into_selection(match self.status {
            // A status that was stored under a synonym is still found by it.
            Some(status) if view.store.count_with_status(&status)? > 0 => StrandScope::Status(status),
            Some(status) => StrandScope::Status(status.resolve_synonym()),
            None if self.all => StrandScope::All,
            None => StrandScope::Unclosed,
        })
    }
}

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

#[derive(Args, Deserialize, JsonSchema)]
pub struct Blocked {}

impl Listing for Blocked {
    fn selection(self, view: &View<'_>) -> Result<Selection> {
        let marked = view.store.count_with_status(&Status::BLOCKED)?;
        if marked > 0 {
            let marked = counted(marked, "strand");
            view.warn([format!("this leaves out {marked} with the status blocked: `braid list --status blocked`")]);
        }
        Ok(StrandScope::Blocked(view.now).into())
    }
}
