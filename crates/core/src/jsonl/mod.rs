//! Reads a JSONL file of strands, ours or beads', into a checked [`Batch`].
//!
//! This module deals in lines; `record` turns one object into a strand.

mod beads;
mod fields;
mod record;
mod remarks;

use std::io::{self, BufRead, Read};
use std::ops::Range;

use braid_base::error::{Context, Result, UserError};
use braid_base::parallel;
use braid_base::text;
use serde_json::value::RawValue;

use super::{StrandId, limits, shape};
pub use fields::Dropped;
use record::{Line, Report};
pub use remarks::Remarks;

/// How every line of an export starts.
const EXPORT_START: &[u8] = br#"{"id":""#;
const DEEPEST_NESTING: usize = 128;

/// A whole file, read and checked before anything is written.
#[derive(Debug, Default)]
pub struct ImportBatch {
    /// Every id and record, end to end. As separate values they would take twice the
    /// memory, and leave the heap so full of holes that all later work slows down.
    text: String,
    /// The last line for each id, in order of id.
    entries: Vec<Entry>,
    nameless_tombstones: usize,
    /// Lines that are no issue.
    pub ignored: usize,
    pub dropped_fields: Dropped,
    pub warnings: Vec<String>,
}

#[derive(Debug)]
struct Entry {
    line: usize,
    id: Range<usize>,
    /// `None` for a tombstone.
    record: Option<Range<usize>>,
}

impl ImportBatch {
    /// Reads UTF-8 lines. `vet` sees each as written and as it would be stored, and may refuse it.
    pub fn read(input: impl BufRead, vet: impl Fn(&str) -> Result<()> + Sync) -> Result<Self> {
        let mut batch = Self::default();
        let parse = |(bytes, line): (io::Result<Vec<u8>>, usize)| {
            Ok((line, Parsed::of(&bytes?, &vet).context(format_args!("line {line}"))?))
        };
        let size = |(bytes, _): &(io::Result<Vec<u8>>, usize)| bytes.as_ref().map_or(0, Vec::len);
        let mut remarks = Remarks::default();
        parallel::map_sized_in_order(lines(input).zip(1..), size, parse, |parsed: Result<_>| {
            parsed.map(|(line, parsed)| batch.add(line, parsed, &mut remarks))
        })?;
        // These go first, since only so many warnings are shown.
        batch.warnings.splice(..0, remarks.warnings());
        batch.keep_last_lines();
        if batch.entries.is_empty() && batch.nameless_tombstones == 0 {
            batch.warnings.push("the input holds no issues".to_owned());
        }
        Ok(batch)
    }

    pub fn tombstones(&self) -> usize {
        self.nameless_tombstones + self.entries.len() - self.records().count()
    }

    /// Each strand's line of an export, in order of id.
    pub fn records(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter_map(|entry| self.text.get(entry.record.clone()?))
    }

    pub fn ids(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|entry| &self.text[entry.id.clone()])
    }

    pub fn tombstone_ids(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().filter(|entry| entry.record.is_none()).map(|entry| &self.text[entry.id.clone()])
    }

    fn add(&mut self, line: usize, parsed: Parsed, remarks: &mut Remarks) {
        let Report { dropped, warnings, remarks: line_remarks } = parsed.report;
        match parsed.line {
            None => {}
            Some(Line::Other) => self.ignored += 1,
            Some(Line::Tombstone(None)) => self.nameless_tombstones += 1,
            Some(Line::Tombstone(Some(id))) => self.keep(line, &id, None),
            Some(Line::Strand(id, json)) => {
                line_remarks.into_iter().for_each(|remark| remarks.add(&id, remark));
                self.keep(line, &id, Some(&json));
            }
        }
        for (field, count) in dropped.0 {
            self.dropped_fields.add(&field, count);
        }
        self.warnings.extend(warnings.iter().map(|warning| format!("line {line}: {warning}")));
    }

    fn keep(&mut self, line: usize, id: &StrandId, record: Option<&str>) {
        let mut push = |text: &str| {
            self.text.push_str(text);
            self.text.len() - text.len()..self.text.len()
        };
        self.entries.push(Entry { line, id: push(id), record: record.map(push) });
    }

    fn keep_last_lines(&mut self) {
        let id = |entry: &Entry| &self.text[entry.id.clone()];
        self.entries.sort_by_key(id);
        self.entries.dedup_by(|later, kept| {
            let repeats = id(later) == id(kept);
            if repeats {
                let (id, first, second) = (id(kept), kept.line, later.line);
                self.warnings.push(format!("{id} is on line {first} and line {second}; the later one wins"));
                std::mem::swap(later, kept);
            }
            repeats
        });
    }
}

