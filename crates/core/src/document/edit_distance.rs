//! Finds out whether two texts differ by only a few lines, at a cost that is known beforehand.

use std::collections::HashMap;

/// Whether deleting and inserting at most `max_edits` lines can turn `old` into `new`.
///
/// This is the greedy algorithm of Myers, "An O(ND) Difference Algorithm and Its Variations", stopped after
/// `max_edits` rounds. It takes about `max_edits` steps for each line of the two texts at worst.
pub fn is_within_line_edits(old: &str, new: &str, max_edits: usize) -> bool {
    let [old, new] = number_lines([old, new]);
    if old.len().abs_diff(new.len()) > max_edits {
        return false;
    }

    // Each round allows one more edit. After a round, `furthest[d]` is the furthest position in `old` that can be
    // reached if `d` of the edits are deletions and the rest are insertions. Equal lines are passed for free.
    let equal_first_lines = count_equal_lines(&old, &new, 0, 0);
    let mut furthest = vec![equal_first_lines];
    if equal_first_lines == old.len() && equal_first_lines == new.len() {
        return true;
    }

    for edits in 1..=max_edits {
        let mut next_furthest = Vec::with_capacity(edits + 1);
        for deletions in 0..=edits {
            let insertions = edits - deletions;

            // The last edit either inserted a new line, or deleted an old one.
            let after_insertion = if insertions > 0 { furthest[deletions] } else { 0 };
            let after_deletion = if deletions > 0 { furthest[deletions - 1] + 1 } else { 0 };
            let old_position = after_insertion.max(after_deletion);
            let new_position = old_position + insertions - deletions;

            let equal_lines = count_equal_lines(&old, &new, old_position, new_position);
            if old_position + equal_lines >= old.len() && new_position + equal_lines >= new.len() {
                return true;
            }
            next_furthest.push(old_position + equal_lines);
        }
        furthest = next_furthest;
    }
    false
}

/// Gives each distinct line a number, so that comparing two lines costs the same however long they are.
pub fn number_lines(texts: [&str; 2]) -> [Vec<u32>; 2] {
    let mut line_numbers = HashMap::new();
    texts.map(|text| {
        let mut numbered = Vec::new();
        for line in text.split_inclusive('\n') {
            let unused_number = line_numbers.len() as u32;
            let number = line_numbers.entry(line).or_insert(unused_number);
            numbered.push(*number);
        }
        numbered
    })
}

/// How many lines in a row are the same in both texts, from these positions on. A position may be past the end.
fn count_equal_lines(old: &[u32], new: &[u32], old_position: usize, new_position: usize) -> usize {
    let old_rest = old.get(old_position..).unwrap_or_default();
    let new_rest = new.get(new_position..).unwrap_or_default();
    old_rest.iter().zip(new_rest).take_while(|(old_line, new_line)| old_line == new_line).count()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// The fewest lines to delete and insert, by the textbook table of longest common subsequences.
    fn exact_distance(old: &str, new: &str) -> usize {
        let old: Vec<_> = old.lines().collect();
        let new: Vec<_> = new.lines().collect();

        let mut common = vec![vec![0; new.len() + 1]; old.len() + 1];
        for (i, old_line) in old.iter().enumerate() {
            for (j, new_line) in new.iter().enumerate() {
                common[i + 1][j + 1] =
                    if old_line == new_line { common[i][j] + 1 } else { common[i][j + 1].max(common[i + 1][j]) };
            }
        }
        old.len() + new.len() - 2 * common[old.len()][new.len()]
    }

    proptest! {
        #[test]
        fn it_agrees_with_the_exact_distance(old in "([abc]\n){0,12}", new in "([abc]\n){0,12}") {
            let distance = exact_distance(&old, &new);

            for max_edits in 0..=24 {
                prop_assert_eq!(is_within_line_edits(&old, &new, max_edits), distance <= max_edits);
            }
        }
    }
}
