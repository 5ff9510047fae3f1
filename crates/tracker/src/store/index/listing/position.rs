//! A strand's *position* in a listing: bytes that sort as the listing does.
//!
//! A page's cursor holds one, so a listing can go on from there even after writes.

use std::ops::Range;

use braid_base::error::Result;
use braid_core::search::fold_case;
use braid_core::{Strand, id_sort_key};
use braid_system::sqlite::DatabaseError;

use super::selection::{Selection, SortKey};
use crate::store::Reader;

/// Where a [rank](Strand::sort_key) has the time of creation.
const CREATION_BYTES: Range<usize> = 8..Strand::SORT_KEY_ID_OFFSET;
/// Titles are compared only this far, which keeps a cursor short.
const MAX_TITLE_BYTES: usize = 100;

/// A strand that a listing's SQL has found.
pub(super) struct FoundStrand {
    pub number: i64,
    /// Its [`Strand::sort_key`].
    pub rank: Vec<u8>,
    /// How well it matches the selection's words. It is positive, and higher is better.
    pub relevance: f64,
}

impl FoundStrand {
    pub fn id(&self) -> Result<&str, DatabaseError> {
        let bytes = self.rank.get(Strand::SORT_KEY_ID_OFFSET..).unwrap_or_default();
        str::from_utf8(bytes).map_err(DatabaseError::damaged)
    }

    /// Its position in the selection's order.
    pub fn position(&self, reader: &Reader<'_>, selection: &Selection) -> Result<Vec<u8>> {
        let id = self.id()?;
        let mut position = self.sorted_value(reader, selection)?;
        position.extend(self.rank.iter().take(Strand::SORT_KEY_ID_OFFSET));
        position.extend(id_sort_key(id));

        if selection.is_reversed {
            // Without an end mark, an id would still come before those that start with it.
            position.push(0);
            position = inverted(&position);
        }
        Ok(position)
    }

    /// What it is sorted by before its rank.
    fn sorted_value(&self, reader: &Reader<'_>, selection: &Selection) -> Result<Vec<u8>> {
        let db = reader.sql();
        Ok(match selection.sort {
            // The bits of a positive float sort as the float does.
            None if selection.words.is_some() => inverted(&self.relevance.to_be_bytes()),
            None | Some(SortKey::Priority) => Vec::new(),
            Some(SortKey::Created) => inverted(self.rank.get(CREATION_BYTES).unwrap_or_default()),
            Some(SortKey::Updated) => {
                let time = db.one("SELECT updated_at FROM updates WHERE n = ?", [self.number])?;
                highest_first(time.unwrap_or_default())
            }
            Some(SortKey::Title) => {
                let title = db.one::<String>("SELECT json ->> 'title' FROM records WHERE n = ?", [self.number])?;
                let mut bytes = fold_case(&title.unwrap_or_default()).into_bytes();
                bytes.truncate(MAX_TITLE_BYTES);
                bytes.push(0);
                bytes
            }
            Some(SortKey::Frees) => highest_first(reader.freed_by(self.id()?, selection.now)?.len() as i64),
        })
    }
}

/// The start of a rank or a position that its whole *family* shares: all up to and including the first dot of the id.
///
/// The index has families in the right order. Only within one does it put `.10` before `.2`.
pub(super) fn family_of(rank: &[u8]) -> &[u8] {
    let id = rank.get(Strand::SORT_KEY_ID_OFFSET..).unwrap_or_default();
    match id.iter().position(|byte| *byte == b'.') {
        Some(dot) => &rank[..=Strand::SORT_KEY_ID_OFFSET + dot],
        None => rank,
    }
}

fn highest_first(number: i64) -> Vec<u8> {
    // With its sign bit flipped, a signed number's big-endian bytes sort as the number does.
    inverted(&(number ^ i64::MIN).to_be_bytes())
}

/// Bytes that sort the other way round.
fn inverted(bytes: &[u8]) -> Vec<u8> {
    bytes.iter().map(|byte| !byte).collect()
}
