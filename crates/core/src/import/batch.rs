//! The [`ImportBatch`]: a whole file, read and checked before anything is written.

use std::mem;
use std::ops::Range;

use super::carried::CarriedFields;
use super::format::Format;
use super::grouped_warnings::GroupedWarnings;
use super::lines::ParsedLine;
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
    grouped_warnings: GroupedWarnings,
    /// What kind of file it was.
    pub format: Format,
    /// How many lines, items or files are no issue.
    pub ignored_lines: usize,
    /// The fields that have no place in a strand.
    pub dropped_fields: DroppedFields,
    /// What the user should know about lines that were accepted.
    pub warnings: Vec<String>,
}

/// A strand or a tombstone. Its ranges are of the batch's `text`.
#[derive(Debug)]
struct Entry {
    /// Which line or item of the file it is.
    number: usize,
    id: Range<usize>,
    /// `None` for a tombstone.
    export_line: Option<Range<usize>>,
    carried: Option<CarriedFields>,
}

/// One strand of a batch.
#[derive(Clone, Copy)]
pub struct BatchRecord<'a> {
    /// The strand, as a line of an export.
    pub export_line: &'a str,
    /// Which of its fields the file had. `None` for a whole record, which replaces any strand of its id.
    pub carried: Option<CarriedFields>,
}

impl ImportBatch {
    pub(super) fn new(format: Format) -> Self {
        Self { format, ..Self::default() }
    }

    /// Ends the reading of a file.
    pub(super) fn finish(mut self) -> Self {
        // Only so many warnings are shown, so those that concern many strands go first.
        self.warnings.splice(..0, mem::take(&mut self.grouped_warnings).messages());
        self.keep_last_entry_for_each_id();
        if self.entries.is_empty() && self.tombstones_without_id == 0 {
            self.warnings.push("the input holds no issues".to_owned());
        }
        self
    }

    /// The strands, sorted by id. No tombstone is among them.
    pub fn records(&self) -> impl Iterator<Item = BatchRecord<'_>> {
        self.entries.iter().filter_map(|entry| {
            Some(BatchRecord { export_line: &self.text[entry.export_line.clone()?], carried: entry.carried })
        })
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

    /// Adds what the line or item with this number holds.
    pub(super) fn add(&mut self, number: usize, line: ParsedLine) {
        let ParsedLine { record, report } = line;
        match record {
            Record::NotAnIssue => self.ignored_lines += 1,
            Record::Tombstone(Tombstone { id: None }) => self.tombstones_without_id += 1,
            Record::Tombstone(Tombstone { id: Some(id) }) => {
                let id = self.append_text(&id);
                self.entries.push(Entry { number, id, export_line: None, carried: None });
            }
            Record::Strand { id, export_line, carried } => {
                for warning in report.grouped_warnings {
                    self.grouped_warnings.add(&id, warning);
                }
                let id = self.append_text(&id);
                let export_line = Some(self.append_text(&export_line));
                self.entries.push(Entry { number, id, export_line, carried });
            }
        }

        for (name, count) in report.dropped_fields.into_counts() {
            self.dropped_fields.add(&name, count);
        }
        for warning in report.warnings {
            self.warnings.push(format!("{}: {warning}", self.place(number)));
        }
    }

    /// What a message calls the line or item with this number.
    fn place(&self, number: usize) -> String {
        if self.format == Format::Jsonl { format!("line {number}") } else { format!("item {number}") }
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
                let lines = format!("{} and {}", self.place(earlier.number), self.place(later.number));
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
