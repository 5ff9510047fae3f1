//! Reads a JSONL file of strands, ours or beads', into a checked [`Batch`].
//!
//! This module deals in lines; `record` turns one object into a strand.

mod fields;
mod record;

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};
use std::ops::Range;

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{StrandId, limits};
use crate::error::{Error, Result, Within};
use crate::{parallel, text};
use fields::Dropped;
use record::Line;

/// A whole file, read and checked before anything is written.
#[derive(Debug, Default)]
pub struct Batch {
    /// Every id and record, end to end. As separate values they would take twice the
    /// memory, and leave the heap so full of holes that all later work slows down.
    text: String,
    /// The last line for each id, in order of id.
    entries: Vec<Entry>,
    nameless_tombstones: usize,
    /// Lines that are no issue.
    pub ignored: usize,
    /// How often each field that has no place in a strand held something.
    pub dropped_fields: BTreeMap<String, usize>,
    pub warnings: Vec<String>,
}

#[derive(Debug)]
struct Entry {
    line: usize,
    id: Range<usize>,
    /// `None` for a tombstone.
    record: Option<Range<usize>>,
}

impl Batch {
    /// Reads UTF-8 lines. `vet` sees each as written and as it would be stored, and may refuse it.
    pub fn read(input: impl BufRead, vet: impl Fn(&str) -> Result<()> + Sync) -> Result<Self> {
        let mut batch = Self::default();
        let parse = |(bytes, line): (io::Result<Vec<u8>>, usize)| {
            Ok((line, Parsed::of(&bytes?, &vet).within(format_args!("line {line}"))?))
        };
        parallel::pipeline(lines(input).zip(1..), parse, |parsed: Result<_>| {
            parsed.map(|(line, parsed)| batch.add(line, parsed))
        })?;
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

    fn add(&mut self, line: usize, parsed: Parsed) {
        match parsed.line {
            None => {}
            Some(Line::Other) => self.ignored += 1,
            Some(Line::Tombstone(None)) => self.nameless_tombstones += 1,
            Some(Line::Tombstone(Some(id))) => self.keep(line, &id, None),
            Some(Line::Strand(id, json)) => self.keep(line, &id, Some(&json)),
        }
        for field in parsed.dropped {
            *self.dropped_fields.entry(field).or_default() += 1;
        }
        self.warnings.extend(parsed.warnings.iter().map(|warning| format!("line {line}: {warning}")));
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
        let mut line = Vec::new();
        let longest = if is_over { 0 } else { limits::LINE.most + "\r\n".len() };
        let read = input.by_ref().take(longest as u64).read_until(b'\n', &mut line);
        is_over = line.pop_if(|last| *last == b'\n').is_none();
        line.pop_if(|last| *last == b'\r');
        read.map(|length| (length > 0).then_some(line)).transpose()
    })
}

/// What one line holds, and what to tell about it.
#[derive(Default)]
struct Parsed {
    /// `None` for a blank line.
    line: Option<Line>,
    dropped: Dropped,
    warnings: Vec<String>,
}

impl Parsed {
    fn of(bytes: &[u8], vet: impl Fn(&str) -> Result<()>) -> Result<Self> {
        limits::LINE.check("the line", bytes.len())?;
        // Files joined with `cat` keep their byte-order marks.
        let text = text::utf8(bytes)?.trim_start_matches('\u{feff}').trim();
        let mut parsed = Self::default();
        if !text.is_empty() {
            vet(text)?;
            parsed.line = Some(record::read(object(text)?, &mut parsed.dropped, &mut parsed.warnings)?);
        }
        if let Some(Line::Strand(_, json)) = &parsed.line {
            vet(json)?;
        }
        Ok(parsed)
    }
}

fn object(text: &str) -> Result<Map<String, Value>> {
    const AS_LINES: &str = "write one JSON object a line: `jq -c . FILE` does that for indented JSON";
    if ["<<<<<<<", "=======", ">>>>>>>", "|||||||"].iter().any(|marker| text.starts_with(marker)) {
        return Err(Error::new("found a git conflict marker").hint("resolve the merge conflict, then import again"));
    }
    if text.starts_with('[') {
        return Err(Error::new("found a JSON array in place of JSON lines")
            .hint("write one object a line: `jq -c '.[]' FILE` does that"));
    }
    let not_json = |error: serde_json::Error| {
        // The parser saw one line, so its own line number would mislead.
        let cause = error.to_string().replace(" at line 1 column", " at column");
        match cause.starts_with("recursion limit") {
            true => Error::new("the JSON is nested past the limit of 128 levels"),
            false if text.contains("}\r") => {
                Error::new("the lines end in a lone carriage return").hint("save the file with LF or CRLF line ends")
            }
            false => Error::new(format!("not one complete JSON object: {cause}")).hint(AS_LINES),
        }
    };
    // Values are parsed one by one since the parser's own limit is 127 levels.
    let raw: BTreeMap<String, &RawValue> = serde_json::from_str(text).map_err(not_json)?;
    raw.into_iter().map(|(key, raw)| Ok((key, serde_json::from_str(raw.get()).map_err(not_json)?))).collect()
}
