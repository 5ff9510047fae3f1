//! The pieces that pages are made of: text, Markdown, and the controls of forms.
//!
//! maud escapes all text. Only [`markdown()`] turns what someone wrote into markup, and it lets no HTML through.

mod controls;
mod markdown;
mod text;

pub(super) use controls::{
    ButtonStyle, Choice, action_button, action_form, hidden_input, original_value, select, text_input,
};
pub(super) use markdown::markdown;
pub(super) use text::{diff, empty_state, field_heading, one_line, relative_time};
