//! A [`ClaimSummary`] says who holds a strand and until when, wherever a result shows that.

use std::fmt;

use braid_base::error::Result;
use braid_core::{Agent, Lease, Status, Time};
use braid_system::sqlite::parse_json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::View;

/// The claim in force on a strand.
#[derive(Serialize, JsonSchema)]
pub struct ClaimSummary {
    /// The author who holds it.
    pub holder: String,
    /// Which of that author's agents holds it. Absent if the claim names none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<Agent>,
    /// When the lease lapses. Absent if it never does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
    /// Whether that time has passed, so that anyone may claim the strand.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub lapsed: bool,
}

/// The fields of a record that say whether to look for a claim.
#[derive(Deserialize)]
struct IdAndStatus {
    id: String,
    status: Status,
}

impl ClaimSummary {
    /// The claim on the strand with this id, if it has one.
    pub fn of(view: &View<'_>, id: &str) -> Result<Option<Self>> {
        Ok(view.store.lease(id)?.map(|lease| Self::from_lease(view, lease)))
    }

    /// The id of the strand whose stored record is `json`, with its claim. `None` if it has no claim.
    pub fn of_record(view: &View<'_>, json: &str) -> Result<Option<(String, Self)>> {
        let IdAndStatus { id, status } = parse_json(json)?;
        if status != Status::IN_PROGRESS {
            return Ok(None);
        }
        Ok(Self::of(view, &id)?.map(|claim| (id, claim)))
    }

    pub(super) fn from_lease(view: &View<'_>, lease: Lease) -> Self {
        Self { lapsed: lease.has_lapsed(view.now), holder: lease.holder, agent: lease.agent, until: lease.until }
    }
}

/// Words that follow "held by", such as `ann (codex@laptop:shop-3f9a1c) until 2026-07-02T09:00:00.000000Z`.
impl fmt::Display for ClaimSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let holder = Agent::after_author(&self.holder, self.agent.as_ref());
        match &self.until {
            Some(until) if self.lapsed => write!(f, "{holder}, whose lease lapsed at {until}"),
            Some(until) => write!(f, "{holder} until {until}"),
            None => write!(f, "{holder}, with no end"),
        }
    }
}
