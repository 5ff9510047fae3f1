//! [`Stats`] gives the skein in numbers, with the progress of its epics and the work that has gone stale.
//!
//! The doc comments of the result types are part of a published schema. Those with an empty `description` stay out of
//! it.

use std::collections::BTreeMap;

use braid_base::error::Result;
use braid_core::{Status, Strand, StrandId, Time};
use clap::Args;
use jiff::SignedDuration;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Query, View};
use crate::store::{Counts, StrandScope};

const STALE_AFTER: SignedDuration = SignedDuration::from_hours(14 * 24);

/// Asks for the skein's [`Figures`].
#[derive(Args)]
pub struct Stats {}

/// The result of [`Stats`].
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Figures {
    /// How many strands there are, by status, and how many are ready.
    #[serde(flatten)]
    #[schemars(description = "")]
    pub counts: Counts,
    /// How many strands are awake and have a blocker.
    #[schemars(description = "")]
    pub blocked: usize,
    /// How many strands there are of each type.
    #[schemars(description = "")]
    pub by_type: BTreeMap<String, u32>,
    /// How many strands there are of each priority.
    #[schemars(description = "")]
    pub by_priority: BTreeMap<String, u32>,
    /// The epics that are not closed.
    #[schemars(description = "")]
    pub epics: Vec<Epic>,
    /// Open or in progress, and untouched for 14 days or with a lapsed lease.
    pub stale: Vec<Stale>,
}

/// An epic that is not closed, and how many of its children are.
#[derive(Serialize, JsonSchema)]
pub struct Epic {
    /// The epic's id.
    #[schemars(description = "")]
    pub id: StrandId,
    /// Its title.
    #[schemars(description = "")]
    pub title: String,
    /// How many of its children are closed.
    #[schemars(description = "")]
    pub closed: u32,
    /// How many children it has.
    #[schemars(description = "")]
    pub total: u32,
}

/// A strand that nobody seems to be working on.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Stale {
    /// The strand's id.
    #[schemars(description = "")]
    pub id: StrandId,
    /// Its title.
    #[schemars(description = "")]
    pub title: String,
    /// Its status: open or in progress.
    #[schemars(description = "")]
    pub status: Status,
    /// When it was last changed.
    #[schemars(description = "")]
    pub updated_at: Time,
}

impl Query for Stats {
    type Output = Figures;

    fn answer(self, view: &View<'_>) -> Result<Figures> {
        let store = view.store;
        Ok(Figures {
            counts: store.counts(view.now)?,
            blocked: store.count_strands(&StrandScope::Blocked(view.now).into())?,
            by_type: store.counts_by_type()?,
            by_priority: store.counts_by_priority()?,
            epics: open_epics(view)?,
            stale: stale_strands(view)?,
        })
    }
}

/// The epics that are not closed, most urgent first.
pub fn open_epics(view: &View<'_>) -> Result<Vec<Epic>> {
    let mut epics = Vec::new();
    for progress in view.store.progress_of_open_epics()? {
        if let Some(Strand { id, title, .. }) = view.store.strand(&progress.id)? {
            epics.push(Epic { id, title, closed: progress.closed_children, total: progress.all_children });
        }
    }
    Ok(epics)
}

fn stale_strands(view: &View<'_>) -> Result<Vec<Stale>> {
    let untouched_since = view.now - STALE_AFTER;
    let mut stale = Vec::new();
    for id in view.store.stale_ids(untouched_since, view.now)? {
        if let Some(Strand { id, title, status, updated_at, .. }) = view.store.strand(&id)? {
            stale.push(Stale { id, title, status, updated_at });
        }
    }
    Ok(stale)
}
