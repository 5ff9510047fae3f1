//! Asks before an action undoes something that its form did not show: a live claim, or someone else's newer value.
//!
//! The action is run first, and the strand is compared with what it was. So no action needs rules of its own.

use braid_base::error::Result;
use braid_core::{Lease, Strand};
use braid_tracker::ops::{Edit, View};

use crate::web::action::{AGREEMENT_FIELD, ActionOutcome, Answer, Question};
use crate::web::fields::{Fields, without_line_ends};
use crate::web::markup::one_line;

/// Runs an action. If it has effects that the person has not agreed to, it is taken back, and they are asked.
pub(in crate::web) fn apply_or_ask(
    edit: &mut Edit<'_, '_>,
    form: &Fields,
    apply: fn(&mut Edit<'_, '_>, &Fields) -> Result<ActionOutcome>,
) -> Result<Answer> {
    let before = HeldStrand::read(&edit.view(), form.text("id"))?;
    let mut outcome = apply(edit, form)?;
    if !edit.has_changed_strands() {
        return Ok(Answer::Done(ActionOutcome { next_page: outcome.next_page, ..ActionOutcome::no_change() }));
    }
    let (Some(before), Some(after)) = (before, HeldStrand::read(&edit.view(), form.text("id"))?) else {
        return Ok(Answer::Done(outcome));
    };

    let mut effects = replaced_values(form, &before.strand, &after.strand);
    if !form.has(AGREEMENT_FIELD) {
        outcome.warnings.extend(effects);
        return Ok(Answer::Done(outcome));
    }
    effects.extend(ended_claim(&edit.view(), &before, &after)?);

    let question = if effects.is_empty() { None } else { Question::unless_agreed(effects.join(" "), form) };
    let Some(question) = question else {
        return Ok(Answer::Done(outcome));
    };
    edit.discard_changes();
    Ok(Answer::Ask(question))
}

/// A strand, and the lease on it if that has not lapsed.
struct HeldStrand {
    strand: Strand,
    live_lease: Option<Lease>,
}

impl HeldStrand {
    /// `None` unless a strand has exactly this id, which is how pages send it.
    fn read(view: &View<'_>, id: &str) -> Result<Option<Self>> {
        let live_lease = view.store.lease(id)?.filter(|lease| !lease.has_lapsed(view.now));
        Ok(view.store.strand(id)?.map(|strand| Self { strand, live_lease }))
    }
}

/// Says whose live claim has been ended, if anyone's has. Closing one's own work is how a claim should end.
fn ended_claim(view: &View<'_>, before: &HeldStrand, after: &HeldStrand) -> Result<Option<String>> {
    let (Some(lease), None) = (&before.live_lease, &after.live_lease) else {
        return Ok(None);
    };
    if after.strand.is_closed() && view.is_own_lease(lease)? {
        return Ok(None);
    }
    let sentence =
        format!("{} is working on {}, and this ends that claim.", lease.holder_and_agent(), before.strand.id);
    Ok(Some(one_line(&sentence).into_owned()))
}

/// A sentence for each one-line field that someone changed after the form was shown, and that has now been replaced.
fn replaced_values(form: &Fields, before: &Strand, after: &Strand) -> Vec<String> {
    let mut sentences = Vec::new();
    for ((name, words, stored), (_, _, new)) in one_line_fields(before).into_iter().zip(one_line_fields(after)) {
        let was_changed_meanwhile = form.original(name).is_some_and(|shown| shown != without_line_ends(&stored));
        if was_changed_meanwhile && stored != new {
            let value = if name == "priority" { format!("P{stored}") } else { format!("\"{}\"", one_line(&stored)) };
            sentences.push(format!("The {words} was changed meanwhile to {value}, and this replaces it."));
        }
    }
    sentences
}

/// Each field that cannot be merged: its name in a form, its name in a sentence, and its value.
fn one_line_fields(strand: &Strand) -> [(&'static str, &'static str, String); 6] {
    [
        ("title", "title", strand.title.clone()),
        ("status", "status", strand.status.to_string()),
        ("type", "type", strand.issue_type.to_string()),
        ("priority", "priority", strand.priority.to_string()),
        ("assignee", "assignee", strand.assignee.clone()),
        ("external_ref", "reference", strand.external_ref.clone()),
    ]
}
