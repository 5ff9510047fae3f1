//! Undoing a change, or going back to a version: the page that shows what that would do, and the actions that do it.

use braid_base::error::{Result, UserError};
use braid_tracker::ops::history::{Effect, Field, Restore, Reversion, Undo};
use braid_tracker::ops::{Edit, View};
use maud::{Markup, html};
use serde_json::json;

use crate::web::action::ActionOutcome;
use crate::web::fields::{Fields, url_with_id};
use crate::web::hash::short_hash;
use crate::web::markup::{Typing, agreement_field, empty_state, field_diffs, hidden_input, one_line, typed_form};
use crate::web::page::{Page, Tab};

/// The field that has the hash of the preview which the person saw.
const PREVIEW_FIELD: &str = "preview";

/// The preview, at `/revert?id=…`. The query has either `undo`, the change to take back, or `to`, the one to go back to.
pub(in crate::web) fn page(view: &View<'_>, query: &Fields) -> Result<Page> {
    let (label, action, version_field, reversion) = match query.non_blank("undo") {
        Some(version) => {
            ("Undo this change", "/strand/undo", hidden_input("undo", version), preview_undo(view, query)?)
        }
        None => {
            let reversion = preview_restore(view, query, Vec::new())?;
            ("Go back to this version", "/strand/restore", hidden_input("to", query.text("to")), reversion)
        }
    };
    let strand = &reversion.current;
    let strand_page = url_with_id("/strand", &strand.id);
    let effects = reversion.effects();

    let body = html! {
        p.meta { a href=(strand_page) { "← " (one_line(&strand.title)) } }
        h1 { (label) }
        @if effects.is_empty() {
            (empty_state("This would change nothing", html! { "The strand has those values already, or has newer ones." }))
        } @else {
            (typed_form(action, &strand.id, "fields panel", Typing::Frozen, html! {
                (version_field)
                (agreement_field())
                (hidden_input(PREVIEW_FIELD, hash_of(&effects)))
                p.quiet { "Lines marked − go, and lines marked + come back. Untick a field to leave it as it is." }
                (effects_with_checkboxes(&effects))
                div.actions {
                    button.primary { (label) }
                    a.button href=(strand_page) { "Cancel" }
                }
            }))
        }
    };
    Ok(Page::new(label, Tab::Board, body))
}

fn effects_with_checkboxes(effects: &[Effect]) -> Markup {
    html! {
        @for Effect { field, values } in effects {
            @let name = field.name();
            div.effect #{ "effect-" (name) } {
                label.check {
                    input type="checkbox" name="field" value=(name) checked;
                    "Put back the " (name.replace('_', " "))
                }
                (field_diffs(values))
            }
        }
    }
}

/// Takes back the change in the form's `undo`.
pub(in crate::web) fn undo(edit: &mut Edit<'_, '_>, form: &Fields) -> Result<ActionOutcome> {
    let reversion = preview_undo(&edit.view(), form)?;
    apply_as_previewed(edit, form, reversion, "Undone")
}

/// Restores a strand to the version in the form's `to`. If the form names any `field`, only those fields are restored.
pub(in crate::web) fn restore(edit: &mut Edit<'_, '_>, form: &Fields) -> Result<ActionOutcome> {
    if form.has(PREVIEW_FIELD) {
        let reversion = preview_restore(&edit.view(), form, Vec::new())?;
        return apply_as_previewed(edit, form, reversion, "Restored");
    }
    preview_restore(&edit.view(), form, ticked_fields(form)?)?.apply(edit)?;
    Ok(ActionOutcome::new("Restored"))
}

/// Reverts the fields that are ticked, unless that would now do something else than the preview showed.
fn apply_as_previewed(
    edit: &mut Edit<'_, '_>,
    form: &Fields,
    mut reversion: Reversion,
    done: &str,
) -> Result<ActionOutcome> {
    if form.text(PREVIEW_FIELD) != hash_of(&reversion.effects()) {
        return Err(UserError::new("nothing was changed, because the strand has changed since the preview")
            .hint("reload the page for a new preview"));
    }
    let ticked = ticked_fields(form)?;
    reversion.fields.retain(|field| ticked.contains(field));

    let strand = reversion.apply(edit)?;
    Ok(ActionOutcome::new(done).then_go_to(url_with_id("/strand", &strand.id)))
}

fn preview_undo(view: &View<'_>, fields: &Fields) -> Result<Reversion> {
    Undo { id: fields.text("id").to_owned(), version: fields.text("undo").to_owned() }.preview(view)
}

fn preview_restore(view: &View<'_>, query: &Fields, fields: Vec<Field>) -> Result<Reversion> {
    Restore { id: query.text("id").to_owned(), to: query.text("to").to_owned(), fields }.preview(view)
}

fn ticked_fields(form: &Fields) -> Result<Vec<Field>> {
    form.repeated("field").iter().map(|name| Field::parse(name)).collect()
}

fn hash_of(effects: &[Effect]) -> String {
    let values: Vec<_> = effects.iter().map(|effect| &effect.values).collect();
    short_hash(json!(values).to_string())
}
