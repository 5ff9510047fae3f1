//! Reads one JSON object as a strand, in every spelling that real beads files use.

use serde_json::value::RawValue;

use super::beads;
use super::carried::CarriedFields;
use super::error::LineError;
use super::fields::Fields;
use super::members::Members;
use super::raw_json::{text_of, wrong_type};
use super::report::LineReport;
use super::tombstone::Tombstone;
use crate::strand::UNKNOWN_AUTHOR;
use crate::{Priority, Status, Strand, StrandId, Time, limits};

/// What one object of a file is.
pub enum Record {
    /// A strand that keeps to every limit.
    Strand {
        id: StrandId,
        export_line: String,
        /// `None` if the file had the whole record.
        carried: Option<CarriedFields>,
    },
    Tombstone(Tombstone),
    /// A header, or anything else that is no issue.
    NotAnIssue,
}

/// Reads the object that is one line of a file.
pub fn read_record(object: &RawValue, report: &mut LineReport) -> Result<Record, LineError> {
    let mut fields = Fields::of(object)?;

    if fields.peek_text("_type").is_some_and(|record_type| record_type == "memory") {
        return read_memory(&fields);
    }
    let is_header = !fields.has("id") && fields.has("_schema");
    let is_of_other_type = match fields.take("_type") {
        Some(record_type) => !text_of(record_type).is_ok_and(|record_type| record_type == "issue"),
        None => false,
    };
    if is_header || is_of_other_type {
        return Ok(Record::NotAnIssue);
    }
    if let Some(tombstone) = Tombstone::recognise(&fields) {
        return Ok(Record::Tombstone(tombstone));
    }
    if !fields.has("id") && fields.has("jsonl") {
        return Err(LineError::WrappedExport);
    }

    read_issue(fields, object.get(), report)
}

/// Reads one of beads' memories, which has only a key and a value. With no text it is passed over.
fn read_memory(fields: &Fields<'_>) -> Result<Record, LineError> {
    let Some(text) = fields.peek_text("value").filter(|text| !text.trim().is_empty()) else {
        return Ok(Record::NotAnIssue);
    };
    let id = StrandId::of_memory_key(fields.peek_text("key").as_deref().unwrap_or(&text).trim());
    let memory = Strand::new_memory(id, &text, UNKNOWN_AUTHOR.to_owned(), Time::epoch());

    // It carries no status, so one that was forgotten here stays so.
    Ok(Record::Strand {
        export_line: memory.to_checked_json(None)?,
        id: memory.id,
        carried: Some(CarriedFields::default()),
    })
}

/// Reads a record that is a live issue, and checks it. `line` is the text that `fields` came from.
fn read_issue(fields: Fields<'_>, line: &str, report: &mut LineReport) -> Result<Record, LineError> {
    let flags = beads::Flags::of(&fields);
    let mut strand = read_strand(fields, line.len(), report)?;
    let mut export_line = strand.to_json();

    let is_own_export = export_line == line;
    if is_own_export {
        // Merging may have taken the strand past the limits on prose and on the whole record, and a backup must still
        // restore. `check_fields` skips prose that is the same as in the strand that it is given, so giving it this
        // strand skips all the prose.
        strand.check_fields(Some(&strand))?;
        return Ok(Record::Strand { id: strand.id, export_line, carried: None });
    }

    let translations = beads::translate(&mut strand, flags);
    if !translations.is_empty() {
        export_line = strand.to_json();
    }
    report.grouped_warnings.extend(translations);
    report.grouped_warnings.extend(beads::differences_in_meaning(&strand));

    strand.check_fields(None)?;
    limits::LINE.check("the whole record", export_line.len())?;
    Ok(Record::Strand { id: strand.id, export_line, carried: None })
}

