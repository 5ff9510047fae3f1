//! The skein in numbers.

use std::collections::BTreeMap;

use braid_base::error::Result;
use braid_core::{Instant, Status, Strand, StrandId, Time};
use clap::Args;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Query, View};
use crate::store::{Counts, StrandScope};

const STALE_AFTER: Instant = Instant::from_hours(14 * 24);

#[derive(Args)]
pub struct Stats {}

#[derive(Serialize, JsonSchema)]
pub struct Figures {
    #[serde(flatten)]
    pub counts: Counts,
    pub blocked: usize,
    pub by_type: BTreeMap<String, u32>,
    pub by_priority: BTreeMap<String, u32>,
    pub epics: Vec<Epic>,
    /// Open or in progress, and untouched for 14 days or with a lapsed lease.
    pub stale: Vec<Stale>,
}

/// An epic that is not closed, and how many of its children are.
#[derive(Serialize, JsonSchema)]
pub struct Epic {
    pub id: StrandId,
    pub title: String,
    pub closed: u32,
    pub total: u32,
}

#[derive(Serialize, JsonSchema)]
pub struct Stale {
    pub id: StrandId,
    pub title: String,
    pub status: Status,
    pub updated_at: Time,
}

pub fn open_epics(view: &View<'_>) -> Result<Vec<Epic>> {
    let mut epics = Vec::new();
    for epic in view.store.epics()? {
        let title = view.store.strand(&epic.id)?.map(|strand| strand.title).unwrap_or_default();
        epics.push(Epic { id: epic.id, title, closed: epic.closed, total: epic.total });
    }
    Ok(epics)
}

impl Query for Stats {
    type Output = Figures;

    fn answer(self, view: &View<'_>) -> Result<Figures> {
        let (store, mut stale) = (view.store, Vec::new());
        for id in store.stale(view.now - STALE_AFTER, view.now)? {
            stale.extend(store.strand(&id)?.map(|Strand { id, title, status, updated_at, .. }| Stale {
                id,
                title,
                status,
                updated_at,
            }));
        }
        Ok(Figures {
            counts: store.counts(view.now)?,
            blocked: store.count_strands(&StrandScope::Blocked(view.now).into())?,
            by_type: store.counts_by_type()?,
            by_priority: store.counts_by_priority()?,
            epics: open_epics(view)?,
            stale,
        })
    }
}
