//! Claims as the store has them: the lease in force on each strand, and the [`OwnClaim`]s that were made here.
//!
//! The tables `holds` and `hold_agents` have the leases, and are derived from the documents. The tables `own_claims`
//! and `agent_claims` remember which claims were made here. No document says that, since two agents on different
//! replicas may share a name. A *token* is the key that identifies one claim in its strand's document.
//!
//! The first table of each pair is kept exactly as a release of format 1 expects it, since one may share the store.

use braid_base::error::Result;
use braid_core::{Agent, ChangeStamp, ClaimSlot, Claims, Instant, Lease, StrandId};
use braid_system::sqlite::{DatabaseError, Sql, micros, parse_json, text_column};
use jiff::SignedDuration;
use rusqlite::Row;

use crate::store::{Reader, Writer};

/// For this long after losing a claim, its agent is told of the loss by `prime` and when they edit the strand.
const LOSS_IS_RECENT_FOR: SignedDuration = SignedDuration::from_hours(3 * 24);

/// The latest claim that one agent made on a strand from this replica.
pub struct OwnClaim {
    /// Who made it.
    pub author: String,
    /// Which of their agents made it, if the claim names one.
    pub agent: Option<Agent>,
    /// Who has beaten it, taken it over or ended it, if someone did so recently.
    pub lost_to: Option<String>,
}

impl OwnClaim {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self { author: row.get(0)?, agent: agent_column(row, 1)?, lost_to: row.get(2)? })
    }
}

/// Reads a column that is null or empty for no agent.
fn agent_column(row: &Row<'_>, index: usize) -> rusqlite::Result<Option<Agent>> {
    let name: Option<String> = row.get(index)?;
    Ok(name.and_then(|name| name.try_into().ok()))
}

impl Reader<'_> {
    /// The lease in force on a strand that is not closed. It may have lapsed.
    pub fn lease(&self, id: &str) -> Result<Option<Lease>> {
        let Some(json) = self.sql().one::<String>("SELECT json FROM holds WHERE id = ?", [id])? else {
            return Ok(None);
        };
        Ok(Some(Lease { agent: self.agent_of_lease(id)?, ..parse_json(&json)? }))
    }

    fn agent_of_lease(&self, id: &str) -> Result<Option<Agent>> {
        let query = "SELECT agent FROM hold_agents JOIN documents USING (id, revision) WHERE id = ?";
        if let Some(agent) = self.first_row(query, [id], |row| agent_column(row, 0))? {
            return Ok(agent);
        }

        // A release of format 1 was the last to save this document, so only the document itself can say.
        let Some((_, claims)) = self.strand_and_claims(id)? else {
            return Ok(None);
        };
        Ok(claims.current_lease().and_then(|lease| lease.agent.clone()))
    }

    /// The first strands that have a lease, most urgent first.
    pub fn first_held_ids(&self, max_strands: u32) -> Result<Vec<StrandId>> {
        let query = "SELECT id FROM holds CROSS JOIN strands USING (id) ORDER BY rank LIMIT ?";
        Ok(self.sql().all(query, [max_strands], |row| text_column(row, 0))?)
    }

    /// Whether the strand has a lease in force, and the relay granted it.
    pub fn is_claim_granted(&self, id: &str) -> Result<bool> {
        let is_granted = self.sql().one("SELECT granted FROM holds WHERE id = ?", [id])?;
        Ok(is_granted == Some(true))
    }

    /// The claims that were made on this strand from this replica, latest first.
    pub fn own_claims_on(&self, id: &str, now: Instant) -> Result<Vec<OwnClaim>> {
        let query =
            "SELECT author, agent, iif(lost_at > ?, lost_to, NULL) FROM agent_claims WHERE id = ? ORDER BY n DESC";
        Ok(self.sql().all(query, (oldest_loss_to_report(now), id), OwnClaim::read)?)
    }

    /// The strands on which some agent of this author lost a claim recently, latest first.
    pub fn strands_recently_lost_by(&self, author: &str, now: Instant) -> Result<Vec<StrandId>> {
        let query =
            "SELECT id FROM agent_claims WHERE lost_at > ? AND author = ? GROUP BY id ORDER BY max(lost_at) DESC";
        Ok(self.sql().all(query, (oldest_loss_to_report(now), author), |row| text_column(row, 0))?)
    }
}

