//! Shows how two texts differ, line by line.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag};

/// How many unchanged lines are shown on each side of a change.
const CONTEXT_LINES: usize = 2;
/// After this long the diff is finished roughly. It is only ever shown, so nothing stored depends on the clock.
const TIME_BUDGET: Duration = Duration::from_millis(500);

/// The lines that differ, each marked `-` or `+`, with a few unchanged ones around them marked with a space.
pub fn changed_lines<'a>(old: &'a str, new: &'a str) -> Vec<(char, &'a str)> {
    let old_lines: Vec<_> = old.lines().collect();
    let new_lines: Vec<_> = new.lines().collect();
    let deadline = Instant::now() + TIME_BUDGET;
    let edits = similar::capture_diff_slices_deadline(Algorithm::Myers, &old_lines, &new_lines, Some(deadline));

    let mut marked = Vec::new();
    for hunk in similar::group_diff_ops(edits, CONTEXT_LINES) {
        for edit in hunk {
            let before = &old_lines[edit.old_range()];
            let after = &new_lines[edit.new_range()];
            if edit.tag() == DiffTag::Equal {
                marked.extend(before.iter().map(|line| (' ', *line)));
            } else {
                marked.extend(before.iter().map(|line| ('-', *line)));
                marked.extend(after.iter().map(|line| ('+', *line)));
            }
        }
    }
    marked
}
