//! The arguments of a [`Claim`], and its result, [`Claimed`].

use braid_base::error::{Result, UserError};
use braid_core::{Strand, Time};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::listing::Filters;

/// Takes a strand, or renews a claim on one.
#[derive(Args, Default, Deserialize, JsonSchema)]
pub struct Claim {
    /// Strand id; default the first claimable one that passes the filters
    pub id: Option<String>,
    /// What a strand must match, when no id is given.
    #[command(flatten)]
    #[serde(flatten)]
    pub filters: Filters,
    /// How long to hold it: 30m, 8h, 7d or none; default 24h
    #[arg(long, value_name = "SPAN")]
    pub lease: Option<String>,
    /// Take the strand from whoever has claimed it
    #[arg(long, conflicts_with = "renew")]
    #[serde(default)]
    pub steal: bool,
    /// Extend your own claim with a new lease
    #[arg(long)]
    #[serde(default)]
    pub renew: bool,
}

impl Claim {
    /// Refuses arguments that contradict each other.
    pub(super) fn check_arguments(&self) -> Result<()> {
        if self.steal && self.renew {
            return Err(UserError::new("a claim can steal or renew, but not both"));
        }
        if self.id.is_none() && (self.steal || self.renew) {
            return Err(UserError::new("stealing or renewing a claim needs the strand's id"));
        }
        if self.id.is_some() && !self.filters.is_empty() {
            return Err(UserError::new("a claim takes an id or filters, not both"));
        }
        Ok(())
    }
}

/// The result of a [`Claim`]. The default is that of a claim that found nothing to take.
#[derive(Default, Serialize, JsonSchema)]
pub struct Claimed {
    /// The strand that was taken. Absent if there was nothing to take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strand: Option<Strand>,
    /// When the lease lapses. Absent if it never does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lease_until: Option<Time>,
    /// Whether a relay is set but has not granted the claim, which then loses to any claim that is granted.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub provisional: bool,
}
