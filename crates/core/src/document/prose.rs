//! Writes prose into Loro text, by whole lines. Two rewrites of one sentence, merged letter by letter, would give
//! broken words.
//!
//! The line diff is Myers' algorithm. For texts of `N` lines in all that differ in `D` lines, it takes `D²` steps
//! as a rule, and `N × D` when many lines are alike. Either can come to minutes within the limit on prose. So an edit
//! that is too large is written as one replacement, from its first changed line to its last. Only the two texts decide
//! this, and never a clock, so one edit gives the same operations on any machine.

use loro::{Container, ExportMode, LoroDoc, LoroMap, LoroText, PeerID, ValueOrContainer};
use similar::DiffTag;
use similar::algorithms::{Capture, Replace, myers};

use super::edit_distance::{is_within_line_edits, number_lines};
use super::error::DocumentError;
use super::layout;

/// The largest `D` that is diffed: the lines deleted and the lines inserted, together.
const MAX_EDITED_LINES: usize = 4_000;
/// The largest `N × D` that is diffed, where `N` counts the lines of the [`ChangedRegion`] in both texts.
const MAX_DIFF_STEPS: usize = 100_000_000;
/// The most text that one operation inserts.
const MAX_PIECE_BYTES: usize = 4096;

/// Makes the prose field `key` of a record equal to `text`.
pub fn write_prose(record: &LoroMap, key: &str, text: &str) -> Result<(), DocumentError> {
    let container = text_container(record, key)?;
    let old = container.to_string();
    let new = layout::stored_prose(text);

    let region = ChangedRegion::between(&old, &new);
    let mut position = region.unchanged_start.len();
    for edit in region.edits() {
        match edit {
            LineEdit::Keep(lines) => position += lines.len(),
            LineEdit::Replace { old, new } => {
                container.delete_utf8(position, old.len())?;
                insert_in_pieces(&container, position, new)?;
                position += new.len();
            }
        }
    }
    Ok(())
}

/// Inserts text at a byte position, in pieces, the last one first.
///
/// Loro 1.17 takes quadratic time to merge a long run of text. It would join pieces that came in order into one run.
fn insert_in_pieces(container: &LoroText, position: usize, mut text: &str) -> Result<(), DocumentError> {
    while !text.is_empty() {
        let piece_start = text.ceil_char_boundary(text.len().saturating_sub(MAX_PIECE_BYTES));
        let (rest, piece) = text.split_at(piece_start);
        container.insert_utf8(position, piece)?;
        text = rest;
    }
    Ok(())
}

/// The Loro text that holds the prose field `key`. It is created if the record has none.
fn text_container(record: &LoroMap, key: &str) -> Result<LoroText, DocumentError> {
    match record.get(key) {
        Some(ValueOrContainer::Container(Container::Text(container))) => Ok(container),
        // Two replicas may fill an empty field at the same time. Mergeable text puts both in one container.
        _ => Ok(record.ensure_mergeable_text(key)?),
    }
}

/// What is left of two texts without the lines that both start with, and the lines that both end with.
struct ChangedRegion<'a> {
    /// The lines before the region, which are the same in both.
    unchanged_start: &'a str,
    old: &'a str,
    new: &'a str,
}

/// What becomes of some whole lines of the old text.
enum LineEdit<'a> {
    Keep(&'a str),
    /// Either side may be empty.
    Replace {
        old: &'a str,
        new: &'a str,
    },
}

impl<'a> ChangedRegion<'a> {
    fn between(old: &'a str, new: &'a str) -> Self {
        let start_bytes = bytes_in_common(lines(old), lines(new));
        let (unchanged_start, old) = old.split_at(start_bytes);
        let new = &new[start_bytes..];

        let end_bytes = bytes_in_common(lines(old).rev(), lines(new).rev());
        Self { unchanged_start, old: &old[..old.len() - end_bytes], new: &new[..new.len() - end_bytes] }
    }

    /// The edits that turn the old lines into the new ones, in order.
    fn edits(&self) -> Vec<LineEdit<'a>> {
        if !self.is_cheap_to_diff() {
            return vec![LineEdit::Replace { old: self.old, new: self.new }];
        }

