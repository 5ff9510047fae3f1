//! Reads a JSONL file of strands, ours or beads', into a checked [`Batch`].
//!
//! This module deals in lines; `record` turns one object into a strand.

mod fields;
mod record;

use std::collections::BTreeMap;
use std::io::{BufRead, Read};

use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::{Strand, StrandId, limits};
use crate::error::{Error, Result, Within};
use crate::text;
use fields::Dropped;
use record::Line;

/// A whole file, read and checked before anything is written.
#[derive(Debug, Default)]
pub struct Batch {
    /// The last line for each id. Records wait as JSON, which takes half the memory.
    entries: BTreeMap<String, Entry>,
    nameless_tombstones: usize,
    /// Lines that are no issue.
    pub ignored: usize,
    pub dropped_fields: Dropped,
    pub warnings: Vec<String>,
}

#[derive(Debug)]
struct Entry {
    line: usize,
    /// `None` for a tombstone.
    record: Option<Box<str>>,
}

impl Batch {
    /// Reads UTF-8 lines. `vet` sees each as written and as it would be stored, and may refuse it.
    pub fn read(mut input: impl BufRead, vet: impl Fn(&str) -> Result<()>) -> Result<Self> {
        let mut batch = Self::default();
        let mut bytes = Vec::new();
        for number in 1.. {
            bytes.clear();
            let longest = (limits::LINE.most + "\r\n".len()) as u64;
            if input.by_ref().take(longest).read_until(b'\n', &mut bytes)? == 0 {
                break;
            }
            batch.add(number, &bytes, &vet).within(format_args!("line {number}"))?;
        }
        Ok(batch)
    }

    pub fn tombstones(&self) -> usize {
        self.nameless_tombstones + self.entries.values().filter(|entry| entry.record.is_none()).count()
    }

    /// The strands in order of id, each with its JSON.
    pub fn strands(&self) -> impl Iterator<Item = Result<(Strand, &str)>> {
        let records = self.entries.values().filter_map(|entry| entry.record.as_deref());
        records.map(|json| Ok((serde_json::from_str(json)?, json)))
    }

    pub fn strand_count(&self) -> usize {
        self.entries.values().filter(|entry| entry.record.is_some()).count()
    }

    fn add(&mut self, line: usize, bytes: &[u8], vet: &impl Fn(&str) -> Result<()>) -> Result<()> {
        let bytes = bytes.strip_suffix(b"\n").unwrap_or(bytes);
        let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
        limits::LINE.check("the line", bytes.len())?;
        // Files joined with `cat` keep their byte-order marks.
        let text = text::utf8(bytes)?.trim_start_matches('\u{feff}').trim();
        if text.is_empty() {
            return Ok(());
        }
        vet(text)?;
        let mut warnings = Vec::new();
        match record::read(object(text)?, &mut self.dropped_fields, &mut warnings)? {
            Line::Other => self.ignored += 1,
            Line::Tombstone(None) => self.nameless_tombstones += 1,
            Line::Tombstone(Some(id)) => self.keep(&id, Entry { line, record: None }),
            Line::Strand(strand) => {
                let json = strand.to_checked_json(None)?;
                vet(&json)?;
                self.keep(&strand.id, Entry { line, record: Some(json.as_str().into()) });
            }
        }
        self.warnings.extend(warnings.iter().map(|warning| format!("line {line}: {warning}")));
        Ok(())
    }

    fn keep(&mut self, id: &StrandId, entry: Entry) {
        let later = entry.line;
        if let Some(Entry { line, .. }) = self.entries.insert(id.to_string(), entry) {
            self.warnings.push(format!("{id} is on line {line} and line {later}; the later one wins"));
        }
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
            false => Error::new(format!("not one complete JSON object: {cause}")).hint(AS_LINES),
        }
    };
    // Values are parsed one by one since the parser's own limit is 127 levels.
    let raw: BTreeMap<String, &RawValue> = serde_json::from_str(text).map_err(not_json)?;
    raw.into_iter().map(|(key, raw)| Ok((key, serde_json::from_str(raw.get()).map_err(not_json)?))).collect()
}
