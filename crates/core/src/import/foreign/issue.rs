//! A [`ForeignIssue`], and the words that the other trackers have in common.

use std::collections::HashMap;

use jiff::SignedDuration;

use crate::hash::derive_number;
use crate::import::carried::CarriedFields;
use crate::import::error::LineError;
use crate::import::fields::Fields;
use crate::import::format::ReadOptions;
use crate::import::lines::ParsedLine;
use crate::import::members::{ImportedEdge, Members};
use crate::import::record::Record;
use crate::import::report::LineReport;
use crate::strand::UNKNOWN_AUTHOR;
use crate::{EdgeType, Priority, Status, Strand, StrandId, Time, comment_id};

/// The statuses of the other trackers, in lower case and with only their letters, and what each means.
const STATUSES: [(&[&str], Status); 5] = [
    (&["open", "todo", "pending", "new", "backlog"], Status::OPEN),
    (&["inprogress", "doing", "review", "inreview"], Status::IN_PROGRESS),
    (&["blocked"], Status::BLOCKED),
    (&["deferred", "draft", "onhold"], Status::DEFERRED),
    (&["closed", "done", "completed", "merged"], Status::CLOSED),
];
/// These mean `closed` too, and are kept as the reason.
const STATUSES_OF_DROPPED_WORK: [&str; 4] = ["cancelled", "canceled", "wontdo", "wontfix"];
const PRIORITIES: [(&str, i64); 4] = [("critical", 0), ("high", 1), ("medium", 2), ("low", 3)];

/// One issue, on its way to becoming a strand.
pub(super) struct ForeignIssue {
    pub strand: Strand,
    pub carried: CarriedFields,
    pub members: Members,
    pub report: LineReport,
}

impl ForeignIssue {
    /// An open task. Until it is given a time, it is dated `position` microseconds into 1970, which keeps a file's
    /// issues in their order.
    pub fn new(id: StrandId, title: &str, position: u32) -> Result<Self, LineError> {
        let time = Time::at(SignedDuration::from_micros(position.into()))?;
        let strand = Strand::new(id, title.trim().to_owned(), UNKNOWN_AUTHOR.to_owned(), time);
        Ok(Self {
            strand,
            carried: CarriedFields::default(),
            members: Members::default(),
            report: LineReport::default(),
        })
    }

    /// Takes the times of creation and of the last update, each from the first of its keys that has a value.
    pub fn take_times(
        &mut self,
        fields: &mut Fields<'_>,
        created_keys: &[&'static str],
        updated_keys: &[&'static str],
    ) -> Result<(), LineError> {
        if let Some(time) = fields.take_time(created_keys)? {
            self.strand.created_at = time;
            self.carried.created_at = true;
        }
        self.strand.updated_at = fields.take_time(updated_keys)?.unwrap_or_else(|| self.strand.created_at.clone());
        Ok(())
    }

    pub fn set_author(&mut self, name: Option<String>) {
        if let Some(name) = name {
            self.strand.created_by = name;
            self.carried.created_by = true;
        }
    }

    /// Sets the status that `word` means. One that means nothing to braid is kept as it is.
    pub fn set_status(&mut self, word: &str) -> Result<(), LineError> {
        if word.trim().is_empty() {
            return Ok(());
        }
        let letters: String = word.chars().filter(char::is_ascii_alphabetic).collect::<String>().to_ascii_lowercase();
        self.carried.status = true;

        if STATUSES_OF_DROPPED_WORK.contains(&letters.as_str()) {
            self.strand.status = Status::CLOSED;
            word.trim().clone_into(&mut self.strand.close_reason);
            return Ok(());
        }
        self.strand.status = match STATUSES.into_iter().find(|(words, _)| words.contains(&letters.as_str())) {
            Some((_, status)) => status,
            None => word.parse()?,
        };
        if letters.ends_with("review") && self.strand.status == Status::IN_PROGRESS {
            self.report.grouped_warnings.push(format!("the status {word:?} was read as in_progress"));
        }
        Ok(())
    }

    /// Sets the priority that `word` means, and warns if it means none.
    pub fn set_priority(&mut self, word: &str) {
        if word.trim().is_empty() {
            return;
        }
        let named = PRIORITIES.into_iter().find(|(name, _)| word.trim().eq_ignore_ascii_case(name));
        match named.map(|(_, number)| number).or_else(|| Priority::parse_number(word).ok()) {
            Some(number) => {
                self.strand.priority = number;
                self.carried.priority = true;
            }
            None => self.report.grouped_warnings.push(format!("the priority {word:?} is not known, and was dropped")),
        }
    }

    /// Assigns the strand to the first of the names. A strand has no place for the others.
    pub fn set_assignees(&mut self, names: Vec<String>) {
        if names.len() > 1 {
            self.report.dropped_fields.add("assignees after the first", names.len() - 1);
        }
        self.strand.assignee = names.into_iter().next().unwrap_or_default();
    }

    /// Keeps a milestone as a label, so that it can be filtered by.
    pub fn set_milestone(&mut self, name: &str) {
        if !name.is_empty() {
            self.strand.labels.insert(format!("milestone:{name}"));
        }
    }

    pub fn add_edge(&mut self, target: StrandId, edge_type: EdgeType) {
        self.members.edges.push(ImportedEdge { target, edge_type, author: UNKNOWN_AUTHOR.to_owned(), time: None });
    }

    /// Checks the strand. `leftovers` are the fields that it has no place for.
    pub fn finish(mut self, leftovers: Fields<'_>, options: ReadOptions<'_>) -> Result<ParsedLine, LineError> {
        leftovers.drop_remaining("", &mut self.report.dropped_fields);
        for comment in &mut self.members.comments {
            // An id that is made from the text would turn a comment that was edited into a second one.
            if let (None, Some(time)) = (&comment.id, &comment.time) {
                let hash = derive_number("braid 1 foreign comment id", format!("{time} {}", comment.author).as_bytes());
                comment.id = Some(comment_id(hash));
            }
        }
        self.members.add_to(&mut self.strand, &mut self.report.warnings)?;

        let export_line = self.strand.to_checked_json(None)?;
        (options.check_text)(&export_line)?;
        let record = Record::Strand { id: self.strand.id, export_line, carried: Some(self.carried) };
        Ok(ParsedLine { record, report: self.report })
    }
}

/// Makes an id from text that may have characters which an id cannot.
pub(super) fn id_from(text: &str) -> Result<StrandId, LineError> {
    Ok(StrandId::try_from(text.replace(|character: char| character == ':' || character.is_whitespace(), "-"))?)
}

/// Gives each of a file's issues an id of its own, though the tracker may have given several the same.
#[derive(Default)]
pub(super) struct UsedIds {
    /// How many issues have asked for each id.
    requests: HashMap<StrandId, usize>,
}

impl UsedIds {
    /// The id that `wanted` spells. If earlier issues have that, it gets an ending such as `-copy2`, and a warning.
    pub fn claim(&mut self, wanted: &str, warnings: &mut Vec<String>) -> Result<StrandId, LineError> {
        let id = id_from(wanted)?;
        let requests = self.requests.entry(id.clone()).or_default();
        *requests += 1;
        if *requests == 1 {
            return Ok(id);
        }

        let copy_id = format!("{id}-copy{requests}");
        warnings.push(
            "an earlier issue in the file has the same id, so this one's has `-copy` and a number after it".to_owned(),
        );
        self.claim(&copy_id, &mut Vec::new())
    }
}