/// The time before which a lost claim is no longer reported. It is in seconds since 1970, as `lost_at` is.
fn oldest_loss_to_report(now: Instant) -> i64 {
    (now - LOSS_IS_RECENT_FOR).as_secs()
}

impl Writer<'_> {
    /// Adds a claim record to a strand, as an ordinary edit, and returns its token. It does nothing if the id has no
    /// document.
    ///
    /// `slot` is not a granted one, except when a rotation copies a granted claim from the old skein.
    pub fn add_claim_record(
        &mut self,
        id: &str,
        token: &str,
        lease: &Lease,
        slot: ClaimSlot,
        stamp: &ChangeStamp<'_>,
    ) -> Result<String> {
        let Some(document) = self.document_to_edit(id)? else {
            return Ok(token.to_owned());
        };
        let earlier_changes = document.change_ids();
        let added = document.add_claim(token, lease, slot, stamp)?;
        self.save_edited(id, document, &earlier_changes, &added.update)?;
        Ok(added.token)
    }

    /// Remembers that the claim `token` was made on this replica, so that its holder can be told if it is lost. It
    /// replaces the same agent's previous claim on the strand. `claims` are all the strand's claims, with the new one.
    pub fn remember_own_claim(&mut self, id: &str, token: &str, lease: &Lease, claims: &Claims) -> Result<()> {
        // A trigger copies this row to `agent_claims`, with no agent.
        let insert = "INSERT OR REPLACE INTO own_claims (id, author, token) VALUES (?, ?, ?)";
        self.sql().execute(insert, (id, &lease.holder, token))?;

        if let Some(agent) = &lease.agent {
            let set_agent = "UPDATE OR REPLACE agent_claims SET agent = ? WHERE id = ? AND token = ?";
            self.sql().execute(set_agent, (agent.as_str(), id, token))?;
        }
        Ok(update_losses(self.sql(), id, claims)?)
    }
}

/// Saves a strand's lease, and marks its lost claims.
///
/// `is_open` means that the strand is neither closed nor deleted. Only then is the lease saved. Call this after
/// [`reindex_strand`](super::update::reindex_strand), which removes the old lease.
pub(in crate::store) fn index_claims(db: Sql<'_>, id: &str, claims: &Claims, is_open: bool) -> Result<()> {
    let Some((_, record)) = claims.in_force() else {
        return Ok(());
    };

    if is_open && let Some(lease) = &record.lease {
        let until = lease.until.as_ref().map(|until| micros(until.instant()));
        let without_agent = Lease { agent: None, ..lease.clone() };
        let insert = "INSERT INTO holds (id, until, granted, json) VALUES (?, ?, ?, ?)";
        db.execute(insert, (id, until, record.granted, serde_json::to_string(&without_agent)?))?;

        let insert = "INSERT OR REPLACE INTO hold_agents (id, revision, agent)
                      SELECT id, revision, ? FROM documents WHERE id = ?";
        db.execute(insert, (lease.agent.as_ref().map(Agent::as_str), id))?;
    } else {
        db.execute("DELETE FROM hold_agents WHERE id = ?", [id])?;
    }
    Ok(update_losses(db, id, claims)?)
}

/// Records, for each claim that was made here on this strand, who it is lost to, or that it is not lost.
fn update_losses(db: Sql<'_>, id: &str, claims: &Claims) -> Result<(), DatabaseError> {
    let own_tokens: Vec<String> = db.all("SELECT token FROM agent_claims WHERE id = ?", [id], |row| row.get(0))?;
    for token in &own_tokens {
        let taker = claims.lost_to(token);
        for table in ["own_claims", "agent_claims"] {
            // A claim that was lost already keeps the time at which that was first seen.
            let update = format!(
                "UPDATE {table} SET lost_to = ?1, lost_at = iif(?1 IS NULL, NULL, ifnull(lost_at, unixepoch()))
                 WHERE id = ?2 AND token = ?3"
            );
            db.execute(&update, (&taker, id, token))?;
        }
    }
    Ok(())
}
