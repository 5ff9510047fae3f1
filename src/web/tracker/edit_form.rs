//! The form that makes a strand or edits one.
//!
//! Each field that shows a strand's value also records it in a hidden field, so that saving can tell what the person
//! changed.

use braid_base::error::Result;
use braid_core::{IssueType, Status, Strand, StrandId, Time};
use braid_tracker::ops::View;
use maud::{Markup, html};

use super::badges::priority_choices;
use crate::web::fields::{Fields, url_with_id, without_line_ends};
use crate::web::markup::{
    Choice, Typing, agreement_field, field_heading, form_key, one_line, original_value, select, text_input, typed_form,
};
use crate::web::page::{Page, Tab};

// The heights of the text areas, in lines.
const DESCRIPTION_ROWS: usize = 7;
const OTHER_PROSE_ROWS: usize = 3;

/// What the form is for. The two forms differ in a few fields.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Create,
    Edit,
}

/// The page with the form that makes a strand, at `/new`.
pub(in crate::web) fn new_strand_page(view: &View<'_>, _query: &Fields) -> Result<Page> {
    // The form takes its defaults from a blank strand, which is never saved.
    let placeholder_id = StrandId::try_from("new".to_owned())?;
    let blank = Strand::new(placeholder_id, String::new(), String::new(), Time::at(view.now)?);

    let body = html! {
        h1 { "New strand" }
        (typed_form("/strand/create", "", "fields panel", Typing::Draft, form_content(&blank, Purpose::Create)))
    };
    Ok(Page::new("New strand", Tab::Board, body))
}

/// The page with the form that edits a strand, at `/edit?id=…`.
pub(in crate::web) fn edit_strand_page(view: &View<'_>, query: &Fields) -> Result<Page> {
    let strand = view.resolve(query.text("id"))?;
    let body = html! {
        h1 { "Edit " code { (one_line(&strand.id)) } }
        (typed_form("/strand/update", &strand.id, "fields panel", Typing::Draft, form_content(&strand, Purpose::Edit)))
    };
    Ok(Page::new(format!("Edit {}", strand.id), Tab::Board, body))
}

fn form_content(strand: &Strand, purpose: Purpose) -> Markup {
    let labels: Vec<&str> = strand.labels.iter().map(String::as_str).collect();
    html! {
        (form_key())
        (agreement_field())
        (line_field("Title", "title", &strand.title, "What needs doing"))
        div.grid {
            @if purpose == Purpose::Edit {
                (choice_field("Status", "status", &strand.status, &Choice::for_each_word(Status::KNOWN)))
            }
            (choice_field("Type", "type", &strand.issue_type, &Choice::for_each_word(IssueType::KNOWN)))
            (choice_field("Priority", "priority", &strand.priority.to_string(), &priority_choices()))
            (line_field("Assignee", "assignee", &strand.assignee, "Nobody"))
        }
        div.grid {
            (line_field("Labels", "labels", &labels.join(", "), "With commas between"))
            @if purpose == Purpose::Create {
                (text_input("Parent", "parent", "", "An epic's id"))
                (text_input("Blocked by", "blocked_by", "", "Ids, with commas between"))
            } @else {
                (line_field("Reference", "external_ref", &strand.external_ref, "A link or ticket"))
            }
        }
        @for (name, text) in strand.prose() { (prose_field(name, text)) }
        (form_buttons(strand, purpose))
    }
}

/// A field for one line of text, with a hidden copy of the value that it starts with.
fn line_field(label: &str, name: &str, value: &str, placeholder: &str) -> Markup {
    let value = without_line_ends(value);
    html! {
        (text_input(label, name, &value, placeholder))
        (original_value(name, &value))
    }
}

/// A drop-down list, with a hidden copy of the value that it starts with.
fn choice_field(label: &str, name: &str, value: &str, choices: &[Choice]) -> Markup {
    html! {
        (select(label, name, value, choices))
        (original_value(name, value))
    }
}

/// A text area for one of a strand's prose fields, with a hidden copy of the text that it starts with.
fn prose_field(name: &str, text: &str) -> Markup {
    let rows = if name == "description" { DESCRIPTION_ROWS } else { OTHER_PROSE_ROWS };
    html! {
        label {
            span { (field_heading(name)) }
            // A browser drops the first newline of a text area. An extra one is put there for it to drop, so that a
            // text which starts with a newline keeps it.
            textarea name=(name) rows=(rows) { "\n" (text) }
        }
        (original_value(name, text))
    }
}

fn form_buttons(strand: &Strand, purpose: Purpose) -> Markup {
    let (save_label, cancel_url) = match purpose {
        Purpose::Create => ("Create strand", "/".to_owned()),
        Purpose::Edit => ("Save changes", url_with_id("/strand", &strand.id)),
    };
    html! {
        div.actions {
            button.primary { (save_label) }
            a.button href=(cancel_url) data-discard { "Cancel" }
            span.quiet { "Prose is Markdown. Ctrl+Enter saves." }
        }
    }
}
