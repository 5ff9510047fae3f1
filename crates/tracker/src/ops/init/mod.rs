//! The [`Init`] operation, which points a project at a skein by writing its `.braid.toml`.
//!
//! The skein may be new, one that exists elsewhere (`--join`), or one whose file was lost (`--recover`). There is no
//! session yet, so the operation talks to its user through an [`InitConsole`]. It ends with an [`InitOutcome`].

mod console;
mod outcome;
mod project_file;
mod replaceable;
mod request;
mod secret;
mod sync_server;

pub use console::InitConsole;
pub use outcome::{InitOutcome, Initialised, SkeinOrigin, WrittenFile};
pub use request::Init;
pub use secret::Secret;
