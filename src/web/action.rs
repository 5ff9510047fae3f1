//! What an action returns: an [`ActionOutcome`] if it has done its work, or a [`Question`] if it needs consent first.

use super::fields::Fields;
use super::hash::short_hash;

/// How an action that did not fail has ended.
#[derive(Clone)]
pub(super) enum Answer {
    Done(ActionOutcome),
    /// It has changed nothing.
    Ask(Question),
}

/// Asks the person to agree to an effect that their form did not show.
#[derive(Clone)]
pub(super) struct Question {
    /// What would happen, in whole sentences.
    pub text: String,
    /// What the form is to send as [`AGREEMENT_FIELD`]. It stands for this text and no other.
    pub token: String,
}

impl Question {
    /// The question that this text asks, unless the form has agreed to it already.
    pub(super) fn unless_agreed(text: String, form: &Fields) -> Option<Self> {
        let token = short_hash(&text);
        if form.text(AGREEMENT_FIELD) == token { None } else { Some(Self { text, token }) }
    }
}

/// The field in which a form says which question has been agreed to. A form that lacks it is never asked one.
pub(super) const AGREEMENT_FIELD: &str = "agreed";

/// What to tell the person who sent a form, and where to take them.
#[derive(Clone)]
pub(super) struct ActionOutcome {
    /// A few words that say what was done, such as "Saved".
    pub message: String,
    /// What to say instead if other nodes could not be told, when `message` would then be untrue.
    pub message_if_undelivered: Option<String>,
    /// The page to go to. `None` stays on the page that has the form.
    pub next_page: Option<String>,
    /// What the action added, such as `a comment`, if the same form with other values would add another.
    pub added: Option<String>,
    /// The warnings that the operation gave.
    pub warnings: Vec<String>,
}

impl ActionOutcome {
    /// An outcome that has no warnings, and stays on the same page.
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            message_if_undelivered: None,
            next_page: None,
            added: None,
            warnings: Vec::new(),
        }
    }

    /// The outcome of an action that found everything as it would have made it.
    pub(super) fn no_change() -> Self {
        Self::new("Nothing was changed")
    }

    /// Sets what the action added.
    pub(super) fn having_added(self, what: impl Into<String>) -> Self {
        Self { added: Some(what.into()), ..self }
    }

    /// Sets the page to go to.
    pub(super) fn then_go_to(self, page: impl Into<String>) -> Self {
        Self { next_page: Some(page.into()), ..self }
    }
}
