//! What an agent may do without asking: the catalog's query and reversible operations, as tools and as commands.
//!
//! None of those commands writes a file or runs a program. Some can read a file into a strand, which the whole team
//! then sees, and `export --store` reads another skein. So where a host's rules can look at arguments, it still asks
//! about those.

use braid_tracker::ops::catalog::{OPERATIONS, Tier};

/// Matches the arguments that a host should still ask about: a file that is hidden or may be outside the working
/// folder, or another store. Stdin, and a plain relative path, do not match.
pub(super) const RISKY_ARGUMENTS_REGEX: &str = r"-file(=|\s+[^\w-]|\s+\S*/\.)|--store";

/// As [`RISKY_ARGUMENTS_REGEX`], for a host whose rules have only `*`.
const RISKY_ARGUMENTS_GLOBS: [&str; 9] =
    ["-file=", "-file /", "-file ~", "-file .", "-file $", "-file \"", "-file '", "-file */.", "--store"];

/// The names of the permitted tools, such as `braid_dep_add`.
pub(super) fn tools() -> impl Iterator<Item = String> {
    operation_names().map(|name| format!("braid_{name}"))
}

/// The first words of the permitted commands, such as `braid dep add`.
pub(super) fn commands() -> impl Iterator<Item = String> {
    operation_names().map(|name| format!("braid {}", name.replace('_', " ")))
}

/// The commands that can lose strands, or give the skein away.
pub(super) fn guarded_commands() -> impl Iterator<Item = &'static str> {
    destructive_names().chain(["rotate", "secret"])
}

/// The names of the tools that can lose strands.
pub(super) fn destructive_tools() -> impl Iterator<Item = String> {
    destructive_names().map(|name| format!("braid_{name}"))
}

/// Patterns for the whole commands that a host should still ask about.
pub(super) fn risky_command_globs() -> impl Iterator<Item = String> {
    RISKY_ARGUMENTS_GLOBS.iter().map(|arguments| format!("braid *{arguments}*"))
}

fn operation_names() -> impl Iterator<Item = &'static str> {
    OPERATIONS.iter().filter(|operation| operation.tier <= Tier::Reversible).map(|operation| operation.name)
}

fn destructive_names() -> impl Iterator<Item = &'static str> {
    OPERATIONS.iter().filter(|operation| operation.tier == Tier::Destructive).map(|operation| operation.name)
}
