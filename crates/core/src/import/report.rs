//! What an import has to tell the user about lines that it accepted.

use std::collections::BTreeMap;

use braid_base::text::shortened;

use crate::limits;

/// Real files have about forty fields that braid drops. Past this many names, the rest are counted together.
const MAX_DROPPED_NAMES: usize = 200;

/// What there is to tell about one line.
#[derive(Default)]
pub struct LineReport {
    pub dropped_fields: DroppedFields,
    /// Each of these is shown with the line's number.
    pub warnings: Vec<String>,
    /// Many strands may get the same one of these, so each is shown once, with the strands' ids.
    pub grouped_warnings: Vec<String>,
}

/// How often each field that has no place in a strand held a value.
#[derive(Debug, Default)]
pub struct DroppedFields {
    counts: BTreeMap<String, usize>,
}

impl DroppedFields {
    /// Adds `count` to the total for a field. Once `MAX_DROPPED_NAMES` names are known, any new one counts as
    /// `(others)`.
    pub(super) fn add(&mut self, name: &str, count: usize) {
        let name = shortened(name, limits::NAME.max);
        let has_room = self.counts.len() < MAX_DROPPED_NAMES || self.counts.contains_key(&name);
        let name = if has_room { name } else { "(others)".to_owned() };
        *self.counts.entry(name).or_default() += count;
    }

    /// The counts, by field name.
    pub fn into_counts(self) -> BTreeMap<String, usize> {
        self.counts
    }
}
