//! Updates a strand from an issue of another tracker, which has no place for many of a strand's fields.

use crate::document::layout;
use crate::history::Provenance;
use crate::{Status, Strand};

/// Which fields an issue has a value for, of those whose default or emptiness cannot show that.
///
/// An issue always carries its title. It carries prose and an external reference if they are not empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct CarriedFields {
    pub(super) status: bool,
    /// Whether its `open` means no more than "not closed".
    pub(super) has_only_two_statuses: bool,
    pub(super) priority: bool,
    pub(super) issue_type: bool,
    pub(super) assignee: bool,
    pub(super) labels: bool,
    pub(super) dependencies: bool,
    pub(super) created_at: bool,
    pub(super) created_by: bool,
}

impl CarriedFields {
    /// The strand `existing`, with what `incoming` carries.
    ///
    /// What `incoming` lacks is removed only if it came from an import, and not if someone set it here. Comments are
    /// never removed. A claim lasts unless the issue is closed.
    pub fn update(self, existing: &Strand, incoming: Strand, provenance: &Provenance, is_claimed: bool) -> Strand {
        let mut updated = existing.clone();
        let keeps_claim = is_claimed && !incoming.is_closed();
        if !keeps_claim {
            self.update_status(&mut updated, &incoming);
            let is_set_here = incoming.assignee.is_empty() && provenance.was_edited(layout::ASSIGNEE);
            if self.assignee && !is_set_here && !(is_claimed && incoming.assignee.is_empty()) {
                updated.assignee.clone_from(&incoming.assignee);
            }
        }
        self.update_plain_fields(&mut updated, &incoming);

        if self.labels {
            updated.labels.retain(|label| provenance.was_edited(&format!("{}{label}", layout::LABEL_PREFIX)));
        }
        updated.labels.extend(incoming.labels);

        if self.dependencies {
            let is_set_here = |key: &str| provenance.was_edited(&format!("{}{key}", layout::EDGE_PREFIX));
            updated.dependencies.retain(|key, _edge| incoming.dependencies.contains_key(key) || is_set_here(key));
        }
        for (key, edge) in incoming.dependencies {
            updated.dependencies.entry(key).or_insert(edge);
        }
        updated.comments.extend(incoming.comments);
        updated
    }

    fn update_status(self, updated: &mut Strand, incoming: &Strand) {
        let says_only_not_closed =
            self.has_only_two_statuses && incoming.status == Status::OPEN && !updated.is_closed();
        if self.status && incoming.status != updated.status && !says_only_not_closed {
            updated.set_status_fields(incoming.status_fields());
        }
    }

    fn update_plain_fields(self, updated: &mut Strand, incoming: &Strand) {
        updated.title.clone_from(&incoming.title);
        for ((_, text), (_, new_text)) in updated.prose_mut().zip(incoming.prose()) {
            // A short memory has no description, and must not keep that of a longer one.
            if !new_text.is_empty() || incoming.is_memory() {
                text.clone_from(new_text);
            }
        }
        if !incoming.external_ref.is_empty() {
            updated.external_ref.clone_from(&incoming.external_ref);
        }

        if self.priority {
            updated.priority = incoming.priority;
        }
        if self.issue_type {
            updated.issue_type = incoming.issue_type.clone();
        }
        if self.created_at {
            updated.created_at = incoming.created_at.clone();
        }
        if self.created_by {
            updated.created_by.clone_from(&incoming.created_by);
        }
        if incoming.updated_at.instant() > updated.updated_at.instant() {
            updated.updated_at = incoming.updated_at.clone();
        }
    }
}