/// Builds a strand from the fields of a record, and counts those that are left over as dropped.
fn read_strand(mut fields: Fields<'_>, line_length: usize, report: &mut LineReport) -> Result<Strand, LineError> {
    let id = StrandId::try_from(fields.take_required_text("id")?)?;
    let members = Members::take_from(&mut fields, &id, line_length, report)?;
    let times = Times::take_from(&mut fields, &members)?;
    let title = fields.take_required_text("title")?;
    let author = fields.take_author(&["created_by", "createdBy"])?;

    let mut strand = Strand::new(id, title, author, times.created);
    strand.updated_at = times.updated;
    strand.closed_at = times.closed;
    take_optional_fields(&mut fields, &mut strand)?;
    members.add_to(&mut strand, &mut report.warnings)?;

    fields.drop_remaining("", &mut report.dropped_fields);
    Ok(strand)
}

/// When a strand was created, updated and closed.
struct Times {
    created: Time,
    updated: Time,
    closed: Option<Time>,
}

impl Times {
    /// Takes the times out of `fields`, and fills in those that are missing.
    ///
    /// A missing `created_at` becomes the earliest time in the record, its edges and its comments. A missing
    /// `updated_at` becomes the latest. The clock is not asked, so that one file always gives the same strands.
    fn take_from(fields: &mut Fields<'_>, members: &Members) -> Result<Self, LineError> {
        let created = fields.take_time(&["created_at", "createdAt"])?;
        let updated = fields.take_time(&["updated_at", "updatedAt"])?;
        let closed = fields.take_time(&["closed_at", "closedAt"])?;

        let own_times = [&created, &updated, &closed].into_iter().flatten();
        let all_times = own_times.chain(members.times());
        let earliest = all_times.clone().min_by_key(|time| time.instant()).cloned();
        let latest = all_times.max_by_key(|time| time.instant()).cloned();

        Ok(Self {
            created: created.or(earliest).unwrap_or_else(Time::epoch),
            updated: updated.or(latest).unwrap_or_else(Time::epoch),
            closed,
        })
    }
}

/// Fills in the fields that have a default.
fn take_optional_fields(fields: &mut Fields<'_>, strand: &mut Strand) -> Result<(), LineError> {
    strand.description = fields.take_text(&["description", "body"])?;
    strand.design = fields.take_text(&["design"])?;
    strand.acceptance_criteria = fields.take_text(&["acceptance_criteria", "acceptanceCriteria"])?;
    strand.notes = fields.take_text(&["notes"])?;

    let status = fields.take_with(&["status"], |value| Ok(text_of(value)?.parse()?))?;
    strand.status = status.unwrap_or(Status::OPEN);
    let priority = fields.take_with(&["priority"], read_priority)?;
    strand.priority = priority.unwrap_or(Priority::default().get());
    let issue_type = fields.take_with(&["issue_type", "issueType", "type"], |value| Ok(text_of(value)?.parse()?))?;
    strand.issue_type = issue_type.unwrap_or_default();

    strand.assignee = fields.take_text(&["assignee"])?;
    strand.close_reason = fields.take_text(&["close_reason", "closed_reason", "closeReason"])?;
    strand.defer_until = fields.take_time(&["defer_until", "deferUntil"])?;
    strand.external_ref = fields.take_text(&["external_ref", "externalRef"])?;

    for list_key in ["labels", "tags"] {
        fields.take_list(list_key, |_key, value| {
            let label = text_of(value)?;
            if !label.trim().is_empty() {
                strand.labels.insert(label);
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Reads any integer, whether it is written `2`, `2.0`, `"2"` or `"P2"`.
fn read_priority(value: &RawValue) -> Result<i64, LineError> {
    let priority = match text_of(value) {
        Ok(text) => Priority::parse_number(&text).ok(),
        Err(_) => parse_whole_number(value),
    };
    priority.ok_or_else(|| wrong_type("an integer", value))
}

fn parse_whole_number(value: &RawValue) -> Option<i64> {
    let number: serde_json::Number = value.get().parse().ok()?;
    // A spreadsheet writes 2 as 2.0.
    number.to_string().trim_end_matches(".0").parse().ok()
}
