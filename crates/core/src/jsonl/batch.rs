//! The [`ImportBatch`]: a whole file, read and checked before anything is written.

use std::io::{self, BufRead};
use std::ops::Range;

use braid_base::error::{Context, Result};
use braid_base::parallel;

use super::grouped_warnings::GroupedWarnings;
use super::lines::{Lines, ParsedLine, parse_line};
use super::record::Record;
use super::report::DroppedFields;
use super::tombstone::Tombstone;

/// The strands and tombstones of one file, and what there is to tell about it.
#[derive(Debug, Default)]
pub struct ImportBatch {
    /// Every id and export line, end to end. As separate strings they would take twice the memory, and would leave the
    /// heap so fragmented that all later work slows down.
    text: String,
    /// Once the file is read: the last entry for each id, sorted by id.
    entries: Vec<Entry>,
    tombstones_without_id: usize,
    /// How many lines are no issue.
    pub ignored_lines: usize,
    /// The fields that have no place in a strand.
    pub dropped_fields: DroppedFields,
    /// What the user should know about lines that were accepted.
    pub warnings: Vec<String>,
}

/// A strand or a tombstone. Its ranges are of the batch's `text`.
#[derive(Debug)]
struct Entry {
    line_number: usize,
    id: Range<usize>,
    /// `None` for a tombstone.
    export_line: Option<Range<usize>>,
}

/// A line of the input, or the failure to read it.
struct NumberedLine {
    number: usize,
    bytes: io::Result<Vec<u8>>,
}

impl ImportBatch {
    /// Reads UTF-8 lines, and fails at the first one that is refused.
    ///
    /// `check_text` lets the caller refuse a line too. It is called with the line as the file has it, and then with the
    /// line that would be stored for the strand.
    pub fn read(input: impl BufRead, check_text: impl Fn(&str) -> Result<()> + Sync) -> Result<Self> {
        let lines = Lines::new(input).zip(1..).map(|(bytes, number)| NumberedLine { number, bytes });
        let size_of = |line: &NumberedLine| line.bytes.as_ref().map_or(0, Vec::len);
        let parse = |line: NumberedLine| -> Result<_> {
            let parsed = parse_line(&line.bytes?, &check_text).context(format_args!("line {}", line.number))?;
            Ok((line.number, parsed))
        };

        let mut batch = Self::default();
        let mut grouped_warnings = GroupedWarnings::default();
        parallel::map_sized_in_order(lines, size_of, parse, |outcome| {
            if let (line_number, Some(parsed)) = outcome? {
                batch.add_line(line_number, parsed, &mut grouped_warnings);
            }
            Ok(())
        })?;

        // Only so many warnings are shown, so those that concern many strands go first.
        batch.warnings.splice(..0, grouped_warnings.messages());
        batch.keep_last_entry_for_each_id();
        if batch.entries.is_empty() && batch.tombstones_without_id == 0 {
            batch.warnings.push("the input holds no issues".to_owned());
        }
        Ok(batch)
    }

    /// Each strand's line of an export, sorted by id. No tombstone is among them.
    pub fn records(&self) -> impl Iterator<Item = &str> {
        let ranges = self.entries.iter().filter_map(|entry| entry.export_line.clone());
        ranges.map(|range| &self.text[range])
    }

    /// The ids of the strands and the tombstones, sorted.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| entry.id_in(&self.text))
    }

    /// The ids of the tombstones, sorted.
    pub fn tombstone_ids(&self) -> impl Iterator<Item = &str> {
        let tombstones = self.entries.iter().filter(|entry| entry.export_line.is_none());
        tombstones.map(|entry| entry.id_in(&self.text))
    }

    /// How many tombstones there are, with an id or without.
    pub fn tombstone_count(&self) -> usize {
        self.tombstone_ids().count() + self.tombstones_without_id
    }

    fn add_line(&mut self, line_number: usize, line: ParsedLine, grouped_warnings: &mut GroupedWarnings) {
        let ParsedLine { record, report } = line;
        match record {
            Record::NotAnIssue => self.ignored_lines += 1,
            Record::Tombstone(Tombstone { id: None }) => self.tombstones_without_id += 1,
            Record::Tombstone(Tombstone { id: Some(id) }) => self.add_entry(line_number, &id, None),
            Record::Strand { id, export_line } => {
                self.add_entry(line_number, &id, Some(&export_line));
                for warning in report.grouped_warnings {
                    grouped_warnings.add(&id, warning);
                }
            }
        }

        for (name, count) in report.dropped_fields.into_counts() {
            self.dropped_fields.add(&name, count);
        }
        for warning in report.warnings {
            self.warnings.push(format!("line {line_number}: {warning}"));
        }
    }

    fn add_entry(&mut self, line_number: usize, id: &str, export_line: Option<&str>) {
        let mut entry = Entry { line_number, id: self.append_text(id), export_line: None };
        if let Some(export_line) = export_line {
            entry.export_line = Some(self.append_text(export_line));
        }
        self.entries.push(entry);
    }

    /// Appends `text` to `self.text`, and returns the range that it takes up there.
    fn append_text(&mut self, text: &str) -> Range<usize> {
        let start = self.text.len();
        self.text.push_str(text);
        start..self.text.len()
    }

    /// Sorts the entries by id. If an id is on several lines, this warns and keeps only the last of them.
    fn keep_last_entry_for_each_id(&mut self) {
        // The sort is stable, so the entries for one id stay in the order of their lines.
        self.entries.sort_by_key(|entry| entry.id_in(&self.text));

        for [earlier, later] in self.entries.array_windows() {
            let id = earlier.id_in(&self.text);
            if id == later.id_in(&self.text) {
                let lines = format!("line {} and line {}", earlier.line_number, later.line_number);
                self.warnings.push(format!("{id} is on {lines}; the later one wins"));
            }
        }

        // `dedup_by_key` keeps the first of each run, so it is given the entries backwards.
        self.entries.reverse();
        self.entries.dedup_by_key(|entry| entry.id_in(&self.text));
        self.entries.reverse();
    }
}

impl Entry {
    fn id_in<'a>(&self, text: &'a str) -> &'a str {
        &text[self.id.clone()]
    }
}
