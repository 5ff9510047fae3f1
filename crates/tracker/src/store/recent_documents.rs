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
/// The most bytes that the documents may have together. In memory they take some thirty times as much.
const MAX_TOTAL_BYTES: usize = 1 << 20;

/// Oldest first.
static DOCUMENTS: Mutex<VecDeque<(SavedDocument, Document)>> = Mutex::new(VecDeque::new());

/// Keeps a document, which must be just what `saved` encodes.
pub(super) fn keep(saved: &SavedDocument, document: Document) {
    if !(MIN_DOCUMENT_BYTES..=MAX_TOTAL_BYTES).contains(&saved.size()) {
        return;
    }
    let mut documents = DOCUMENTS.lock();
    documents.push_back((saved.clone(), document));
    while documents.iter().map(|(saved, _)| saved.size()).sum::<usize>() > MAX_TOTAL_BYTES {
        documents.pop_front();
    }
}

/// Takes out the document that was saved as these bytes, if it is still kept.
pub(super) fn take(saved: &SavedDocument) -> Option<Document> {
    let mut documents = DOCUMENTS.lock();
    let index = documents.iter().position(|(kept, _)| kept == saved)?;
    let (_, document) = documents.remove(index)?;
    Some(document)
}