        let [old_lines, new_lines] = number_lines([self.old, self.new]);
        let mut diff = Replace::new(Capture::new());
        let Ok(()) = myers::diff(&mut diff, &old_lines, 0..old_lines.len(), &new_lines, 0..new_lines.len());

        let mut old_rest = self.old;
        let mut new_rest = self.new;
        let mut edits = Vec::new();
        for operation in diff.into_inner().into_ops() {
            let old = take_lines(&mut old_rest, operation.old_range().len());
            let new = take_lines(&mut new_rest, operation.new_range().len());
            let is_kept = operation.tag() == DiffTag::Equal;
            edits.push(if is_kept { LineEdit::Keep(old) } else { LineEdit::Replace { old, new } });
        }
        edits
    }

    /// Whether a diff of the region would stay within `MAX_EDITED_LINES` and `MAX_DIFF_STEPS`.
    fn is_cheap_to_diff(&self) -> bool {
        let line_count = lines(self.old).count() + lines(self.new).count();
        // `D` is at most `N`, so a region this small is within both limits even if all its lines have changed.
        if line_count <= MAX_EDITED_LINES {
            return true;
        }

        let max_edits = MAX_EDITED_LINES.min(MAX_DIFF_STEPS / line_count);
        is_within_line_edits(self.old, self.new, max_edits)
    }
}

/// The lines of a text, each with its newline.
fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split_inclusive('\n')
}

/// Takes the first `count` lines off the front of `text`.
fn take_lines<'a>(text: &mut &'a str, count: usize) -> &'a str {
    let length = lines(text).take(count).map(str::len).sum();
    let (taken, rest) = text.split_at(length);
    *text = rest;
    taken
}

/// The length of the lines that two sequences have in common, up to the first that differs.
fn bytes_in_common<'a>(old_lines: impl Iterator<Item = &'a str>, new_lines: impl Iterator<Item = &'a str>) -> usize {
    let equal_pairs = old_lines.zip(new_lines).take_while(|(old_line, new_line)| old_line == new_line);
    equal_pairs.map(|(line, _)| line.len()).sum()
}

/// Merges two rewrites of `base`, just as they would merge if two replicas had made them.
pub fn merge_prose(base: &str, one: &str, other: &str) -> Result<String, DocumentError> {
    const BASE_PEER: PeerID = 1;
    const FIRST_PEER: PeerID = 2;
    const SECOND_PEER: PeerID = 3;

    let first_replica = LoroDoc::new();
    write_scratch_text(&first_replica, BASE_PEER, base)?;
    let second_replica = first_replica.fork();

    write_scratch_text(&first_replica, FIRST_PEER, one)?;
    write_scratch_text(&second_replica, SECOND_PEER, other)?;
    first_replica.import(&second_replica.export(ExportMode::all_updates())?)?;

    let mut merged = text_container(&first_replica.get_map(layout::ROOT), SCRATCH_KEY)?.to_string();
    layout::remove_added_newline(&mut merged);
    Ok(merged)
}

/// The one field of the documents that [`merge_prose`] makes and throws away.
const SCRATCH_KEY: &str = "text";

