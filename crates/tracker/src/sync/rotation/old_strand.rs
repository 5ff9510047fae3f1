//! A strand of the skein that is being rotated, read out of its document.

use std::collections::BTreeSet;

use braid_base::error::Result;
use braid_core::{Claims, Strand};

use crate::store::StoredDocument;

/// One strand of the old skein, as it stands.
pub(super) struct OldStrand {
    pub(super) id: String,
    /// `None` if it has been deleted.
    pub(super) live: Option<LiveStrand>,
    /// The ids of all the changes that its document has applied.
    pub(super) change_ids: BTreeSet<u64>,
}

/// What a strand that has not been deleted holds.
pub(super) struct LiveStrand {
    pub(super) strand: Strand,
    pub(super) export_line: String,
    pub(super) claims: Claims,
}

impl OldStrand {
    /// Loads the document, which is slow, so callers do this on several threads.
    pub(super) fn load(stored: StoredDocument) -> Result<Self> {
        let document = stored.load()?;
        let mut live = None;
        if let Some((strand, claims)) = document.strand_and_claims()? {
            let export_line = strand.to_json();
            live = Some(LiveStrand { strand, export_line, claims });
        }
        Ok(Self { id: stored.id, live, change_ids: document.change_ids() })
    }

    pub(super) fn export_line(&self) -> Option<&str> {
        self.live.as_ref().map(|live| live.export_line.as_str())
    }
}
