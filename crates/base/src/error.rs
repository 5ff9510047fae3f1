//! A failure as a user sees it: what went wrong, and what to do next.
//!
//! The lower layers fail with typed errors of their own. Each converts into a [`UserError`], which adds the hint, and
//! that is the only error that the command line, the MCP server and the web page show.

use std::{fmt, io};

use serde::{Deserialize, Serialize};

/// A result whose error is, unless it says otherwise, a [`UserError`].
pub type Result<T, E = UserError> = std::result::Result<T, E>;

/// The most items that [`list_first_few`] names.
const MAX_ITEMS_NAMED: usize = 10;

/// How many items [`list_first_few`] looks at: those that it names, and one that shows that there are more.
pub const ENOUGH_TO_NAME: usize = MAX_ITEMS_NAMED + 1;

/// What a door needs to know about a failure to choose an exit code, an HTTP status or an MCP error code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

/// A failure, in words for the person or agent that asked.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UserError {
    /// What sort of failure it is. Code branches on this, and never on the text.
    pub kind: FailureKind,
    /// What went wrong.
    pub message: String,
    /// What to do next.
    pub hint: Option<String>,
    /// A unified diff to show with the message.
    pub detail: Option<String>,
}

impl UserError {
    /// A refusal, with no hint yet.
    pub fn new(message: impl Into<String>) -> Self {
        Self { kind: FailureKind::Refused, message: message.into(), hint: None, detail: None }
    }

    /// The error for an id or address that names nothing.
    pub fn not_found(message: impl Into<String>) -> Self {
        Self { kind: FailureKind::NotFound, ..Self::new(message) }
    }

    /// Sets the hint, in place of any that it had.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Sets the lines that are shown under the message, unless there are none.
    pub fn with_detail(self, lines: &str) -> Self {
        let detail = if lines.is_empty() { None } else { Some(lines.to_owned()) };
        Self { detail, ..self }
    }

    /// Puts where the failure happened in front of the message, as in `line 3: …`.
    pub fn context(self, context: impl fmt::Display) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }

    /// The message and its hint as one line, for use in a warning.
    pub fn on_one_line(&self) -> String {
        match &self.hint {
            Some(hint) => format!("{}; {hint}", self.message),
            None => self.message.clone(),
        }
    }
}

impl fmt::Display for UserError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        if let Some(hint) = &self.hint {
            write!(f, "\nhint: {hint}")?;
        }
        Ok(())
    }
}

impl std::error::Error for UserError {}

impl From<io::Error> for UserError {
    fn from(error: io::Error) -> Self {
        // Our own readers can fail only with an `io::Error`, so they wrap their real error in one.
        let wrapped = error.get_ref().and_then(|inner| inner.downcast_ref::<Self>());
        if let Some(wrapped) = wrapped {
            return wrapped.clone();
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
        // This gets back the `io::Error` of a reader or writer that failed, such as a closed pipe.
        io::Error::from(error).into()
    }
}

/// Gives [`UserError::context`] to any result whose error converts into a [`UserError`].
pub trait Context<T> {
    /// Converts the error, and puts `context` in front of its message.
    fn context(self, context: impl fmt::Display) -> Result<T>;
}

impl<T, E: Into<UserError>> Context<T> for Result<T, E> {
    fn context(self, context: impl fmt::Display) -> Result<T> {
        self.map_err(|error| error.into().context(context))
    }
}

/// Joins the first few of `items` with commas for a message, and says if there are more.
pub fn list_first_few(items: impl IntoIterator<Item = impl fmt::Display>) -> String {
    let mut names = Vec::new();
    for item in items {
        if names.len() == MAX_ITEMS_NAMED {
            return names.join(", ") + " and more";
        }
        names.push(item.to_string());
    }
    names.join(", ")
}

/// A count with its noun, as in `1 strand` and `2 strands`.
pub fn counted(count: usize, noun: &str) -> String {
    let plural_ending = if count == 1 { "" } else { "s" };
    format!("{count} {noun}{plural_ending}")
}
