//! Copies changes from one document to another, which is how braid reaches any version of a strand but the latest.
//!
//! Loro can also turn a document back to an earlier version. But for prose it goes through the whole history each time,
//! which takes seconds on an old strand. Going forward costs only as much as the changes that are added.

use std::collections::HashMap;

use loro::{ExportMode, ID, IdSpan, PeerID, VersionVector};

use super::error::DocumentError;
use super::read::Document;

/// A replay of more operations than this may hold a long run of text. One character is one operation.
const MANY_OPERATIONS: i64 = 100_000;

impl Document {
    /// Brings `target` forward to `version` of this document.
    ///
    /// `target` must be at a version that `version` includes.
    pub(crate) fn replay_onto(&self, target: &mut Self, version: &VersionVector) -> Result<(), DocumentError> {
        // Loro 1.17 takes quadratic time over a long run of text, unless it loads a history with no branches into an
        // empty document. So it pays to start again, and to load as much as possible in that way.
        if operation_count(&target.missing_from(version)) > MANY_OPERATIONS {
            let unbranched = self.version_before_first_branch(version);
            if operation_count(&target.missing_from(&unbranched)) > MANY_OPERATIONS {
                *target = Self::default();
                self.copy_changes(target, &unbranched)?;
            }
        }
        self.copy_changes(target, version)
    }

    fn copy_changes(&self, target: &Self, version: &VersionVector) -> Result<(), DocumentError> {
        let missing = target.missing_from(version);
        if missing.is_empty() {
            return Ok(());
        }

        let update = self.loro.export(ExportMode::updates_in_range(missing))?;
        target.merge(&update)?;
        if target.loro.oplog_vv() != *version {
            return Err(DocumentError::MalformedUpdate);
        }
        Ok(())
    }

    /// The operations that `version` has and this document lacks.
    fn missing_from(&self, version: &VersionVector) -> Vec<IdSpan> {
        version.sub_iter(&self.loro.oplog_vv()).collect()
    }

    /// The start of the history of `version`, for as long as each change has only one that follows it.
    fn version_before_first_branch(&self, version: &VersionVector) -> VersionVector {
        // The changes that follow nothing are under `None`.
        let mut followers: HashMap<Option<PeerID>, Vec<PeerID>> = HashMap::new();
        for change in version.keys().filter_map(|&peer| self.loro.get_change(ID::new(peer, 0))) {
            let followed = change.deps.iter().next().map(|dependency| dependency.peer);
            followers.entry(followed).or_default().push(change.id.peer);
        }

        let mut unbranched = VersionVector::new();
        let mut last = None;
        while let Some(&[only_follower]) = followers.remove(&last).as_deref() {
            unbranched.insert(only_follower, version[&only_follower]);
            last = Some(only_follower);
        }
        unbranched
    }
}

fn operation_count(spans: &[IdSpan]) -> i64 {
    spans.iter().map(|span| i64::from(span.counter.end - span.counter.start)).sum()
}
