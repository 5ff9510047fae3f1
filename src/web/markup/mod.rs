//! The pieces that pages are made of: text, Markdown, and the controls of forms.
//!
//! maud escapes all text. Only [`markdown()`] turns what someone wrote into markup, and it lets no HTML through.

mod controls;
mod diff;
mod markdown;
mod text;

pub(super) use controls::{
    ButtonStyle, Choice, Typing, action_button, action_form, agreement_field, form_key, hidden_input, original_value,
    select, text_input, typed_form,
};
pub(super) use diff::{diff, field_diffs};
pub(super) use markdown::markdown;
pub(super) use text::{empty_state, field_heading, one_line, relative_time};
