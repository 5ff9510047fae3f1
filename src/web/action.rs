//! [`ActionOutcome`], which an action returns when it has succeeded.

/// What to tell the person who sent a form, and where to take them.
pub(super) struct ActionOutcome {
    /// A few words that say what was done, such as "Saved".
    pub message: String,
    /// The page to go to. `None` stays on the page that has the form.
    pub next_page: Option<String>,
    /// The warnings that the operation gave.
    pub warnings: Vec<String>,
}

impl ActionOutcome {
    /// An outcome that has no warnings, and stays on the same page.
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), next_page: None, warnings: Vec::new() }
    }

    /// Sets the page to go to.
    pub(super) fn then_go_to(self, page: impl Into<String>) -> Self {
        Self { next_page: Some(page.into()), ..self }
    }
}
