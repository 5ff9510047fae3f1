//! Cuts the input into lines, and checks that each is one JSON object within the limits.
//!
//! A line may be as long as [`limits::LINE`]. Only one that is exactly as an export has it may go on to
//! [`limits::EXPORTED_LINE`].

use std::io::{self, BufRead, Read};

use braid_base::text;
use serde_json::value::RawValue;

use super::error::{LineError, MAX_NESTING};
use super::format::TextCheck;
use super::record::{Record, read_record};
use super::report::LineReport;
use crate::{limits, shape};

/// How every line of an export starts.
const EXPORT_LINE_START: &[u8] = br#"{"id":""#;
const GIT_CONFLICT_MARKERS: [&str; 4] = ["<<<<<<<", "=======", ">>>>>>>", "|||||||"];
const BYTE_ORDER_MARK: char = '\u{feff}';

/// The lines of the input, without their line ends.
///
/// A line that is over the limit is cut short, and is the last. So no input can fill the memory.
pub struct Lines<R> {
    input: R,
    has_ended: bool,
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R) -> Self {
        Self { input, has_ended: false }
    }

    /// Reads up to and including the next newline, or up to the limit. A line that starts as an exported line does is
    /// read up to the higher limit.
    fn read_line(&mut self) -> io::Result<Vec<u8>> {
        let max_bytes = limits::LINE.max + "\r\n".len();
        let mut line = Vec::new();
        self.input.by_ref().take(max_bytes as u64).read_until(b'\n', &mut line)?;

        let was_cut_short = line.len() == max_bytes && !line.ends_with(b"\n");
        if was_cut_short && line.starts_with(EXPORT_LINE_START) {
            let extra_bytes = limits::EXPORTED_LINE.max - limits::LINE.max;
            self.input.by_ref().take(extra_bytes as u64).read_until(b'\n', &mut line)?;
        }
        Ok(line)
    }
}

impl<R: BufRead> Iterator for Lines<R> {
    type Item = io::Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_ended {
            return None;
        }

        let mut line = match self.read_line() {
            Ok(line) => line,
            Err(error) => {
                self.has_ended = true;
                return Some(Err(error));
            }
        };
        self.has_ended = !line.ends_with(b"\n");
        if line.is_empty() {
            return None;
        }

        line.pop_if(|last| *last == b'\n');
        line.pop_if(|last| *last == b'\r');
        Some(Ok(line))
    }
}

/// What one line holds, and what there is to tell about it.
pub struct ParsedLine {
    pub record: Record,
    pub report: LineReport,
}

/// Reads one line. `None` if it is blank.
///
/// A line that is over `limits::LINE` is refused, unless it is byte for byte what an export of its strand would be.
/// Merging can make a record that long, and a backup must still restore.
pub fn parse_line(line: &[u8], check_text: TextCheck<'_>) -> Result<Option<ParsedLine>, LineError> {
    let Err(too_long) = limits::LINE.check("the line", line.len()) else {
        return parse_line_of_any_length(line, check_text);
    };

    let may_be_own_export = line.starts_with(EXPORT_LINE_START) && line.len() <= limits::EXPORTED_LINE.max;
    if may_be_own_export
        && let Ok(Some(parsed)) = parse_line_of_any_length(line, check_text)
        && let Record::Strand { export_line, .. } = &parsed.record
        && export_line.as_bytes() == line
    {
        return Ok(Some(parsed));
    }
    Err(too_long.into())
}

fn parse_line_of_any_length(line: &[u8], check_text: TextCheck<'_>) -> Result<Option<ParsedLine>, LineError> {
    // Files that were joined with `cat` keep their byte-order marks, so any line may start with one.
    let text = text::utf8(line)?.trim_start_matches(BYTE_ORDER_MARK).trim();
    if text.is_empty() {
        return Ok(None);
    }
    check_text(text)?;
    parse_object(parse_json(text)?, check_text).map(Some)
}

/// Reads one record, whose own text has passed `check_text`.
pub fn parse_object(object: &RawValue, check_text: TextCheck<'_>) -> Result<ParsedLine, LineError> {
    let mut report = LineReport::default();
    let record = read_record(object, &mut report)?;

    // JSON's `\u` escapes can hide text from the first `check_text`. The line that will be stored has no needless
    // escapes, so it is checked too.
    if let Record::Strand { export_line, .. } = &record {
        check_text(export_line)?;
    }
    Ok(ParsedLine { record, report })
}

pub fn has_conflict_marker(line: &str) -> bool {
    GIT_CONFLICT_MARKERS.iter().any(|marker| line.starts_with(marker))
}

/// Checks that a line is one JSON value, and names the likely cause if it is not.
fn parse_json(text: &str) -> Result<&RawValue, LineError> {
    if has_conflict_marker(text) {
        return Err(LineError::ConflictMarker);
    }
    if text.starts_with('[') {
        return Err(LineError::ArrayInPlaceOfLines);
    }
    // The parser does not limit the depth of a `RawValue`, so the depth is checked here.
    if shape::is_deeper_than(text.as_bytes(), MAX_NESTING) {
        return Err(LineError::TooDeep);
    }

    match serde_json::from_str(text) {
        Ok(value) => Ok(value),
        Err(_) if text.contains("}\r") => Err(LineError::LoneCarriageReturns),
        Err(error) => Err(LineError::NotOneObject(error)),
    }
}
