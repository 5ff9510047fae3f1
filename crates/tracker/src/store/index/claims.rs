//! Claims as the store has them: the lease in force on each strand, and each [`LostClaim`] of this replica's authors.
//!
//! The table `holds` has the leases, and is derived from the documents. The table `own_claims` remembers which claims
//! were made here. No document says that, since two agents on different replicas may share a name. A *token* is the key
//! that identifies one claim in its strand's document.

use braid_base::error::Result;
use braid_core::{ChangeStamp, ClaimSlot, Claims, Instant, Lease, StrandId};
use braid_system::sqlite::{DatabaseError, Sql, micros, parse_json, text_column};
use jiff::SignedDuration;
use rusqlite::Row;

use crate::store::{Reader, Writer};

/// For this long after losing a claim, its author is told of the loss by `prime` and when they edit the strand.
const LOSS_IS_RECENT_FOR: SignedDuration = SignedDuration::from_hours(3 * 24);

/// A claim that was made on this replica, and that someone else has since beaten, taken over or ended.
pub struct LostClaim {
    /// The strand that it was on.
    pub id: StrandId,
    /// Who made it.
    pub author: String,
    /// Who it was lost to.
    pub taker: String,
}

impl LostClaim {
    fn read(row: &Row<'_>) -> rusqlite::Result<Self> {
        Ok(Self { id: text_column(row, 0)?, author: row.get(1)?, taker: row.get(2)? })
    }
}

impl Reader<'_> {
    /// The lease in force on a strand that is not closed. It may have lapsed.
    pub fn lease(&self, id: &str) -> Result<Option<Lease>> {
        let json: Option<String> = self.sql().one("SELECT json FROM holds WHERE id = ?", [id])?;
        match json {
            Some(json) => Ok(Some(parse_json(&json)?)),
            None => Ok(None),
        }
    }

    /// Whether the strand has a lease in force, and the relay granted it.
    pub fn is_claim_granted(&self, id: &str) -> Result<bool> {
        let is_granted = self.sql().one("SELECT granted FROM holds WHERE id = ?", [id])?;
        Ok(is_granted == Some(true))
    }

    /// The claims on this strand that were lost recently.
    pub fn claims_recently_lost_on(&self, id: &str, now: Instant) -> Result<Vec<LostClaim>> {
        let query = "SELECT id, author, lost_to FROM own_claims WHERE id = ? AND lost_at > ?";
        Ok(self.sql().all(query, (id, oldest_loss_to_report(now)), LostClaim::read)?)
    }

    /// The claims that this author lost recently, latest first.
    pub fn claims_recently_lost_by(&self, author: &str, now: Instant) -> Result<Vec<LostClaim>> {
        let query = "SELECT id, author, lost_to FROM own_claims WHERE lost_at > ? AND author = ? ORDER BY lost_at DESC";
        Ok(self.sql().all(query, (oldest_loss_to_report(now), author), LostClaim::read)?)
    }
}

/// The time before which a lost claim is no longer reported. It is in seconds since 1970, as `lost_at` is.
fn oldest_loss_to_report(now: Instant) -> i64 {
    (now - LOSS_IS_RECENT_FOR).as_secs()
}

impl Writer<'_> {
    /// Adds a claim record to a strand, as an ordinary edit. It does nothing if the id has no document.
    ///
    /// `slot` is provisional, except when a rotation copies a granted claim from the old skein.
    pub fn add_claim_record(
        &mut self,
        id: &str,
        token: &str,
        lease: &Lease,
        slot: ClaimSlot,
        stamp: &ChangeStamp<'_>,
    ) -> Result<()> {
        let Some(document) = self.document(id)? else {
            return Ok(());
        };
        let update = document.add_claim(token, lease, slot, stamp)?;
        self.save_edited(id, document, &update)
    }

    /// Remembers that `author` made the claim `token` on this replica, so that they can be told if it is lost. It
    /// replaces their previous claim on the strand. `claims` are all the strand's claims, including the new one.
    pub fn remember_own_claim(&mut self, id: &str, author: &str, token: &str, claims: &Claims) -> Result<()> {
        let insert = "INSERT OR REPLACE INTO own_claims (id, author, token) VALUES (?, ?, ?)";
        self.sql().execute(insert, (id, author, token))?;
        Ok(update_losses(self.sql(), id, claims)?)
    }
}

/// Saves a strand's lease in `holds`, and marks its lost claims in `own_claims`.
///
/// `is_open` means that the strand is neither closed nor deleted. Only then is the lease saved. Call this after
/// [`reindex_strand`](super::update::reindex_strand), which removes the old lease.
pub(in crate::store) fn index_claims(db: Sql<'_>, id: &str, claims: &Claims, is_open: bool) -> Result<()> {
    let Some((_, record)) = claims.in_force() else {
        return Ok(());
    };

    if is_open && let Some(lease) = &record.lease {
        let until = lease.until.as_ref().map(|until| micros(until.instant()));
        let insert = "INSERT INTO holds (id, until, granted, json) VALUES (?, ?, ?, ?)";
        db.execute(insert, (id, until, record.granted, serde_json::to_string(lease)?))?;
    }
    Ok(update_losses(db, id, claims)?)
}

/// Records, for each claim that was made here on this strand, who it is lost to, or that it is not lost.
fn update_losses(db: Sql<'_>, id: &str, claims: &Claims) -> Result<(), DatabaseError> {
    // A claim that was lost already keeps the time at which that was first seen.
    let mark_lost =
        "UPDATE own_claims SET lost_to = ?, lost_at = ifnull(lost_at, unixepoch()) WHERE id = ? AND token = ?";
    let mark_not_lost = "UPDATE own_claims SET lost_to = NULL, lost_at = NULL WHERE id = ? AND token = ?";

    let own_tokens: Vec<String> = db.all("SELECT token FROM own_claims WHERE id = ?", [id], |row| row.get(0))?;
    for token in &own_tokens {
        match claims.lost_to(token) {
            Some(taker) => db.execute(mark_lost, (taker, id, token))?,
            None => db.execute(mark_not_lost, (id, token))?,
        }
    }
    Ok(())
}
