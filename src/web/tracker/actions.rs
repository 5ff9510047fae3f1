//! The actions on a strand. Each turns a posted form into one operation. The edit form's action is in `update`.

use braid_base::error::Result;
use braid_core::Strand;
use braid_tracker::ops::claim::{Claim, Release};
use braid_tracker::ops::deps::{DepAdd, DepRemove, EdgeEnds};
use braid_tracker::ops::edit::{AddComment, Create, ProseFields};
use braid_tracker::ops::lifecycle::{Close, Defer, IdList, Reopen, Undefer};
use braid_tracker::ops::{Edit, Mutation, Saved, Session};

use crate::web::action::{ActionOutcome, Answer};
use crate::web::fields::{Fields, url_with_id};

/// Makes a strand, and goes to its page.
pub(in crate::web) fn create(edit: &mut Edit<'_, '_>, form: &Fields) -> Result<ActionOutcome> {
    let typed_text = |name| Some(form.text(name).to_owned()).filter(|text| !text.is_empty());
    let [description, design, acceptance_criteria, notes] = Strand::PROSE_FIELDS.map(typed_text);
    let create = Create {
        title: form.text("title").trim().to_owned(),
        prose: ProseFields { description, design, acceptance_criteria, notes },
        r#type: form.parse("type")?,
        priority: form.parse("priority")?,
        labels: form.comma_separated("labels"),
        slug: None,
        assignee: form.non_blank("assignee"),
        deps: Vec::new(),
        parent: form.non_blank("parent"),
        blocked_by: form.comma_separated("blocked_by"),
    };
    let strand = create.apply(edit)?;
    let added = format!("the strand {}", strand.id);
    Ok(ActionOutcome::new("Created").having_added(added).then_go_to(url_with_id("/strand", &strand.id)))
}

/// Adds a comment.
pub(in crate::web) fn comment(edit: &mut Edit<'_, '_>, form: &Fields) -> Result<ActionOutcome> {
    AddComment { id: form.text("id").to_owned(), text: form.text("text").to_owned() }.apply(edit)?;
    Ok(ActionOutcome::new("Commented").having_added("a comment"))
}

/// Closes a strand. The `force` checkbox closes it even if it has open children.
pub(in crate::web) fn close(edit: &mut Edit<'_, '_>, form: &Fields) -> Result<ActionOutcome> {
    Close { ids: id_list(form), reason: form.non_blank("reason"), force: form.has("force") }.apply(edit)?;
    Ok(ActionOutcome::new("Closed"))
}

/// Reopens a closed strand.
pub(in crate::web) fn reopen(edit: &mut Edit<'_, '_>, form: &Fields) -> Result<ActionOutcome> {
    Reopen { ids: id_list(form), reason: None }.apply(edit)?;
    Ok(ActionOutcome::new("Reopened"))
}

/// Defers a strand, with no end if `until` is blank.
pub(in crate::web) fn defer(edit: &mut Edit<'_, '_>, form: &Fields) -> Result<ActionOutcome> {
    Defer { ids: id_list(form), until: form.non_blank("until") }.apply(edit)?;
    Ok(ActionOutcome::new("Deferred"))
}

/// Ends a strand's deferral now.
pub(in crate::web) fn undefer(edit: &mut Edit<'_, '_>, form: &Fields) -> Result<ActionOutcome> {
    Undefer { ids: id_list(form) }.apply(edit)?;
    Ok(ActionOutcome::new("Woken"))
}

/// Claims a strand for the person at the page, or with `renew` extends their claim. The relay decides, if there is one.
pub(in crate::web) fn claim(session: &mut Session, form: &Fields) -> Result<Saved<Answer>> {
    let request = Claim { id: Some(form.text("id").to_owned()), renew: form.has("renew"), ..Claim::default() };
    let Saved { result, sync, warnings } = request.run(session)?;

    let message = if result.provisional { "Claimed provisionally" } else { "Claimed" };
    Ok(Saved { result: Answer::Done(ActionOutcome::new(message)), sync, warnings })
}

/// Ends the claim on a strand, whoever holds it.
pub(in crate::web) fn release(edit: &mut Edit<'_, '_>, form: &Fields) -> Result<ActionOutcome> {
    Release { ids: id_list(form), force: true }.apply(edit)?;
    Ok(ActionOutcome::new("Released"))
}

/// Adds an edge from the strand in the form's `id` to the one in its `target`. If the form's `way` is `in`, the edge
/// points the other way.
pub(in crate::web) fn add_edge(edit: &mut Edit<'_, '_>, form: &Fields) -> Result<ActionOutcome> {
    let this_strand = form.text("id").to_owned();
    let other_strand = form.text("target").to_owned();
    let ends = if form.text("way") == "in" {
        EdgeEnds { id: other_strand, target: this_strand }
    } else {
        EdgeEnds { id: this_strand, target: other_strand }
    };

    DepAdd { ends, r#type: form.parse("type")? }.apply(edit)?;
    Ok(ActionOutcome::new("Edge added"))
}

/// Removes the edge from `id` to `target`.
pub(in crate::web) fn remove_edge(edit: &mut Edit<'_, '_>, form: &Fields) -> Result<ActionOutcome> {
    let ends = EdgeEnds { id: form.text("id").to_owned(), target: form.text("target").to_owned() };
    let message = format!("Removed the edge from {} to {}", ends.id, ends.target);
    DepRemove { ends, r#type: form.parse("type")? }.apply(edit)?;
    Ok(ActionOutcome::new(message))
}

/// The form's one strand, for an operation that takes a list.
fn id_list(form: &Fields) -> IdList {
    IdList { ids: vec![form.text("id").to_owned()] }
}
