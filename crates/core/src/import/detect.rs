//! Tells a file's format from its shape, and reads it.
//!
//! JSON lines are read one at a time, so that a backup may be of any size. The other formats are read whole.

use std::io::{BufRead, Read};

use braid_base::error::{Context, Result, UserError};
use braid_base::{parallel, text};
use serde_json::value::RawValue;

use super::batch::ImportBatch;
use super::error::{LineError, MAX_NESTING};
use super::foreign::{TaskFile, TaskFolder, github, read_backlog, task_master};
use super::format::{Format, KNOWN_FORMATS, ReadOptions};
use super::lines::{Lines, has_conflict_marker, parse_line, parse_object};
use super::raw_json::{for_each_member, is_array, is_object};
use crate::{limits, shape};

/// Reads UTF-8 text in any of the formats, and fails at the first issue that is refused.
pub fn read_file(mut input: impl BufRead, options: ReadOptions<'_>) -> Result<ImportBatch> {
    let start = read_through_first_line(&mut input)?;
    let input = start.as_slice().chain(input);

    let batch = if may_be_one_document(&start) {
        let bytes = limits::DOCUMENT.read_all("a file that is not JSONL", input)?;
        read_document(&bytes, options)?
    } else {
        read_lines(input, options)?
    };
    if options.prefix.is_some() && !batch.format.needs_prefix() {
        return Err(UserError::new(format!("a prefix cannot be set for {}, whose ids are kept", batch.format))
            .hint("leave it out; `braid init --prefix` sets the prefix of new strands"));
    }
    Ok(batch)
}

/// Reads up to the end of the first line that is not blank, or up to the limit on a line.
fn read_through_first_line(input: &mut impl BufRead) -> Result<Vec<u8>> {
    let mut limited = input.take(limits::LINE.max as u64);
    let mut start = Vec::new();
    loop {
        let line_start = start.len();
        let is_at_end = limited.read_until(b'\n', &mut start)? == 0;
        if is_at_end || !start[line_start..].trim_ascii().is_empty() {
            return Ok(start);
        }
    }
}

/// Whether a file that starts so is anything but JSON lines of records.
fn may_be_one_document(start: &[u8]) -> bool {
    let first_line = start.trim_ascii();
    match first_line {
        [b'[', ..] | b"---" => true,
        [b'{', ..] => match serde_json::from_slice(first_line) {
            Ok(object) => task_master::is_file(object) || github::is_issue(object),
            Err(error) => error.is_eof() && start.len() < limits::LINE.max,
        },
        _ => false,
    }
}

/// Reads one record from each line. Other threads parse them.
fn read_lines(input: impl BufRead, options: ReadOptions<'_>) -> Result<ImportBatch> {
    let mut batch = ImportBatch::new(Format::Jsonl);
    let mut is_first_record = true;
    parallel::map_sized_in_order(
        Lines::new(input).zip(1..),
        |(line, _number)| line.as_ref().map_or(0, Vec::len),
        |(line, number)| (line.map(|line| parse_line(&line, options.check_text)), number),
        |(parsed, number)| {
            match parsed? {
                Ok(None) => return Ok(()),
                Ok(Some(parsed)) => batch.add(number, parsed),
                Err(error) => return Err(explain(error, is_first_record).context(format_args!("line {number}"))),
            }
            is_first_record = false;
            Ok(())
        },
    )?;
    Ok(batch.finish())
}

/// The error for a record. If the very first is nothing like one, the file is likely in another format.
fn explain(error: LineError, is_first_record: bool) -> UserError {
    let is_unknown_format = is_first_record && error.is_nothing_like_a_record();
    let error = UserError::from(error);
    match &error.hint {
        Some(hint) if is_unknown_format => UserError { hint: Some(format!("{hint}; {KNOWN_FORMATS}")), ..error },
        None if is_unknown_format => error.hint(KNOWN_FORMATS),
        _ => error,
    }
}

fn read_document(bytes: &[u8], options: ReadOptions<'_>) -> Result<ImportBatch> {
    let text = text::utf8(bytes)?;
    let is_list = text.trim_start().starts_with('[');
    if text.trim_start().starts_with("---") {
        let file = TaskFile { folder: TaskFolder::Tasks, name: "the task".to_owned(), text: text.to_owned() };
        return read_backlog([Ok(file)], options);
    }
    (options.check_text)(text)?;
    if shape::is_deeper_than(bytes, MAX_NESTING) {
        return Err(LineError::TooDeep.into());
    }

    // Tools that fetch pages print one array after another.
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>().peekable();
    match values.peek() {
        Some(Ok(file)) if task_master::is_file(file) => {
            let file = serde_json::from_str(text).map_err(|error| syntax_error(text, &error))?;
            task_master::read(file, options)
        }
        Some(Ok(first)) if is_list || github::is_issue(first) => {
            read_items(values.map(|value| value.map_err(|error| syntax_error(text, &error))), options)
        }
        Some(Err(error)) if is_list || text.contains(r#""tasks""#) => Err(syntax_error(text, error)),
        // It is JSON lines after all, and the first is broken. That reader has the better message.
        _ => read_lines(bytes, options),
    }
}

fn syntax_error(text: &str, error: &serde_json::Error) -> UserError {
    match text.lines().position(has_conflict_marker) {
        Some(index) => UserError::from(LineError::ConflictMarker).context(format_args!("line {}", index + 1)),
        None => UserError::new(format!("not valid JSON: {error}")).hint(KNOWN_FORMATS),
    }
}

/// Reads each value, or each item of a value that is an array. The first item decides whether all are from GitHub.
fn read_items<'a>(values: impl Iterator<Item = Result<&'a RawValue>>, options: ReadOptions<'_>) -> Result<ImportBatch> {
    // An empty list is what `gh` prints for a project with no issues, so a prefix is no mistake then.
    let mut batch = ImportBatch::new(if options.prefix.is_some() { Format::Github } else { Format::JsonArray });
    let mut number = 0;
    let mut read_item = |item: &RawValue| -> Result<()> {
        number += 1;
        limits::LINE.check("the item", item.get().len()).context(format_args!("item {number}"))?;
        if number == 1 {
            batch.format = if is_object(item) && github::is_issue(item) { Format::Github } else { Format::JsonArray };
        }

        let parsed = match batch.format {
            Format::Github => github::read_issue(item, options),
            _ => parse_object(item, options.check_text),
        };
        batch.add(number, parsed.map_err(|error| explain(error, number == 1)).context(format_args!("item {number}"))?);
        Ok(())
    };

    for value in values {
        match value? {
            list if is_array(list) => for_each_member(list, |_key, item| Ok(read_item(item)?))?,
            item => read_item(item)?,
        }
    }
    Ok(batch.finish())
}
