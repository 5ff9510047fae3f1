//! Warnings that many strands of one import may share, each given once.

use std::collections::BTreeMap;

use braid_base::error::{ENOUGH_TO_NAME, counted, list_first_few};

use crate::StrandId;

/// Collects warnings about strands, and groups the strands that got the same one.
#[derive(Debug, Default)]
pub struct GroupedWarnings {
    groups_by_warning: BTreeMap<String, Group>,
}

#[derive(Debug, Default)]
struct Group {
    strand_count: usize,
    /// Only as many as a message names.
    first_ids: Vec<StrandId>,
}

impl GroupedWarnings {
    /// Notes that `warning` applies to a strand.
    pub fn add(&mut self, id: &StrandId, warning: impl Into<String>) {
        let group = self.groups_by_warning.entry(warning.into()).or_default();
        group.strand_count += 1;
        if group.first_ids.len() < ENOUGH_TO_NAME {
            group.first_ids.push(id.clone());
        }
    }

    /// One message for each warning, as in `2 strands (a, b): …`.
    pub fn messages(&self) -> impl Iterator<Item = String> {
        self.groups_by_warning.iter().map(|(warning, group)| {
            let count = counted(group.strand_count, "strand");
            let ids = list_first_few(&group.first_ids);
            format!("{count} ({ids}): {warning}")
        })
    }
}
