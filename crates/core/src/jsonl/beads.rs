//! Gives a record from beads the meaning that it had there, or says where braid's differs.
//!
//! None of this applies to a line of braid's own export, which must come back as it was.

use super::fields::Fields;
use crate::{Edge, EdgeType, Status, StatusFields, Strand};

/// Flags with which beads never offers a record as work.
const NOT_WORK: [&str; 3] = ["is_template", "ephemeral", "pinned"];

pub fn is_flagged_as_no_work(fields: &Fields<'_>) -> bool {
    NOT_WORK.iter().any(|flag| fields.peek(flag).is_some_and(|value| matches!(value.get(), "true" | "1")))
}

/// Changes the strand where it has to, and returns a remark for each thing that it changed.
pub fn translate(strand: &mut Strand, is_flagged_as_no_work: bool) -> Vec<String> {
    let mut remarks = Vec::new();
    let status = strand.status.resolve_synonym();
    if status != strand.status {
        remarks.push(format!("the status {:?} was read as {status}", &*strand.status));
        strand.status = status;
    }
    let synonyms = strand.dependencies.extract_if(.., |_, edge| edge.r#type.resolve_synonym() != edge.r#type);
    for (_, written) in synonyms.collect::<Vec<_>>() {
        let meant = Edge { r#type: written.r#type.resolve_synonym(), ..written.clone() };
        remarks.push(format!("the edge type {:?} was read as {}", &*written.r#type, meant.r#type));
        strand.dependencies.entry(meant.key()).or_insert(meant);
    }

    let is_work = !is_flagged_as_no_work && !strand.issue_type.is_no_work_in_beads();
    let will_be_offered = strand.status != Status::IN_PROGRESS && strand.awake_from().is_some();
    // The clock is not asked, so that one file always gives the same strands. A deferral that has ended holds nothing back.
    let is_snoozed = strand.defer_until.as_ref().is_some_and(|until| until.instant() > strand.updated_at.instant());
    if will_be_offered && !is_work {
        strand.set_status_fields(StatusFields::with_status(Status::DEFERRED));
        remarks.push(
            "deferred with no end, since beads never offers such a record as work; that holds back its \
             children too, unless it is a molecule, and `braid undefer` wakes it"
                .to_owned(),
        );
    } else if strand.status == Status::OPEN && is_snoozed {
        strand.status = Status::DEFERRED;
        remarks.push("open with a defer_until, and so deferred until then".to_owned());
    }
    remarks
}

/// A remark for each word that the strand keeps, though it means something else here.
pub fn differences(strand: &Strand) -> Vec<String> {
    let has_edge = |r#type: &EdgeType| strand.dependencies.values().any(|edge| edge.r#type == *r#type);
    let mut remarks = Vec::new();
    if !strand.is_closed() && has_edge(&EdgeType::WAITS_FOR) {
        remarks.push("a waits-for edge blocks until its target is closed, where beads waits for the target's children");
    }
    if &*strand.status == "pinned" {
        remarks.push("the status pinned blocks what depends on it, which in beads it does not");
    }
    remarks.into_iter().map(str::to_owned).collect()
}
