//! Who holds a strand, worked out from its claim records.
//!
//! A plain "holder" field would go to whichever replica had made more edits. So
//! each claim, renewal and release is its own record, which no merge overwrites.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Claim {
    /// One more than the slot of the record that this one follows; the first is 1.
    pub slot: i64,
    /// The token of the record that this one follows.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// Whether the relay gave this record its slot.
    pub granted: bool,
    pub at: Time,
    /// Absent in a record that ends a claim.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holder: Option<String>,
}

/// The record in force, with its token: the granted one in the highest slot,
/// then whatever follows it. Among rivals the earliest wins.
pub fn in_force(claims: &BTreeMap<String, Claim>) -> Option<(&String, &Claim)> {
    let mut earliest_first: Vec<_> = claims.iter().collect();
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
