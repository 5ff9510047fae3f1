//! The reasons for which a run cannot start.

use std::io;
use std::path::PathBuf;

use cucumber::feature::ExpandExamplesError;
use cucumber::gherkin::{ParseError, ParseFileError};

/// Something that the run needs is missing or unreadable, so no scenario has run.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("there is no file {}: give the path of the braid to test", .0.display())]
    NoBinary(PathBuf),
    #[error("{} is not executable", .0.display())]
    NotExecutable(PathBuf),
    #[error("BRAID_RELAY_COMMAND is not a command line: check its quotes")]
    BadRelayCommand,
    #[error("cannot read {}, which BRAID_KNOWN_FAILURES names: {source}", path.display())]
    UnreadableKnownFailures { path: PathBuf, source: io::Error },
    #[error("cannot unpack the suite into a temporary folder: {0}")]
    CannotUnpack(#[source] io::Error),
    #[error("{} is not a copy of the suite, which has the folders `features` and `spec`", .0.display())]
    NotASuite(PathBuf),
    #[error("cannot read {}: {source}", path.display())]
    UnreadableFile { path: PathBuf, source: io::Error },
    #[error("{} is not Gherkin: {source}", path.display())]
    BadFeature { path: PathBuf, source: ParseError },
    #[error(transparent)]
    BadExamples(#[from] ExpandExamplesError),
    #[error("{} is not a JSON Schema: {source}", path.display())]
    BadSchema { path: PathBuf, source: Box<dyn std::error::Error> },
}

impl From<ParseFileError> for StartError {
    fn from(error: ParseFileError) -> Self {
        match error {
            ParseFileError::Reading { path, source } => Self::UnreadableFile { path, source },
            ParseFileError::Parsing { path, source, .. } => Self::BadFeature { path, source },
        }
    }
}
