//! Updates a strand from an issue of another tracker, which has no place for many of a strand's fields.
//!
//! It is a merge of three: the strand as it is here, the issue in the file, and the strand
//! [as it was last imported](crate::Document::as_last_imported). Only what differs between the last two is taken.

use crate::Strand;

/// Which fields an issue has a value for, of those whose default or emptiness cannot show that.
///
/// An issue always carries its title. It carries prose and an external reference if they are not empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct CarriedFields {
    pub(super) status: bool,
    pub(super) priority: bool,
    pub(super) issue_type: bool,
    pub(super) assignee: bool,
    pub(super) labels: bool,
    pub(super) dependencies: bool,
    pub(super) created_at: bool,
    pub(super) created_by: bool,
}

/// One strand that is being updated from a file.
pub struct Reimport<'a> {
    /// What the file has.
    pub incoming: &'a Strand,
    /// Which of its fields count.
    pub carried: CarriedFields,
    /// What it had the last time.
    pub last_imported: &'a Strand,
    /// Whether someone holds the strand. Their claim lasts unless the issue has been closed.
    pub is_claimed: bool,
    /// Whether a field that has changed on both sides keeps the value that it has here.
    pub keeps_local_changes: bool,
}

impl Reimport<'_> {
    /// Brings the file's changes into `strand`. Returns the names of the fields that had changed on both sides.
    pub fn apply_to(&self, strand: &mut Strand) -> Vec<&'static str> {
        let mut conflicts = Vec::new();
        self.merge_progress(strand, &mut conflicts);
        self.merge_fields(strand, &mut conflicts);
        self.merge_members(strand);
        if self.incoming.updated_at.instant() > strand.updated_at.instant() {
            strand.updated_at = self.incoming.updated_at.clone();
        }
        conflicts
    }

    /// Merges the status and the assignee, which a claim decides.
    fn merge_progress(&self, strand: &mut Strand, conflicts: &mut Vec<&'static str>) {
        let Self { incoming, last_imported, carried, .. } = self;
        let is_newly_closed = incoming.is_closed() && !last_imported.is_closed();
        if self.is_claimed && !is_newly_closed {
            return;
        }

        let statuses = [&strand.status, &last_imported.status, &incoming.status];
        if carried.status && self.takes("status", statuses, conflicts) {
            let mut fields = incoming.status_fields();
            if strand.is_closed() && incoming.is_closed() && fields.close_reason.is_empty() {
                fields.close_reason.clone_from(&strand.close_reason);
            }
            strand.set_status_fields(fields);
        }
        if carried.assignee
            && self.takes("assignee", [&strand.assignee, &last_imported.assignee, &incoming.assignee], conflicts)
        {
            strand.assignee.clone_from(&incoming.assignee);
        }
    }

    fn merge_fields(&self, strand: &mut Strand, conflicts: &mut Vec<&'static str>) {
        let Self { incoming, last_imported: last, carried, .. } = self;
        self.merge_field("title", &mut strand.title, [&last.title, &incoming.title], conflicts);
        for ((name, text), ((_, last_text), (_, new_text))) in
            strand.prose_mut().zip(last.prose().zip(incoming.prose()))
        {
            // A short memory has no description, and must not keep that of a longer one.
            if !new_text.is_empty() || incoming.is_memory() {
                self.merge_field(name, text, [last_text, new_text], conflicts);
            }
        }
        if !incoming.external_ref.is_empty() {
            self.merge_field(
                "external_ref",
                &mut strand.external_ref,
                [&last.external_ref, &incoming.external_ref],
                conflicts,
            );
        }
        if carried.priority {
            self.merge_field("priority", &mut strand.priority, [&last.priority, &incoming.priority], conflicts);
        }
        if carried.issue_type {
            self.merge_field("type", &mut strand.issue_type, [&last.issue_type, &incoming.issue_type], conflicts);
        }

        if carried.created_at {
            strand.created_at = incoming.created_at.clone();
        }
        if carried.created_by {
            strand.created_by.clone_from(&incoming.created_by);
        }
    }

    /// Adds the labels, edges and comments that are new in the file, and removes the labels and edges that have gone.
    fn merge_members(&self, strand: &mut Strand) {
        let Self { incoming, last_imported: last, carried, .. } = self;
        strand.labels.extend(incoming.labels.difference(&last.labels).cloned());
        if carried.labels {
            strand.labels.retain(|label| incoming.labels.contains(label) || !last.labels.contains(label));
        }

        for (key, edge) in incoming.dependencies.iter().filter(|(key, _)| !last.dependencies.contains_key(*key)) {
            strand.dependencies.entry(key.clone()).or_insert_with(|| edge.clone());
        }
        if carried.dependencies {
            strand
                .dependencies
                .retain(|key, _| incoming.dependencies.contains_key(key) || !last.dependencies.contains_key(key));
        }

        strand.comments.extend(incoming.comments.clone());
    }

    fn merge_field<T: Clone + PartialEq>(
        &self,
        name: &'static str,
        field: &mut T,
        [last, new]: [&T; 2],
        conflicts: &mut Vec<&'static str>,
    ) {
        if self.takes(name, [field, last, new], conflicts) {
            field.clone_from(new);
        }
    }

    /// Whether to take a field's value from the file, given its value here, at the last import, and in the file.
    fn takes<T: PartialEq>(
        &self,
        name: &'static str,
        [here, last, new]: [&T; 3],
        conflicts: &mut Vec<&'static str>,
    ) -> bool {
        if new == last {
            return false;
        }
        let is_conflict = here != last && here != new;
        if is_conflict {
            conflicts.push(name);
        }
        !(is_conflict && self.keeps_local_changes)
    }
}
