//! The cut of a rotation: copying a skein's present state to its successor, with a record of
//! what was copied, from which any replica can later tell which of its own changes were not.

use std::collections::BTreeSet;

use braid_base::error::Result;
use braid_core::{ChangeStamp, Claims, Document, Strand, Time};
use schemars::JsonSchema;
use serde::Serialize;

use crate::store::{Presence, Reader, StoredDocument, Writer};
use braid_base::parallel;
use braid_log::LogKeys;

const CUT: &str = ":cut/";

/// One strand of the old skein, as it stands.
struct Old {
    id: String,
    live: Option<(Strand, String)>,
    claims: Claims,
    changes: BTreeSet<u64>,
}

impl Old {
    fn of(stored: Result<StoredDocument>) -> Result<Self> {
        let stored = stored?;
        let document = stored.load()?;
        let (strand, claims) = document.strand_and_claims()?.unzip();
        let live = strand.map(|strand| (strand.clone(), strand.to_json()));
        Ok(Self { id: stored.id, live, claims: claims.unwrap_or_default(), changes: document.change_ids() })
    }

    fn json(&self) -> Option<&str> {
        self.live.as_ref().map(|(_, json)| json.as_str())
    }

    /// The record is dated as the strand is, so that the copy's export line stays the same.
    fn carry_claim(&self, new: &mut Writer<'_>) -> Result<()> {
        let (Some((strand, _)), Some((token, claim))) = (&self.live, self.claims.in_force()) else { return Ok(()) };
        match &claim.lease {
            Some(hold) if !strand.is_closed() && new.lease(&self.id)?.as_ref() != Some(hold) => {
                let stamp = ChangeStamp { author: &hold.holder, time: &strand.updated_at, random: rand::random() };
                new.add_claim(&self.id, token, hold, claim.granted, &stamp)
            }
            _ => Ok(()),
        }
    }

    /// What earlier rotations copied is in this copy too, and a replica that missed several needs to know that.
    fn cut(&self, store: &Reader<'_>) -> Result<Vec<u8>> {
        let (_, earlier) = cut_of(store, &self.id)?;
        Ok(hash(self.json())
            .into_iter()
            .chain(self.changes.union(&earlier).flat_map(|peer| peer.to_be_bytes()))
            .collect())
    }
}

/// The hash of a strand as it was copied into this skein, and the changes that had gone into it.
fn cut_of(store: &Reader<'_>, id: &str) -> Result<([u8; 32], BTreeSet<u64>)> {
    let cut = store.fact(&format!("{CUT}{id}"))?.unwrap_or_default();
    let (copied, peers) = cut.split_first_chunk().map_or((hash(None), &[][..]), |(copied, peers)| (*copied, peers));
    Ok((copied, peers.as_chunks().0.iter().map(|peer| u64::from_be_bytes(*peer)).collect()))
}

fn hash(json: Option<&str>) -> [u8; 32] {
    blake3::hash(json.unwrap_or_default().as_bytes()).into()
}

fn lineage(old: &LogKeys) -> String {
    format!(":from/{}", old.address)
}

pub fn descends_from(new: &Reader<'_>, old: &LogKeys) -> Result<bool> {
    Ok(new.fact(&lineage(old))?.is_some())
}

/// Brings `new` up to date with what has changed in `old` since a revision. Repeating it is harmless.
pub fn copy(
    old: &Reader<'_>,
    keys: &LogKeys,
    since: i64,
    new: &mut Writer<'_>,
    author: &str,
    time: &Time,
) -> Result<()> {
    for (key, value) in old.facts_without_prefix(CUT)?.into_iter().chain([(lineage(keys), Vec::new())]) {
        new.set_fact(&key, &value)?;
    }
    let prepare = |stored| {
        let old = Old::of(stored)?;
        Ok((old.live.as_ref().map(|(strand, _)| Document::first_content(strand, 1)).transpose()?, old))
    };
    let source = old;
    source.documents_since(since, |documents| {
        parallel::map_in_order(documents, prepare, |prepared: Result<_>| {
            let (birth, old) = prepared?;
            let stamp = ChangeStamp { author, time, random: rand::random() };
            match (&old.live, birth, new.presence(&old.id)?) {
                // Nothing but updates that wait for a missing one.
                _ if old.changes.is_empty() => return Ok(()),
                (Some((strand, json)), Some(birth), Presence::Unknown) => new.insert(strand, json, &birth)?,
                (Some(_), ..) if new.export_line(&old.id)?.as_deref() == old.json() => {}
                (Some((strand, json)), ..) => _ = new.put(strand, json, &stamp)?,
                (None, _, Presence::Deleted) => {}
                (None, ..) => _ = new.delete(&old.id, &stamp)?,
            }
            old.carry_claim(new)?;
            new.set_fact(&format!("{CUT}{}", old.id), &old.cut(source)?)
        })
    })
}

/// What a replica of the old skein has that the new one lacks. Each list is sorted.
#[derive(Default, Serialize, JsonSchema)]
pub struct MissedChanges {
    /// Strands with changes that missed the cut.
    pub stragglers: Vec<String>,
    /// The stragglers that the new skein has other changes to, which an import would overwrite.
    pub changed_since: Vec<String>,
    /// Strands that were deleted here, but are in the new skein.
    pub missed_deletes: Vec<String>,
    /// Each straggler's export line.
    #[serde(skip)]
    pub lines: Vec<String>,
}

pub fn missed(old: &Reader<'_>, new: &Reader<'_>) -> Result<MissedChanges> {
    let mut missed = MissedChanges::default();
    old.documents_since(-1, |documents| {
        parallel::map_in_order(documents, Old::of, |old| {
            let old = old?;
            let (copied, peers) = cut_of(new, &old.id)?;
            let now = new.export_line(&old.id)?;
            if old.changes.is_subset(&peers) || hash(old.json()) == copied || now.as_deref() == old.json() {
                return Ok(());
            }
            let Some((_, json)) = old.live else {
                missed.missed_deletes.push(old.id);
                return Ok(());
            };
            if hash(now.as_deref()) != copied || !peers.is_subset(&old.changes) {
                missed.changed_since.push(old.id.clone());
            }
            missed.stragglers.push(old.id);
            missed.lines.push(json);
            Ok(())
        })
    })?;
    for list in [&mut missed.stragglers, &mut missed.changed_since, &mut missed.missed_deletes, &mut missed.lines] {
        list.sort();
    }
    Ok(missed)
}
