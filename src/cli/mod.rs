//! The command-line door. Each command parses its arguments, calls an operation, and prints the result.
//!
//! - [`main`] parses the command line that `args` defines, and hands it to the command's file in `commands`.
//! - A command works through a `CommandContext`, which opens the skein and holds the exit code.
//! - Results go to stdout, as text or as JSON, and everything else goes to stderr. Both pass through `output`.

mod args;
mod browser;
mod commands;
mod context;
mod guesses;
mod input;
mod listing;
mod output;
mod progress;
mod run;
mod schemas;
mod sharing;
mod text;

pub use run::main;
pub use schemas::result_schemas;
