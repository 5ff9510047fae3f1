//! Gives a record from beads the meaning that it had there, or warns where braid's meaning differs.
//!
//! None of this applies to a line of braid's own export, which must come back as it was.

use super::fields::Fields;
use crate::{Edge, EdgeType, Status, StatusFields, Strand};

/// beads never offers a record as work while one of these is set.
const NOT_WORK_FLAGS: [&str; 3] = ["is_template", "ephemeral", "pinned"];

/// What a record's flags say about it. A strand has no such fields, so they are noted before the record is read.
#[derive(Clone, Copy, PartialEq)]
pub enum Flags {
    Ordinary,
    NotWork,
}

impl Flags {
    pub fn of(fields: &Fields<'_>) -> Self {
        let is_set = |flag| fields.peek(flag).is_some_and(|value| matches!(value.get(), "true" | "1"));
        if NOT_WORK_FLAGS.into_iter().any(is_set) { Self::NotWork } else { Self::Ordinary }
    }
}

/// Changes the strand so that it means what it did in beads. Returns a warning for each thing that it changed.
pub fn translate(strand: &mut Strand, flags: Flags) -> Vec<String> {
    let mut warnings = Vec::new();
    resolve_status_synonym(strand, &mut warnings);
    resolve_edge_type_synonyms(strand, &mut warnings);
    defer_what_beads_does_not_offer(strand, flags, &mut warnings);
    warnings
}

fn resolve_status_synonym(strand: &mut Strand, warnings: &mut Vec<String>) {
    let meant = strand.status.resolve_synonym();
    if meant != strand.status {
        warnings.push(format!("the status {:?} was read as {meant}", &*strand.status));
        strand.status = meant;
    }
}

/// Replaces each edge type that is a synonym, such as `blocked-by`, with braid's word for it.
///
/// An edge's type is a part of its key, so such an edge is taken out and put back under its new key.
fn resolve_edge_type_synonyms(strand: &mut Strand, warnings: &mut Vec<String>) {
    let has_synonym = |_key: &String, edge: &mut Edge| edge.r#type.resolve_synonym() != edge.r#type;
    let taken_out: Vec<(String, Edge)> = strand.dependencies.extract_if(.., has_synonym).collect();

    for (_old_key, mut edge) in taken_out {
        let meant = edge.r#type.resolve_synonym();
        warnings.push(format!("the edge type {:?} was read as {meant}", &*edge.r#type));
        edge.r#type = meant;
        strand.dependencies.entry(edge.key()).or_insert(edge);
    }
}

/// Defers a strand that braid would list as ready and beads would not. There are two such cases.
///
/// A record that is not work is deferred with no end. Examples are a template, and a *molecule*, which is a workflow
/// whose children are its steps. An open record with a `defer_until` is deferred until that time.
fn defer_what_beads_does_not_offer(strand: &mut Strand, flags: Flags, warnings: &mut Vec<String>) {
    let is_not_work = flags == Flags::NotWork || strand.issue_type.is_no_work_in_beads();
    let would_be_offered = strand.status != Status::IN_PROGRESS && strand.awake_from().is_some();

    if is_not_work && would_be_offered {
        strand.set_status_fields(StatusFields::with_status(Status::DEFERRED));
        warnings.push(
            "deferred with no end, since beads never offers such a record as work; that holds back its \
             children too, unless it is a molecule, and `braid undefer` wakes it"
                .to_owned(),
        );
    } else if strand.status == Status::OPEN && was_deferred_when_last_updated(strand) {
        strand.status = Status::DEFERRED;
        warnings.push("open with a defer_until, and so deferred until then".to_owned());
    }
}

/// Whether `defer_until` was still in the future when the strand was last updated.
///
/// This does not ask the clock, so that one file always gives the same strands. If that time has passed by now,
/// deferring the strand does no harm, since it is awake at once.
fn was_deferred_when_last_updated(strand: &Strand) -> bool {
    strand.defer_until.as_ref().is_some_and(|until| until.instant() > strand.updated_at.instant())
}

/// A warning for each word that the strand keeps, though it means something else in braid.
pub fn differences_in_meaning(strand: &Strand) -> Vec<String> {
    let mut warnings = Vec::new();

    let has_waits_for_edge = strand.dependencies.values().any(|edge| edge.r#type == EdgeType::WAITS_FOR);
    if has_waits_for_edge && !strand.is_closed() {
        let warning = "a waits-for edge blocks until its target is closed, where beads waits for the target's children";
        warnings.push(warning.to_owned());
    }
    if &*strand.status == "pinned" {
        warnings.push("the status pinned blocks what depends on it, which in beads it does not".to_owned());
    }
    warnings
}
