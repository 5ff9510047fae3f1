//! Copies a skein's present state to its successor.

use braid_base::error::Result;
use braid_base::parallel;
use braid_core::{ChangeStamp, ClaimSlot, Document, FIRST_GENERATION, Time};
use braid_log::LogKeys;

use super::facts::{COPY_RECORD_PREFIX, CopyRecord, hash_export_line, record_descent};
use super::old_strand::{LiveStrand, OldStrand};
use crate::store::{Presence, Reader, StoredDocument, Writer};

/// Copies to `new` the facts of `old`, and the strands that have changed there since `after_revision`. With no
/// revision, it copies every strand.
///
/// Repeating it is harmless, so a rotation that was interrupted can simply run again.
pub(crate) fn copy_skein(
    old: &Reader<'_>,
    old_keys: &LogKeys,
    after_revision: Option<i64>,
    new: &mut Writer<'_>,
    author: &str,
    time: &Time,
) -> Result<()> {
    // A `CopyRecord` is a fact that says which changes of a strand a rotation copied. Those that earlier rotations left
    // in `old` are skipped here, since `PreparedCopy::save` merges them into the new ones.
    for (key, value) in old.facts_without_prefix(COPY_RECORD_PREFIX)? {
        new.set_fact(&key, &value)?;
    }
    record_descent(new, old_keys)?;

    old.documents_since(after_revision, |documents| {
        parallel::map_in_order(
            documents,
            |stored| PreparedCopy::new(stored?),
            |prepared| {
                let stamp = ChangeStamp { author, agent: None, time, random: rand::random() };
                prepared?.save(old, new, &stamp)
            },
        )
    })
}

/// A strand whose old document has been decoded and whose new one has been built. It is yet to be saved.
struct PreparedCopy {
    source: OldStrand,
    /// The update that starts its document in the new skein. `None` if the strand has been deleted.
    first_content: Option<Vec<u8>>,
}

impl PreparedCopy {
    fn new(stored: StoredDocument) -> Result<Self> {
        let source = OldStrand::load(stored)?;
        let first_content = match &source.live {
            Some(live) => Some(Document::first_content(&live.strand, FIRST_GENERATION)?),
            None => None,
        };
        Ok(Self { source, first_content })
    }

    /// Copies the strand and its claim to `new`, or marks it as deleted there. Then records which changes were copied.
    fn save(self, old: &Reader<'_>, new: &mut Writer<'_>, stamp: &ChangeStamp<'_>) -> Result<()> {
        let Self { source, first_content } = self;
        // A document with no applied changes holds only updates that wait for a missing one. There is nothing to copy.
        if source.change_ids.is_empty() {
            return Ok(());
        }

        if let Some(live) = &source.live
            && let Some(first_content) = &first_content
        {
            copy_content(new, &source.id, live, first_content, stamp)?;
            copy_claim(new, &source.id, live)?;
        } else if !matches!(new.presence(&source.id)?, Presence::Deleted) {
            new.delete(&source.id, stamp)?;
        }

        // The record also lists the changes that earlier rotations copied. A replica that has missed several rotations
        // needs them, to tell which of its changes are in this skein.
        let mut change_ids = CopyRecord::read(old, &source.id)?.change_ids;
        change_ids.extend(&source.change_ids);
        let record = CopyRecord { line_hash: hash_export_line(source.export_line()), change_ids };
        record.write(new, &source.id)
    }
}

/// Adds the strand to the new skein, or updates an earlier copy that it no longer matches.
fn copy_content(
    new: &mut Writer<'_>,
    id: &str,
    live: &LiveStrand,
    first_content: &[u8],
    stamp: &ChangeStamp<'_>,
) -> Result<()> {
    if matches!(new.presence(id)?, Presence::Unknown) {
        return new.insert(&live.strand, &live.export_line, first_content);
    }
    if new.export_line(id)?.as_ref() != Some(&live.export_line) {
        new.put(&live.strand, &live.export_line, stamp)?;
    }
    Ok(())
}

/// Gives the copy the claim that is in force on the strand, unless it has that already.
fn copy_claim(new: &mut Writer<'_>, id: &str, live: &LiveStrand) -> Result<()> {
    let Some((token, claim)) = live.claims.in_force() else {
        return Ok(());
    };
    let Some(lease) = &claim.lease else {
        return Ok(());
    };
    if live.strand.is_closed() || new.lease(id)?.as_ref() == Some(lease) {
        return Ok(());
    }

    // The claim is dated as the strand is, so that the copy's export line stays the same.
    let stamp = ChangeStamp {
        author: &lease.holder,
        agent: lease.agent.as_ref(),
        time: &live.strand.updated_at,
        random: rand::random(),
    };
    let slot = if claim.granted { ClaimSlot::GrantedNext } else { ClaimSlot::Provisional };
    new.add_claim_record(id, token, lease, slot, &stamp)?;
    Ok(())
}
