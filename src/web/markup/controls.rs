//! Forms, and the inputs and buttons in them.

use std::fmt::Display;

use maud::{Markup, html};

use super::text::one_line;
use crate::web::action::AGREEMENT_FIELD;
use crate::web::fields::original_field_name;
use crate::web::submissions::KEY_FIELD;

/// How a button looks.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::web) enum ButtonStyle {
    /// Like most buttons.
    Plain,
    /// Highlighted, as the likely next step.
    Primary,
    /// In red. The script asks the person to confirm before it sends the form.
    Danger,
}

/// What the script does with a form once the person has begun to fill it in.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::web) enum Typing {
    /// It leaves the form as it is until it is sent.
    Kept,
    /// It does that, and also brings back what was typed after a reload.
    Draft,
    /// It keeps what was typed or ticked, and goes on updating the rest. Such a form asks for consent to what it shows.
    Live,
    /// It never changes the form, typed in or not. Such a form is a preview, and its action refuses if that is stale.
    Frozen,
}

/// One option of a [`select`].
#[derive(Clone)]
pub(in crate::web) struct Choice {
    /// What the form sends.
    value: String,
    /// What the person sees.
    text: String,
}

impl Choice {
    /// An option that shows `text` and sends `value`.
    pub(in crate::web) fn new(value: impl Into<String>, text: impl Into<String>) -> Self {
        Self { value: value.into(), text: text.into() }
    }

    /// An option for each word, which both shows and sends it.
    pub(in crate::web) fn for_each_word(words: &[impl AsRef<str>]) -> Vec<Self> {
        words.iter().map(|word| Self::new(word.as_ref(), word.as_ref())).collect()
    }

    /// An option that shows `text` and sends nothing, followed by `others`.
    pub(in crate::web) fn blank_then(text: &str, others: &[Self]) -> Vec<Self> {
        let mut choices = vec![Self::new("", text)];
        choices.extend_from_slice(others);
        choices
    }
}

/// A form that posts to an action. It sends `id`, which names the strand, capability, request or contact to act on.
pub(in crate::web) fn action_form(path: &str, id: &str, class: &str, content: Markup) -> Markup {
    typed_form(path, id, class, Typing::Kept, content)
}

/// An [`action_form`] that says what is to become of the person's typing.
pub(in crate::web) fn typed_form(path: &str, id: &str, class: &str, typing: Typing, content: Markup) -> Markup {
    html! {
        // After Back or a reload, a browser would otherwise put old values in the visible fields and not in the hidden
        // ones. Every field that someone else had changed meanwhile would then pass for an edit.
        form.(class) method="post" action=(path) autocomplete="off"
            data-draft[typing == Typing::Draft] data-live[typing == Typing::Live]
            data-frozen[typing == Typing::Frozen] {
            (hidden_input("id", id))
            (content)
        }
    }
}

/// A new key for a form that adds something. With it, sending the form twice does no more than sending it once.
pub(in crate::web) fn form_key() -> Markup {
    hidden_input(KEY_FIELD, rand::random::<u64>())
}

/// The hidden field with which a form says that it can be asked a question.
pub(in crate::web) fn agreement_field() -> Markup {
    hidden_input(AGREEMENT_FIELD, "")
}

/// An [`action_form`] that has only a button.
pub(in crate::web) fn action_button(path: &str, id: &str, style: ButtonStyle, label: &str) -> Markup {
    let class = match style {
        ButtonStyle::Plain => "",
        ButtonStyle::Primary => "primary",
        ButtonStyle::Danger => "danger",
    };
    let question = if style == ButtonStyle::Danger { Some(format!("{label}?")) } else { None };

    let button = html! { button.(class) data-confirm=[question] { (label) } };
    action_form(path, id, "inline", button)
}

/// A field that the person does not see.
pub(in crate::web) fn hidden_input(name: &str, value: impl Display) -> Markup {
    html! { input type="hidden" name=(name) value=(value); }
}

/// Records what the field `name` holds at first, so that the action can tell whether the person changed it.
pub(in crate::web) fn original_value(name: &str, value: &str) -> Markup {
    hidden_input(&original_field_name(name), value)
}

/// A labelled field for one line of text.
pub(in crate::web) fn text_input(label: &str, name: &str, value: &str, placeholder: &str) -> Markup {
    html! {
        label {
            span { (label) }
            input name=(name) value=(value) placeholder=(placeholder) autocomplete="off";
        }
    }
}

/// A labelled drop-down list. If `selected` is not among the choices it is added, so that saving the form keeps it.
pub(in crate::web) fn select(label: &str, name: &str, selected: &str, choices: &[Choice]) -> Markup {
    let is_among_choices = choices.iter().any(|choice| choice.value == selected);
    html! {
        label {
            span { (label) }
            select name=(name) {
                @for choice in choices {
                    option value=(choice.value) selected[choice.value == selected] { (one_line(&choice.text)) }
                }
                @if !is_among_choices {
                    option value=(selected) selected { (one_line(selected)) }
                }
            }
        }
    }
}
