//! Accepts the commands and flags that people and agents bring from `bd` and `gh issue`.
//!
//! A command line that parses is never touched. One that does not is [rewritten](rewrite) by the [`table`], and parsed
//! again. So no command knows of these spellings, and neither `--help` nor a completion script lists them.

mod rewrite;
mod table;
mod tips;

use std::ffi::OsString;

use clap::{ArgMatches, Command};

/// Parses a command line, with any guesses in it put into braid's own words. An error has a true tip or none.
pub fn parse(definition: Command, arguments: Vec<OsString>) -> Result<ArgMatches, clap::Error> {
    let words: Option<Vec<&str>> = arguments.iter().map(|argument| argument.to_str()).collect();
    let Some(words) = words else {
        return definition.try_get_matches_from(arguments).map_err(|error| tips::correct(error, &[], None));
    };

    let rewritten = rewrite::rewrite(&definition, &words);
    let outcome = definition.try_get_matches_from(&rewritten.words);
    outcome.map_err(|error| tips::correct(error, &words, rewritten.tip))
}
