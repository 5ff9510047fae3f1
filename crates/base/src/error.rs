//! The one error type: what went wrong, and what to do next.

use std::{fmt, io};

pub type Result<T, E = UserError> = std::result::Result<T, E>;

/// What a door needs to know about a failure, beyond its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The request broke a rule, or could not be carried out.
    Refused,
    /// An id or address names nothing.
    NotFound,
    /// The store could not be read or written.
    Store,
    /// Whoever was reading the output has gone.
    ClosedPipe,
}

#[derive(Clone, Debug)]
pub struct UserError {
    pub kind: FailureKind,
    pub message: String,
    pub hint: Option<String>,
    /// Lines to show as they are, such as a diff.
    pub detail: Option<String>,
}

impl UserError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: FailureKind::Refused, message: message.into(), hint: None, detail: None }
    }

    pub fn not_found(message: impl Into<String>) -> Self {
        Self { kind: FailureKind::NotFound, ..Self::new(message) }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    pub fn with_detail(self, lines: &str) -> Self {
        Self { detail: (!lines.is_empty()).then(|| lines.to_owned()), ..self }
    }

    /// The message and its hint, for a warning.
    pub fn on_one_line(&self) -> String {
        self.hint.as_ref().map_or(self.message.clone(), |hint| format!("{}; {hint}", self.message))
    }

    /// Says where the failure happened, as in `line 3: …`.
    pub fn context(self, place: impl fmt::Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }
}

impl fmt::Display for UserError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        match &self.hint {
            Some(hint) => write!(f, "\nhint: {hint}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for UserError {}

impl From<io::Error> for UserError {
    fn from(error: io::Error) -> Self {
        if let Some(ours) = error.get_ref().and_then(|inner| inner.downcast_ref::<Self>()) {
            return ours.clone();
        }
        let kind = match error.kind() {
            io::ErrorKind::BrokenPipe => FailureKind::ClosedPipe,
            _ => FailureKind::Refused,
        };
        Self { kind, ..Self::new(error.to_string()) }
    }
}

impl From<serde_json::Error> for UserError {
    fn from(error: serde_json::Error) -> Self {
        io::Error::from(error).into()
    }
}

/// Adds the place of a failure to any result that converts into ours.
pub trait Context<T> {
    fn context(self, place: impl fmt::Display) -> Result<T>;
}

impl<T, E: Into<UserError>> Context<T> for Result<T, E> {
    fn context(self, place: impl fmt::Display) -> Result<T> {
        self.map_err(|error| error.into().context(place))
    }
}

const MOST_NAMED: usize = 10;

/// All that [`some_of`] looks at: those that it names, and one to tell it that there are more.
pub const ENOUGH_TO_NAME: usize = MOST_NAMED + 1;

/// Joins the first few of `items` for a message, and says if there are more.
pub fn list_first_few(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(MOST_NAMED).map(|item| item.to_string()).collect();
    let more = if items.next().is_some() { " and more" } else { "" };
    shown.join(", ") + more
}

/// `1 strand`, `2 strands`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
