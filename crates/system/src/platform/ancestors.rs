//! The processes that started this one. Only Linux shows them, in `/proc`.

use std::{fs, iter};

/// The search ends after this many processes.
const MAX_ANCESTORS: usize = 32;

/// The names of the variables that each ancestor of this process started with, from its parent up.
///
/// It ends at the first process that cannot be seen, as from a sandbox. Without `/proc` it is empty.
pub fn variable_names_of_ancestors() -> impl Iterator<Item = Vec<String>> {
    let ancestors = iter::successors(parent_of("self"), |process| parent_of(process));
    ancestors.take(MAX_ANCESTORS).map_while(|process| variable_names_of(&process))
}

fn parent_of(process: &str) -> Option<String> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
    Some(parent.trim().to_owned())
}

fn variable_names_of(process: &str) -> Option<Vec<String>> {
    // Each variable is `NAME=VALUE`, and ends with a zero byte.
    let bytes = fs::read(format!("/proc/{process}/environ")).ok()?;
    let text = String::from_utf8_lossy(&bytes);
    let pairs = text.split('\0').filter_map(|variable| variable.split_once('='));
    Some(pairs.map(|(name, _value)| name.to_owned()).collect())
}
