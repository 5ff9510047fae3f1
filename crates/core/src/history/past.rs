//! Makes copies of a document as it was at earlier versions.

use loro::{Frontiers, VersionVector};

use crate::{Document, DocumentError};

/// Gives a document's earlier versions, one after another. Each is made from the one before, where it can be.
pub(super) struct Past<'a> {
    source: &'a Document,
    /// The version that was last asked for.
    current: Document,
    /// A version from before the history last branched. It saves starting from nothing to reach another branch.
    trunk: Document,
}

impl<'a> Past<'a> {
    pub(super) fn of(source: &'a Document) -> Self {
        Self { source, current: Document::default(), trunk: Document::default() }
    }

    /// The document as it was when these were its last operations.
    pub(super) fn at(&mut self, frontiers: &Frontiers) -> Result<&Document, DocumentError> {
        let version = self.source.loro.frontiers_to_vv(frontiers).ok_or(DocumentError::MalformedUpdate)?;

        let current_version = self.current.loro.oplog_vv();
        if !version.includes_vv(&current_version) {
            self.go_back_to(&version.intersection(&current_version))?;
        }
        self.source.replay_onto(&mut self.current, &version)?;
        Ok(&self.current)
    }

    fn go_back_to(&mut self, version: &VersionVector) -> Result<(), DocumentError> {
        if !version.includes_vv(&self.trunk.loro.oplog_vv()) {
            self.trunk = Document::default();
        }
        self.source.replay_onto(&mut self.trunk, version)?;
        self.current = Document { loro: self.trunk.loro.fork() };
        Ok(())
    }
}
