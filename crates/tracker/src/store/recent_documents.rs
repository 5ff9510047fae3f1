//! Keeps the last few large documents that this process has saved, so that the next change to one need not load it.
//!
//! Loro decodes a snapshot only as far as it must. But to merge an update it reads the whole history, which for an old
//! strand takes many times as long as the rest of a write.
//!
//! A document is found by the very bytes that it was saved as. So it is never out of date, whoever has written to the
//! store since and whatever was rolled back, and all the process's connections can share it.

use std::collections::VecDeque;

use braid_core::{Document, SavedDocument};
use parking_lot::Mutex;

/// A document with fewer bytes than this is quick to load.
const MIN_DOCUMENT_BYTES: usize = 16 << 10;
/// The most bytes that the documents may have together. In memory they take many times as much.
const MAX_TOTAL_BYTES: usize = 1 << 20;

/// How a kept document compares with the bytes that it is kept under.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Likeness {
    Exact,
    /// It also has a bid, which is not saved unless it comes back from the log.
    WithBid,
}

struct Kept {
    saved: SavedDocument,
    likeness: Likeness,
    document: Document,
}

/// Oldest first.
static DOCUMENTS: Mutex<VecDeque<Kept>> = Mutex::new(VecDeque::new());

pub(super) fn keep(saved: &SavedDocument, likeness: Likeness, document: Document) {
    if !(MIN_DOCUMENT_BYTES..=MAX_TOTAL_BYTES).contains(&saved.size()) {
        return;
    }
    let mut documents = DOCUMENTS.lock();
    documents.push_back(Kept { saved: saved.clone(), likeness, document });
    while documents.iter().map(|kept| kept.saved.size()).sum::<usize>() > MAX_TOTAL_BYTES {
        documents.pop_front();
    }
}

/// Takes out a document that is kept under these bytes, if there is one.
pub(super) fn take(saved: &SavedDocument, likeness: Likeness) -> Option<Document> {
    let mut documents = DOCUMENTS.lock();
    let index = documents.iter().position(|kept| kept.likeness == likeness && kept.saved == *saved)?;
    documents.remove(index).map(|kept| kept.document)
}
