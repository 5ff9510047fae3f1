//! A [`Selection`] says which strands a listing means: a [`StrandScope`], narrowed by filters.

use braid_core::{Instant, IssueType, Priority, Status};

/// The strands that a listing starts from. Unless it says otherwise they are in order of *rank*: by priority, then
/// creation time, then id.
#[derive(Default)]
pub enum StrandScope {
    /// Every strand.
    #[default]
    All,
    /// Every strand, in order of id.
    AllById,
    /// Those that are not closed.
    Unclosed,
    /// Those with this status.
    Status(Status),
    /// Those that are [ready](braid_core::rules::readiness::Readiness::Ready) at this time.
    Ready(Instant),
    /// Those that are [claimable](braid_core::rules::claimable) at this time, by this author.
    Claimable(Instant, String),
    /// Those that are [blocked](braid_core::rules::readiness::Readiness::Blocked) at this time.
    Blocked(Instant),
    /// Those that are closed, latest first. A scan of them cannot go on from a position.
    RecentlyClosed,
}

/// Which strands to list: those in scope that pass every filter given.
#[derive(Default)]
pub struct Selection {
    /// The strands to start from.
    pub scope: StrandScope,
    /// A strand must have all of these labels.
    pub labels: Vec<String>,
    /// It must have exactly this assignee. An unassigned strand never matches.
    pub assignee: Option<String>,
    /// It must have this type.
    pub issue_type: Option<IssueType>,
    /// It must have one of these priorities, if any are given.
    pub priorities: Vec<Priority>,
    /// It must have a blocker, or have none.
    pub is_blocked: Option<bool>,
    /// It must have this text in a searchable field, in any letter case.
    pub text: Option<String>,
}

impl Selection {
    /// The sort order, as SQL. This text also goes into the checksum of a listing's page cursor, so changing it makes
    /// existing cursors invalid.
    pub(crate) fn order_by(&self) -> &'static str {
        match self.scope {
            StrandScope::AllById => "id",
            StrandScope::RecentlyClosed => "changed_at DESC",
            _ => "rank",
        }
    }
}

impl From<StrandScope> for Selection {
    fn from(scope: StrandScope) -> Self {
        Self { scope, ..Self::default() }
    }
}
