//! Shows how two texts differ, by lines and by the words within them.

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

/// Splits each line of a unified diff into its sign and its text. A header is kept whole, as an unchanged line.
pub fn signed_lines(unified_diff: &str) -> Vec<(char, &str)> {
    let mut lines = Vec::new();
    for line in unified_diff.lines() {
        let is_header = ["--- ", "+++ ", "@@ "].iter().any(|start| line.starts_with(start));
        match line.chars().next() {
            Some(sign @ (' ' | '-' | '+')) if !is_header => lines.push((sign, &line[1..])),
            _ => lines.push((' ', line)),
        }
    }
    lines
}

/// One line of a diff.
pub struct DiffLine<'a> {
    /// `-` if it was removed, and `+` if it was added.
    pub sign: char,
    /// Its whole text, in order.
    pub pieces: Vec<DiffPiece<'a>>,
}

/// A part of a line.
pub struct DiffPiece<'a> {
    /// One or more words, or what lies between them.
    pub text: &'a str,
    /// Whether the other side of the diff lacks it.
    pub is_changed: bool,
}

/// Finds the words that differ wherever some added lines replace some removed ones.
pub fn mark_changed_words<'a>(lines: &[(char, &'a str)]) -> Vec<DiffLine<'a>> {
    let deadline = Instant::now() + TIME_BUDGET;
    let is_same_replacement = |(sign, _): &(char, &str), (next_sign, _): &(char, &str)| {
        matches!((sign, next_sign), ('-', '-') | ('-', '+') | ('+', '+'))
    };

    let mut marked = Vec::new();
    for run in lines.chunk_by(is_same_replacement) {
        let (removed, added) = run.split_at(run.partition_point(|(sign, _)| *sign == '-'));
        if removed.is_empty() || added.is_empty() {
            for &(sign, text) in run {
                marked.push(DiffLine { sign, pieces: vec![DiffPiece { text, is_changed: false }] });
            }
        } else {
            marked.extend(mark_replacement(removed, added, deadline));
        }
    }
    marked
}

fn mark_replacement<'a>(
    removed: &[(char, &'a str)],
    added: &[(char, &'a str)],
    deadline: Instant,
) -> Vec<DiffLine<'a>> {
    let old_words: Vec<&str> = removed.iter().flat_map(|(_, line)| words(line)).collect();
    let new_words: Vec<&str> = added.iter().flat_map(|(_, line)| words(line)).collect();

    // This has a flag for each old word, and then one for each new word.
    let mut is_word_changed = vec![true; old_words.len() + new_words.len()];
    for edit in similar::capture_diff_slices_deadline(Algorithm::Myers, &old_words, &new_words, Some(deadline)) {
        if edit.tag() == DiffTag::Equal {
            is_word_changed[edit.old_range()].fill(false);
            is_word_changed[old_words.len()..][edit.new_range()].fill(false);
        }
    }

    let mut flags = is_word_changed.into_iter();
    let lines = removed.iter().chain(added);
    lines.map(|&(sign, line)| DiffLine { sign, pieces: pieces_of(line, &mut flags) }).collect()
}

/// Splits a line where it goes from changed words to unchanged ones, or back. It takes one flag for each of its words.
fn pieces_of<'a>(line: &'a str, flags: &mut impl Iterator<Item = bool>) -> Vec<DiffPiece<'a>> {
    let flagged_words: Vec<(&str, bool)> = words(line).into_iter().zip(flags).collect();

    let mut pieces = Vec::new();
    let mut rest = line;
    for run in flagged_words.chunk_by(|(_, is_changed), (_, is_next_changed)| is_changed == is_next_changed) {
        let (text, after) = rest.split_at(run.iter().map(|(word, _)| word.len()).sum());
        pieces.push(DiffPiece { text, is_changed: run[0].1 });
        rest = after;
    }
    pieces
}

/// Each run of letters and digits, and each other character by itself. A doc id that was split would escape redaction.
fn words(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let run_length = rest.find(|character: char| !character.is_alphanumeric()).unwrap_or(rest.len());
        let (word, after) = rest.split_at(run_length.max(first.len_utf8()));
        words.push(word);
        rest = after;
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The diff as text, with brackets around the changed words.
    fn marked(old: &str, new: &str) -> Vec<String> {
        let show =
            |piece: &DiffPiece<'_>| if piece.is_changed { format!("[{}]", piece.text) } else { piece.text.into() };
        let lines = mark_changed_words(&changed_lines(old, new));
        lines.iter().map(|line| format!("{}{}", line.sign, String::from_iter(line.pieces.iter().map(show)))).collect()
    }

    #[test]
    fn only_the_words_that_differ_are_marked() {
        let lines = marked("kept\nréads one file.\n\nthe end", "kept\nsends one file.\nto me");

        assert_eq!(lines[..3], [" kept", "-[réads] one file.", "-"]);
        assert_eq!(lines[4], "+[sends] one file.");
    }

    #[test]
    fn lines_that_replace_nothing_have_no_marks() {
        assert_eq!(marked("kept", "kept\nnew words"), [" kept", "+new words"]);
    }
}