/// The lines without their ends. Reading stops inside one that is past the limit.
fn lines(mut input: impl BufRead) -> impl Iterator<Item = io::Result<Vec<u8>>> {
    let mut is_over = false;
    std::iter::from_fn(move || {
        if is_over {
            return None;
        }
        let mut line = Vec::new();
        let read = read_line(&mut input, &mut line);
        let is_empty = line.is_empty();
        is_over = line.pop_if(|last| *last == b'\n').is_none();
        line.pop_if(|last| *last == b'\r');
        read.map(|()| (!is_empty).then_some(line)).transpose()
    })
}

fn read_line(input: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<()> {
    let longest = limits::LINE.max + "\r\n".len();
    input.take(longest as u64).read_until(b'\n', line)?;
    if line.len() == longest && !line.ends_with(b"\n") && line.starts_with(EXPORT_START) {
        let rest = limits::EXPORTED_LINE.max - limits::LINE.max;
        input.take(rest as u64).read_until(b'\n', line)?;
    }
    Ok(())
}

/// What one line holds, and what to tell about it.
#[derive(Default)]
struct Parsed {
    /// `None` for a blank line.
    line: Option<Line>,
    report: Report,
}

impl Parsed {
    fn of(bytes: &[u8], vet: impl Fn(&str) -> Result<()>) -> Result<Self> {
        let Err(too_long) = limits::LINE.check("the line", bytes.len()) else { return Self::of_any_length(bytes, vet) };
        if !bytes.starts_with(EXPORT_START) || bytes.len() > limits::EXPORTED_LINE.max {
            return Err(too_long);
        }
        let is_exported =
            |parsed: &Self| matches!(&parsed.line, Some(Line::Strand(_, json)) if json.as_bytes() == bytes);
        Self::of_any_length(bytes, vet).ok().filter(is_exported).ok_or(too_long)
    }

    fn of_any_length(bytes: &[u8], vet: impl Fn(&str) -> Result<()>) -> Result<Self> {
        // Files joined with `cat` keep their byte-order marks.
        let text = text::utf8(bytes)?.trim_start_matches('\u{feff}').trim();
        let mut parsed = Self::default();
        if !text.is_empty() {
            vet(text)?;
            parsed.line = Some(record::read(json_of(text)?, &mut parsed.report)?);
        }
        if let Some(Line::Strand(_, json)) = &parsed.line {
            vet(json)?;
        }
        Ok(parsed)
    }
}

/// Checks that a line is one JSON value, and names the cause if it is not.
fn json_of(text: &str) -> Result<&RawValue> {
    const AS_LINES: &str = "write one JSON object a line: `jq -c . FILE` does that for indented JSON";
    if ["<<<<<<<", "=======", ">>>>>>>", "|||||||"].iter().any(|marker| text.starts_with(marker)) {
        return Err(UserError::new("found a git conflict marker").hint("resolve the merge conflict, then import again"));
    }
    if text.starts_with('[') {
        return Err(UserError::new("found a JSON array in place of JSON lines")
            .hint("write one object a line: `jq -c '.[]' FILE` does that"));
    }
    // The parser sets no limit on the depth of a value that it only passes over.
    if shape::is_deeper_than(text.as_bytes(), DEEPEST_NESTING) {
        return Err(UserError::new(format!("the JSON is nested past the limit of {DEEPEST_NESTING} levels")));
    }
    serde_json::from_str(text).map_err(|error| {
        if text.contains("}\r") {
            return UserError::new("the lines end in a lone carriage return")
                .hint("save the file with LF or CRLF line ends");
        }
        // The parser saw one line, so its own line number would mislead.
        let cause = error.to_string().replace(" at line 1 column", " at column");
        UserError::new(format!("not one complete JSON object: {cause}")).hint(AS_LINES)
    })
}
