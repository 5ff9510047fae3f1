//! Who holds a strand, worked out from its [`Claims`].
//!
//! A plain "holder" field would go, in a merge, to whichever replica had made more edits. So each claim, renewal and
//! release is a [`ClaimRecord`] of its own, stored under a random *token*, which no merge overwrites. Each record names
//! the one that it follows, and the last of that chain is the record *in force*. Its [`Lease`] names the holder.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use serde::{Deserialize, Serialize};

use crate::{Agent, Instant, Time};

/// One claim, renewal or release of a strand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClaimRecord {
    /// One more than the highest granted slot that its writer knew of. The relay grants each slot once.
    pub slot: i64,
    /// The token of the record that was in force when this one was written.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// Whether the relay gave this record its slot. The document shows that in the record's key, not in its value.
    #[serde(skip)]
    pub granted: bool,
    /// When it was written.
    pub at: Time,
    /// In a record that ends someone else's claim, the author who ended it. Absent if they closed the strand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
    /// The agent of the author in `by`.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "Agent::deserialize_if_valid")]
    pub by_agent: Option<Agent>,
    /// Who holds the strand from now on. Absent in a record that ends a claim.
    #[serde(flatten)]
    pub lease: Option<Lease>,
}

impl ClaimRecord {
    pub(crate) fn is_renewal(&self) -> bool {
        self.lease.as_ref().is_some_and(|lease| lease.how == ClaimKind::Renewed)
    }

    /// Who took the strand with this record, or ended another's claim with it, in words for a message.
    fn taker(&self) -> Option<String> {
        match &self.lease {
            Some(lease) => Some(lease.holder_and_agent()),
            None => Some(Agent::after_author(self.by.as_ref()?, self.by_agent.as_ref())),
        }
    }
}

/// The terms on which an author holds a strand.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lease {
    /// The author who holds it.
    pub holder: String,
    /// Which of that author's agents holds it. With none, the lease belongs to all of them.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "Agent::deserialize_if_valid")]
    pub agent: Option<Agent>,
    /// When the lease lapses, if it does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
    /// How the holder came by it.
    pub how: ClaimKind,
}

impl Lease {
    /// Whether the lease is that of this author and agent. If either side names no agent, only the authors count.
    pub fn belongs_to(&self, author: &str, agent: Option<&Agent>) -> bool {
        self.holder == author && Agent::may_be_same(self.agent.as_ref(), agent)
    }

    /// Who holds it, in words for a message.
    pub fn holder_and_agent(&self) -> String {
        Agent::after_author(&self.holder, self.agent.as_ref())
    }

    /// Whether the lease has run out, so that others may claim the strand.
    pub fn has_lapsed(&self, now: Instant) -> bool {
        self.until.as_ref().is_some_and(|until| until.instant() <= now)
    }
}

/// How an author came by a lease.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ClaimKind {
    /// They held the strand already.
    Renewed,
    /// They took it in spite of its holder or assignee.
    Stolen,
    /// It was free. A word that this release does not know is read as this too.
    #[serde(other)]
    Claimed,
}

/// A strand's claim records, by token.
#[derive(Clone, Default)]
pub struct Claims(pub(crate) BTreeMap<String, ClaimRecord>);

impl Claims {
    /// The record in force, with its token. It is the last record of a chain.
    ///
    /// The chain starts at the granted record with the highest slot. If no record is granted, it starts at a record
    /// with no `after`. Each step goes to the record whose `after` names the current one. Wherever several records
    /// qualify, the earliest is chosen, and then the one with the smallest token.
    pub fn in_force(&self) -> Option<(&String, &ClaimRecord)> {
        // The sort is stable, so records of one instant stay in order of token.
        let mut earliest_first: Vec<_> = self.0.iter().collect();
        earliest_first.sort_by_key(|(_, record)| record.at.instant());

        // This finds the highest slot. On a tie `min_by_key` gives the earliest record, where `max_by_key` would give
        // the latest.
        let granted = earliest_first.iter().copied().filter(|(_, record)| record.granted);
        let mut current = granted.min_by_key(|(_, record)| Reverse(record.slot));

        let mut first_follower_of = HashMap::new();
        for (token, record) in earliest_first {
            first_follower_of.entry(record.after.as_ref()).or_insert((token, record));
        }
        loop {
            let current_token = current.map(|(token, _)| token);
            // Each follower is removed as it is used, so the loop ends even if records follow each other in a cycle.
            match first_follower_of.remove(&current_token) {
                Some(follower) => current = Some(follower),
                None => return current,
            }
        }
    }

    /// The lease of the record in force, unless that record ended a claim.
    pub fn current_lease(&self) -> Option<&Lease> {
        let (_, record) = self.in_force()?;
        record.lease.as_ref()
    }

    /// The slot that the next claim asks the relay for.
    ///
    /// Only granted records count. Rival claimants may have seen different provisional records, and they must all ask
    /// for the same slot, so that the relay grants it to only one of them.
    pub fn next_slot(&self) -> i64 {
        let granted = self.0.values().filter(|record| record.granted);
        let highest_slot = granted.map(|record| record.slot).max().unwrap_or(0);
        highest_slot.saturating_add(1)
    }

    /// The author and agent to whom the claim with this token lost the strand, in words for a message.
    ///
    /// `None` if the token is unknown, if the claim still stands, or if it ended with nobody taking the strand away.
    pub fn lost_to(&self, token: &str) -> Option<String> {
        if !self.0.contains_key(token) {
            return None;
        }

        let chain = self.chain_latest_first();
        let winner = match chain.iter().position(|(other_token, _)| *other_token == token) {
            // The claim is in the chain, so it took effect. The first later record that is not a renewal ended it.
            Some(position) => chain[..position].iter().rev().find(|(_, record)| !record.is_renewal()),
            // The claim is not in the chain, so a rival beat it. It counts as lost to the latest holder.
            None => chain.iter().find(|(_, record)| record.lease.is_some()),
        };
        let (_, record) = winner?;
        record.taker()
    }

    /// The renewals at the end of the chain that `renewal` makes needless, latest first.
    ///
    /// A granted one stays unless `renewal` is granted too, since the chain starts at the granted record.
    pub(crate) fn renewals_replaced_by(&self, renewal: &ClaimRecord) -> Vec<(&String, &ClaimRecord)> {
        let chain = self.chain_latest_first().into_iter();
        chain.take_while(|(_, record)| record.is_renewal() && (renewal.granted || !record.granted)).collect()
    }

    /// The record in force, then the one that it follows, and so on.
    fn chain_latest_first(&self) -> Vec<(&String, &ClaimRecord)> {
        let mut chain = Vec::new();
        let mut next = self.in_force();
        // Another replica may have written records that follow each other in a cycle, so the length is bounded.
        while let Some((token, record)) = next
            && chain.len() < self.0.len()
        {
            chain.push((token, record));
            next = record.after.as_ref().and_then(|earlier| self.0.get_key_value(earlier));
        }
        chain
    }

    /// The records that these have and `earlier` lacks, or has with other values.
    pub(crate) fn added_since<'a>(&'a self, earlier: &'a Self) -> impl Iterator<Item = &'a ClaimRecord> {
        let added = self.0.iter().filter(|&(token, record)| earlier.0.get(token) != Some(record));
        added.map(|(_, record)| record)
    }
}
