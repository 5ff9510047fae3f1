//! Who holds a strand, worked out from its claim records.
//!
//! A plain "holder" field would go to whichever replica had made more edits. So
//! each claim, renewal and release is its own record, which no merge overwrites.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::{Instant, Time};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClaimRecord {
    /// One more than the highest granted slot that its writer knew of.
    pub slot: i64,
    /// The token of the record that this one follows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// Whether the relay gave this record its slot. Its key says so.
    #[serde(skip)]
    pub granted: bool,
    pub at: Time,
    /// Who ended the claim before it, if that was someone else, and not by closing the strand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// Absent in a record that ends a claim.
    #[serde(flatten)]
    pub lease: Option<Lease>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lease {
    pub holder: String,
    /// When the lease lapses, if it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
    pub how: ClaimKind,
}

impl Lease {
    pub fn has_lapsed(&self, now: Instant) -> bool {
        self.until.as_ref().is_some_and(|until| until.instant() <= now)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClaimKind {
    Renewed,
    Stolen,
    #[serde(other)]
    Claimed,
}

/// A strand's records, by token.
#[derive(Clone, Default)]
pub struct Claims(pub(crate) BTreeMap<String, ClaimRecord>);

impl Claims {
    /// The record in force, with its token: the granted one in the highest slot,
    /// then whatever follows it. Among rivals the earliest wins.
    pub fn in_force(&self) -> Option<(&String, &ClaimRecord)> {
        let mut earliest_first: Vec<_> = self.0.iter().collect();
        earliest_first.sort_by_key(|(_, claim)| claim.at.instant());
        let granted = earliest_first.iter().filter(|(_, claim)| claim.granted);
        let mut current = granted.min_by_key(|(_, claim)| Reverse(claim.slot)).copied();

        let mut followers = HashMap::new();
        for record in earliest_first {
            followers.entry(record.1.after.as_ref()).or_insert(record);
        }
        while let Some(next) = followers.remove(&current.map(|(token, _)| token)) {
            current = Some(next);
        }
        current
    }

    pub fn lease_in_force(&self) -> Option<&Lease> {
        self.in_force()?.1.lease.as_ref()
    }

    /// Only granted records count. Contenders may have seen different provisional ones, and must still collide.
    pub fn next_slot(&self) -> i64 {
        self.0.values().filter(|claim| claim.granted).map(|claim| claim.slot).max().unwrap_or(0).saturating_add(1)
    }

    /// Who has beaten a claim or taken it over, unless it stands or was given up.
    pub fn lost_to(&self, token: &str) -> Option<&str> {
        let earlier = |(_, claim): &(&String, &ClaimRecord)| self.0.get_key_value(claim.after.as_ref()?);
        let line: Vec<_> = std::iter::successors(self.in_force(), earlier).take(self.0.len()).collect();
        let taker = match line.iter().position(|(own, _)| *own == token) {
            Some(at) => line[..at]
                .iter()
                .rev()
                .find(|(_, claim)| claim.lease.as_ref().is_none_or(|hold| hold.how != ClaimKind::Renewed)),
            None => line.iter().find(|(_, claim)| claim.lease.is_some() && self.0.contains_key(token)),
        };
        taker
            .and_then(|(_, claim)| claim.lease.as_ref().map(|hold| &hold.holder).or(claim.by.as_ref()))
            .map(String::as_str)
    }

    /// The records that these have and `earlier` lacks.
    pub(crate) fn added_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a ClaimRecord> {
        self.0.iter().filter(|(token, _)| !earlier.0.contains_key(*token)).map(|(_, claim)| claim)
    }
}
