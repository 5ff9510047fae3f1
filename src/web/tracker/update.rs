//! The action that saves the edit form, and keeps what others changed while the form was open.
//!
//! Each field has three values here. The *original* is what the form showed, the *edited* one is what it sent, and the
//! *stored* one is what the strand has now.

use braid_base::error::Result;
use braid_core::{Strand, merge_prose};
use braid_tracker::ops::edit::{FieldChanges, ProseFields, Update};
use braid_tracker::ops::{Edit, Mutation};

use crate::web::action::ActionOutcome;
use crate::web::fields::{Fields, original_field_name, parse_optional, url_with_id};
use crate::web::markup::field_heading;

/// Writes only the fields that the person changed, and goes to the strand's page.
pub(in crate::web) fn update(edit: &mut Edit<'_, '_>, form: &Fields) -> Result<ActionOutcome> {
    let stored = edit.view().resolve(form.text("id"))?;
    let prose = merge_changed_prose(edit, form, &stored)?;

    let original_labels = form.comma_separated(&original_field_name("labels"));
    let edited_labels = form.comma_separated("labels");
    let changed_line = |name| form.changed(name).map(|text| text.trim().to_owned());
    let changes = FieldChanges {
        title: changed_line("title"),
        prose,
        append_notes: None,
        status: parse_optional(changed_line("status"))?,
        priority: parse_optional(changed_line("priority"))?,
        r#type: parse_optional(changed_line("type"))?,
        assignee: changed_line("assignee"),
        external_ref: changed_line("external_ref"),
        parent: None,
        add_labels: difference(&edited_labels, &original_labels),
        remove_labels: labels_to_remove(&stored, &difference(&original_labels, &edited_labels)),
        clear: Vec::new(),
    };

    let strand_page = url_with_id("/strand", form.text("id"));
    if changes.has_no_changes() {
        return Ok(ActionOutcome::no_change().then_go_to(strand_page));
    }
    Update { id: Some(stored.id.to_string()), ids: Vec::new(), changes }.apply(edit)?;
    Ok(ActionOutcome::new("Saved").then_go_to(strand_page))
}

/// The prose that the person changed. Where someone else has changed the same field, the two are merged.
fn merge_changed_prose(edit: &mut Edit<'_, '_>, form: &Fields, stored: &Strand) -> Result<ProseFields> {
    let [description, design, acceptance_criteria, notes] = Strand::PROSE_FIELDS.map(|name| form.changed(name));
    let mut prose = ProseFields { description, design, acceptance_criteria, notes };

    for (field, (name, stored_text)) in prose.fields_mut().into_iter().zip(stored.prose()) {
        let Some(edited_text) = field else {
            continue;
        };
        let Some(original_text) = form.original(name) else {
            continue;
        };

        // `Fields` has turned each CRLF in the form into LF. The stored text needs the same, to be compared with it.
        let stored_text = stored_text.replace("\r\n", "\n");
        // A text that is stored already would have its new lines doubled by a merge.
        if stored_text != original_text && stored_text != *edited_text {
            *edited_text = merge_prose(original_text, &stored_text, edited_text)?;
            edit.warn([format!("{} was changed meanwhile, and both sets of lines are kept", field_heading(name))]);
        }
    }
    Ok(prose)
}

/// The stored labels to remove, given the items that the person deleted from the form's comma-separated list.
///
/// A label that itself holds a comma appears in that list as several items. Deleting any of them removes the label.
fn labels_to_remove(stored: &Strand, deleted_items: &[String]) -> Vec<String> {
    let is_deleted = |item: &str| deleted_items.iter().any(|deleted| deleted == item.trim());
    let to_remove = stored.labels.iter().filter(|label| label.split(',').any(is_deleted));
    to_remove.cloned().collect()
}

/// The items of `list` that are not in `other`.
fn difference(list: &[String], other: &[String]) -> Vec<String> {
    list.iter().filter(|item| !other.contains(item)).cloned().collect()
}
