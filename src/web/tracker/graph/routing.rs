//! Turns a cluster's grid into pixels, and finds each arrow a way that crosses no box.
//!
//! An arrow bends only in the gaps between columns. One that passes a column runs along a *track*, in the gap under the
//! row of its left end. The arrows of one kind that leave one box share a track, and no others do, so a line can always
//! be followed back to its box.

use std::collections::BTreeMap;

use super::clusters::{Arrow, ArrowKind};
use super::placement::Cell;

// All sizes are in pixels.
pub(super) const BOX_WIDTH: usize = 208;
pub(super) const BOX_HEIGHT: usize = 54;
const GAP_BETWEEN_COLUMNS: usize = 56;
const GAP_BETWEEN_ROWS: usize = 14;
const TRACK_SPACING: usize = 6;
const MARGIN: usize = 4;
/// The left margin has room for the arrows between the boxes of the first column.
const LEFT_MARGIN: usize = 32;

/// The node at the left end of some arrows, and their kind.
type TrackUser = (usize, ArrowKind);

/// Where the boxes and tracks of one cluster are.
pub(super) struct Geometry<'a> {
    cells: &'a [Cell],
    /// The top of each row, and then the bottom of the drawing.
    row_tops: Vec<usize>,
    /// The number of each user's track, among those under its row.
    tracks: BTreeMap<TrackUser, usize>,
}

/// The line of one arrow.
pub(super) struct Route {
    /// An SVG path, in which `M` moves to a point, `H` and `V` draw straight lines, and `C` draws a curve.
    pub path: String,
    /// Whether the path starts at the arrow's head.
    pub is_reversed: bool,
}

impl<'a> Geometry<'a> {
    pub(super) fn new(cells: &'a [Cell], arrows: &[Arrow]) -> Self {
        let row_count = cells.iter().map(|cell| cell.row + 1).max().unwrap_or(0);
        // For each row, the column at which each of the tracks under it ends.
        let mut track_ends: Vec<Vec<usize>> = vec![Vec::new(); row_count];
        let mut tracks = BTreeMap::new();
        for ((first_column, user), last_column) in spans_of_long_arrows(cells, arrows) {
            let ends = &mut track_ends[cells[user.0].row];
            if let Some(free_track) = ends.iter().position(|&end| end <= first_column) {
                tracks.insert(user, free_track);
                ends[free_track] = last_column;
            } else {
                tracks.insert(user, ends.len());
                ends.push(last_column);
            }
        }

        let mut row_tops = vec![MARGIN];
        for (row, ends) in track_ends.iter().enumerate() {
            row_tops.push(row_tops[row] + BOX_HEIGHT + GAP_BETWEEN_ROWS + ends.len() * TRACK_SPACING);
        }
        Self { cells, row_tops, tracks }
    }

    pub(super) fn width(&self) -> usize {
        let left_edges = (0..self.cells.len()).map(|node| self.left_of(node));
        left_edges.max().unwrap_or(0) + BOX_WIDTH + MARGIN
    }

    pub(super) fn height(&self) -> usize {
        self.row_tops[self.row_tops.len() - 1] + MARGIN - GAP_BETWEEN_ROWS
    }

    pub(super) fn left_of(&self, node: usize) -> usize {
        LEFT_MARGIN + self.cells[node].column * (BOX_WIDTH + GAP_BETWEEN_COLUMNS)
    }

    pub(super) fn top_of(&self, node: usize) -> usize {
        self.row_tops[self.cells[node].row]
    }

    pub(super) fn route(&self, arrow: Arrow) -> Route {
        let (left, right) = ends_from_left_to_right(self.cells, arrow);
        // Each kind meets a box at its own height, so that one does not hide another.
        let offset = match arrow.kind {
            ArrowKind::Relates => BOX_HEIGHT / 4,
            ArrowKind::Blocks => BOX_HEIGHT / 2,
            ArrowKind::Parent => BOX_HEIGHT * 3 / 4,
        };
        let start_y = self.top_of(left) + offset;
        let end_y = self.top_of(right) + offset;
        let start_x = self.left_of(left) + BOX_WIDTH;
        let end_x = self.left_of(right);

        let path = match self.cells[right].column - self.cells[left].column {
            0 => {
                // Brackets to different heads stand out by different amounts, so that most can be told apart.
                let bracket_x = end_x - 2 * TRACK_SPACING - arrow.head % 3 * TRACK_SPACING;
                format!("M{end_x} {start_y} H{bracket_x} V{end_y} H{end_x}")
            }
            1 => format!("M{start_x} {start_y} {}", curve_across_gap(start_x, start_y, end_y)),
            _ => {
                let track_y = self.top_of(left) + BOX_HEIGHT + (self.tracks[&(left, arrow.kind)] + 1) * TRACK_SPACING;
                let last_gap_x = end_x - GAP_BETWEEN_COLUMNS;
                let onto_track = curve_across_gap(start_x, start_y, track_y);
                let off_track = curve_across_gap(last_gap_x, track_y, end_y);
                format!("M{start_x} {start_y} {onto_track} H{last_gap_x} {off_track}")
            }
        };
        Route { path, is_reversed: left != arrow.tail }
    }
}

fn ends_from_left_to_right(cells: &[Cell], Arrow { tail, head, .. }: Arrow) -> (usize, usize) {
    if cells[tail].column <= cells[head].column { (tail, head) } else { (head, tail) }
}

/// For each user that needs a track, its own column and the furthest that it must reach. The leftmost come first.
fn spans_of_long_arrows(cells: &[Cell], arrows: &[Arrow]) -> BTreeMap<(usize, TrackUser), usize> {
    let mut spans = BTreeMap::new();
    for &arrow in arrows {
        let (left, right) = ends_from_left_to_right(cells, arrow);
        if cells[right].column > cells[left].column + 1 {
            let last_column = spans.entry((cells[left].column, (left, arrow.kind))).or_default();
            *last_column = cells[right].column.max(*last_column);
        }
    }
    spans
}

/// An S-shaped curve across the gap between two columns, which starts at `left_x`.
fn curve_across_gap(left_x: usize, from_y: usize, to_y: usize) -> String {
    let middle_x = left_x + GAP_BETWEEN_COLUMNS / 2;
    let right_x = left_x + GAP_BETWEEN_COLUMNS;
    format!("C{middle_x} {from_y} {middle_x} {to_y} {right_x} {to_y}")
}
