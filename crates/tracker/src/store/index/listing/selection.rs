//! A [`Selection`] says which strands a listing means: a [`StrandScope`], narrowed by filters.

use braid_core::search::WordQuery;
use braid_core::{Instant, IssueType, Priority, Status, StrandId};
use clap::ValueEnum;

/// The strands that a listing starts from. Unless it says otherwise they are in order of *rank*: by priority, then
/// creation time, then [id](braid_core::id_sort_key).
#[derive(Default)]
pub enum StrandScope {
    /// Every strand.
    #[default]
    All,
    /// Every strand, in order of the bytes of its id.
    AllById,
    /// Those that are not closed.
    Unclosed,
    /// Those that are not closed, and are no memory.
    Work,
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

/// What a listing can be sorted by. Strands that are equal in it stay in order of rank.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum SortKey {
    /// Most urgent first
    Priority,
    /// Newest first
    Created,
    /// Last changed first
    Updated,
    /// From A to Z
    Title,
    /// First those whose closing would make the most strands ready
    Frees,
}

/// Which strands to list: those in scope that pass every filter given.
#[derive(Default)]
pub struct Selection {
    /// The strands to start from.
    pub scope: StrandScope,
    /// The time at which to judge what is stuck or asleep, and what a strand frees.
    pub now: Instant,
    /// A strand must have one of these statuses, if any are given.
    pub statuses: Vec<Status>,
    /// It must have all of these labels.
    pub labels: Vec<String>,
    /// It must have one of these labels, if any are given.
    pub any_labels: Vec<String>,
    /// It must have none of these labels.
    pub excluded_labels: Vec<String>,
    /// It must have exactly this assignee. An unassigned strand never matches.
    pub assignee: Option<String>,
    /// Whether it must have no assignee.
    pub is_unassigned: bool,
    /// It must have this type.
    pub issue_type: Option<IssueType>,
    /// It must have one of these priorities, if any are given.
    pub priorities: Vec<Priority>,
    /// It must be a descendant of this strand.
    pub ancestor: Option<StrandId>,
    /// It must have been last updated at this time or later.
    pub updated_since: Option<Instant>,
    /// It must have been last updated before this time.
    pub updated_before: Option<Instant>,
    /// Whether it must have the status `blocked`, or else be in progress with a blocker, a lapsed lease or no change
    /// for a day.
    pub is_stuck: bool,
    /// Whether it must not be awake.
    pub is_asleep: bool,
    /// It must have this text in a searchable field, in any letter case.
    pub text: Option<String>,
    /// It must have one of these words. The best matches then come first, unless there is a `sort`.
    pub words: Option<WordQuery>,
    /// It must have none of these words.
    pub excluded_words: Option<WordQuery>,
    /// It must have this id.
    pub id: Option<StrandId>,
    /// It must not have this id.
    pub excluded_id: Option<StrandId>,
    /// What to sort by, in place of the usual order.
    pub sort: Option<SortKey>,
    /// Whether to list the last strand first.
    pub is_reversed: bool,
}

impl Selection {
    /// Whether it filters or sorts by when strands were last updated.
    pub fn uses_update_times(&self) -> bool {
        self.updated_since.is_some() || self.updated_before.is_some() || self.sort == Some(SortKey::Updated)
    }

    /// Whether the strands come in an order that no index of the store has, so that all must be read before the first.
    pub(super) fn needs_sorting(&self) -> bool {
        let is_by_rank = match self.sort {
            Some(key) => key == SortKey::Priority,
            None => self.words.is_none(),
        };
        self.is_reversed || !is_by_rank
    }

    /// The name of the sort order. It goes into the checksum of a listing's page cursor, so changing it makes existing
    /// cursors invalid.
    pub(crate) fn order_name(&self) -> String {
        if self.needs_sorting() {
            return format!("{:?} {}", self.sort, self.is_reversed);
        }
        self.order_by().to_owned()
    }

    /// The order in which the scope's index has the strands, as SQL.
    pub(super) fn order_by(&self) -> &'static str {
        match self.scope {
            StrandScope::AllById => "id",
            StrandScope::RecentlyClosed => "changed_at DESC",
            _ => "rank",
        }
    }

    /// Whether no closed strand can be in the selection.
    pub(super) fn leaves_out_closed(&self) -> bool {
        match &self.scope {
            StrandScope::All | StrandScope::AllById => {
                !self.statuses.is_empty() && !self.statuses.contains(&Status::CLOSED)
            }
            StrandScope::Status(status) => *status != Status::CLOSED,
            StrandScope::RecentlyClosed => false,
            _ => true,
        }
    }
}

impl From<StrandScope> for Selection {
    fn from(scope: StrandScope) -> Self {
        Self { scope, ..Self::default() }
    }
}
