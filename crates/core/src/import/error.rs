//! What can be wrong with one line of an imported file, and what the user is told to do about it.

use braid_base::error::UserError;

/// The deepest that a line's arrays and objects may be nested.
pub const MAX_NESTING: usize = 128;

/// Why a line was refused. One such line refuses the whole file.
#[derive(Debug, thiserror::Error)]
pub enum LineError {
    #[error("found a git conflict marker")]
    ConflictMarker,
    #[error("found a JSON array among JSON lines")]
    ArrayInPlaceOfLines,
    #[error("found an export inside JSON, as `braid export --json` gives it")]
    WrappedExport,
    #[error("the JSON is nested past the limit of {MAX_NESTING} levels")]
    TooDeep,
    #[error("the lines end in a lone carriage return")]
    LoneCarriageReturns,
    #[error("not one complete JSON object: {}", without_line_number(.0))]
    NotOneObject(#[source] serde_json::Error),
    /// A value has the wrong type.
    #[error("expected {expected}, found {found}")]
    WrongType { expected: &'static str, found: String },
    /// A string escapes half of a surrogate pair.
    #[error("the text has a \\u escape that is not a valid character")]
    BadEscape(#[source] serde_json::Error),
    /// Any other fault that shows only when a value is read, such as a bad escape in a key.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("`{0}` is missing or blank")]
    MissingField(&'static str),
    /// Says which field of an object another error is in.
    #[error("`{key}`: {source}")]
    InField { key: &'static str, source: Box<LineError> },
    /// A value breaks a rule that holds for any input, such as a limit. That rule supplies the message and the hint.
    #[error(transparent)]
    Refused(#[from] UserError),
}

impl LineError {
    /// Whether the line is not even a faulty record.
    pub fn is_nothing_like_a_record(&self) -> bool {
        matches!(self, Self::NotOneObject(_) | Self::WrongType { .. } | Self::MissingField("id" | "title"))
            || matches!(self, Self::InField { key: "id", .. })
    }

    fn hint(&self) -> Option<&str> {
        match self {
            Self::ConflictMarker => Some("resolve the merge conflict, then import again"),
            Self::ArrayInPlaceOfLines => Some("write one object a line: `jq -c '.[]' FILE` does that"),
            Self::WrappedExport => Some("take it out first: `jq -j .jsonl FILE | braid import -`"),
            Self::LoneCarriageReturns => Some("save the file with LF or CRLF line ends"),
            Self::NotOneObject(_) => Some("write one JSON object a line: `jq -c . FILE` does that for indented JSON"),
            _ => None,
        }
    }
}

impl From<LineError> for UserError {
    fn from(error: LineError) -> Self {
        match error {
            LineError::Refused(refusal) => refusal,
            LineError::InField { key, source } => Self::from(*source).context(format_args!("`{key}`")),
            error => Self { hint: error.hint().map(str::to_owned), ..Self::new(error.to_string()) },
        }
    }
}

/// The parser's message without its line number. The parser is given one line at a time, so it always says line 1.
fn without_line_number(error: &serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column", " at column")
}