fn write_scratch_text(scratch: &LoroDoc, peer: PeerID, text: &str) -> Result<(), DocumentError> {
    scratch.set_peer_id(peer)?;
    write_prose(&scratch.get_map(layout::ROOT), SCRATCH_KEY, text)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::limits;

    fn numbered_lines(word: &str, count: usize) -> String {
        (0..count).map(|number| format!("{word} {number}\n")).collect()
    }

    fn is_cheap_to_diff(old: &str, new: &str) -> bool {
        ChangedRegion::between(old, new).is_cheap_to_diff()
    }

    /// The text that results from writing `old` and then `new`. Merging with an unchanged copy adds nothing.
    fn rewritten(old: &str, new: &str) -> String {
        merge_prose(old, new, old).unwrap()
    }

    #[test]
    fn the_limit_on_edited_lines_is_exact() {
        let half = MAX_EDITED_LINES / 2;
        let old = numbered_lines("old", half) + "kept\nold end\n";
        let new = |count| numbered_lines("new", count) + "kept\nnew end\n";

        assert!(is_cheap_to_diff(&old, &new(half - 2)));
        assert!(!is_cheap_to_diff(&old, &new(half - 1)));
    }

    #[test]
    fn a_larger_region_allows_fewer_edited_lines() {
        let is_cheap_around = |kept_lines| {
            let kept = numbered_lines("kept", kept_lines);
            let old = format!("{}{kept}old end\n", numbered_lines("old", 500));
            let new = format!("{}{kept}new end\n", numbered_lines("new", 500));
            is_cheap_to_diff(&old, &new)
        };

        assert!(is_cheap_around(40_000));
        assert!(!is_cheap_around(60_000));
    }

    #[test]
    fn edits_at_both_ends_of_a_long_text_merge_with_one_in_the_middle() {
        let base = numbered_lines("line", 20_000);
        let with_new_ends = |text: &str| format!("first\n{text}last");
        let with_new_middle = base.replace("line 10000\n", "middle\n");

        let merged = merge_prose(&base, &with_new_ends(&base), &with_new_middle).unwrap();

        assert!(merged == with_new_ends(&with_new_middle));
    }

    #[test]
    fn an_edit_that_is_too_large_to_diff_leaves_the_lines_around_it_to_merge() {
        let text = |start: &str, word: &str, end: &str| format!("{start}\né\n{}é\n{end}", numbered_lines(word, 5_000));
        let base = text("start", "öld", "end");
        let large_edit = text("start", "new", "end");
        assert!(!is_cheap_to_diff(&base, &large_edit));

        let merged = merge_prose(&base, &large_edit, &text("new start", "öld", "new end")).unwrap();

        assert!(merged == text("new start", "new", "new end"));
    }

    #[test]
    fn two_appends_of_many_pieces_each_stay_whole() {
        let one = numbered_lines("öne", 3_000);
        let other = numbered_lines("öther", 3_000);

        let merged = merge_prose("base", &format!("base\n{one}"), &format!("base\n{other}")).unwrap();

        assert!(one.len() > 5 * MAX_PIECE_BYTES);
        assert!(merged == format!("base\n{one}\n{other}"));
    }

    /// Lines that are nearly all alike are the slowest to diff, since they match wherever the diff tries them.
    #[test]
    fn the_slowest_kind_of_edit_within_the_limits_is_diffed() {
        let blank_lines = "\n".repeat(limits::PROSE.max / 13);
        let old = ["old"; 12].join(&blank_lines);
        let new = ["new"; 12].join(&blank_lines);
        assert!(is_cheap_to_diff(&old, &new));

        assert!(rewritten(&old, &new) == new);
    }

    #[test]
    fn one_edit_always_gives_the_same_operations() {
        let operations = |line_count| {
            let scratch = LoroDoc::new();
            write_scratch_text(&scratch, 1, &numbered_lines("kept\nold", line_count)).unwrap();
            write_scratch_text(&scratch, 2, &numbered_lines("kept\nnew", line_count)).unwrap();
            scratch.export(ExportMode::all_updates()).unwrap()
        };

        // The first is the largest such edit that is diffed, and the second is replaced in one piece.
        for line_count in [MAX_EDITED_LINES / 2, MAX_EDITED_LINES / 2 + 1] {
            assert!(operations(line_count) == operations(line_count));
        }
    }

    /// Without the limits, a diff of these would take some 10¹² steps.
    #[test]
    fn the_most_lines_that_prose_can_hold_can_all_be_changed() {
        let old = "\n".repeat(limits::PROSE.max);
        let new = "x\n".repeat(limits::PROSE.max / 2);

        assert!(rewritten(&old, &new) == new);
    }

    proptest! {
        #[test]
        fn a_rewrite_gives_the_new_text(old in "[aé\n]{0,20}", new in "[aé\n]{0,20}") {
            prop_assert_eq!(rewritten(&old, &new), new);
        }

        #[test]
        fn replacing_the_changed_region_gives_the_new_text(old in "[aé\n]{0,20}", new in "[aé\n]{0,20}") {
            let region = ChangedRegion::between(&old, &new);
            let start = region.unchanged_start.len();

            let mut replaced = old.clone();
            replaced.replace_range(start..start + region.old.len(), region.new);

            prop_assert_eq!(replaced, new);
        }
    }
}
