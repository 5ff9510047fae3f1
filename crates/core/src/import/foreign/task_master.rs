//! Reads Task Master's `tasks.json`.
//!
//! It has a list of tasks under each *tag*, or in old files only one list. Ids start again in each tag, and a subtask's
//! in each task. So subtask 2 of task 4 is `tm-4.2`, or under the tag `mobile`, `tm-mobile-4.2`.

use std::collections::HashSet;

use braid_base::error::{Context, Result};
use serde_json::value::RawValue;

use super::issue::{ForeignIssue, UsedIds, id_from};
use crate::import::batch::ImportBatch;
use crate::import::error::LineError;
use crate::import::fields::Fields;
use crate::import::format::{Format, ReadOptions};
use crate::import::raw_json::{for_each_member, text_or_number_of};
use crate::{EdgeType, Status, StrandId};

const DEFAULT_PREFIX: &str = "tm";
/// The tag that a project starts with. An old file's only list becomes this tag when Task Master upgrades the file.
const MAIN_TAG: &str = "master";

/// Whether an object is a whole `tasks.json`, and not a record that happens to have `tasks`.
pub(in crate::import) fn is_file(object: &RawValue) -> bool {
    let Ok(fields) = Fields::of(object) else {
        return false;
    };
    let is_record = ["id", "title", "_type", "_schema"].into_iter().any(|key| fields.peek_text(key).is_some());
    !is_record && tags_of(object).is_ok_and(|tags| !tags.is_empty())
}

/// The name and the fields of each tag.
fn tags_of(file: &RawValue) -> Result<Vec<(String, Fields<'_>)>, LineError> {
    let mut tags = Vec::new();
    for_each_member(file, |name, value| {
        if let Ok(fields) = Fields::of(value)
            && fields.has_list("tasks")
        {
            tags.push((name.unwrap_or_default().into_owned(), fields));
        }
        Ok(())
    })?;

    let whole = Fields::of(file)?;
    if whole.has_list("tasks") {
        tags.push((MAIN_TAG.to_owned(), whole));
    }
    Ok(tags)
}

pub(in crate::import) fn read(file: &RawValue, options: ReadOptions<'_>) -> Result<ImportBatch> {
    let prefix = options.prefix_or(DEFAULT_PREFIX);
    let mut reader =
        TaskReader { batch: ImportBatch::new(Format::TaskMaster), used_ids: UsedIds::default(), count: 0, options };

    for (name, mut fields) in tags_of(file)? {
        let id_start = if name == MAIN_TAG { format!("{prefix}-") } else { format!("{prefix}-{name}-") };
        let tag = Tag { name, id_start };
        for (index, task) in fields.take_items("tasks")?.into_iter().enumerate() {
            reader.read_task(task, &tag, None).context(format_args!("task {} of the tag {:?}", index + 1, tag.name))?;
        }
        fields.drop_remaining("tag's ", &mut reader.batch.dropped_fields);
    }
    Ok(reader.batch.finish())
}

struct Tag {
    name: String,
    /// What comes before a task's own id in that of its strand.
    id_start: String,
}

/// What a subtask needs to know of its task.
struct Parent {
    id: StrandId,
    priority: String,
    is_closed: bool,
    /// The ids that its subtasks have in the file.
    subtask_ids: HashSet<String>,
}

struct TaskReader<'a> {
    batch: ImportBatch,
    used_ids: UsedIds,
    /// How many tasks and subtasks have been read.
    count: u32,
    options: ReadOptions<'a>,
}

impl TaskReader<'_> {
    /// Reads a task or a subtask, and then its own subtasks.
    fn read_task(&mut self, task: &RawValue, tag: &Tag, parent: Option<&Parent>) -> Result<()> {
        let mut fields = Fields::of(task)?;
        let mut issue = self.start_issue(&mut fields, tag, parent)?;
        take_plain_fields(&mut fields, &mut issue)?;

        if parent.is_some_and(|parent| parent.is_closed) && issue.strand.status == Status::OPEN {
            issue.report.grouped_warnings.push("open under a task that is closed, and so offered as work".to_owned());
        }

        let mut priority = fields.take_with(&["priority"], text_or_number_of)?.unwrap_or_default();
        if let Some(parent) = parent.filter(|_| priority.is_empty()) {
            priority.clone_from(&parent.priority);
        }
        issue.set_priority(&priority);

        issue.carried.dependencies = true;
        for dependency in fields.take_texts("dependencies")? {
            issue.add_edge(dependency_id(dependency.trim(), tag, parent)?, EdgeType::BLOCKS);
        }

        let subtasks = fields.take_items("subtasks")?;
        let subtask_ids =
            subtasks.iter().filter_map(|subtask| take_local_id(&mut Fields::of(subtask).ok()?).ok()).collect();
        let this_parent =
            Parent { id: issue.strand.id.clone(), priority, is_closed: issue.strand.is_closed(), subtask_ids };
        self.batch.add(self.count as usize, issue.finish(fields, self.options)?);

        for (index, subtask) in subtasks.into_iter().enumerate() {
            self.read_task(subtask, tag, Some(&this_parent)).context(format_args!("subtask {}", index + 1))?;
        }
        Ok(())
    }

    /// An issue with its id and title, and its place under a tag and a parent.
    fn start_issue(
        &mut self,
        fields: &mut Fields<'_>,
        tag: &Tag,
        parent: Option<&Parent>,
    ) -> Result<ForeignIssue, LineError> {
        let local_id = take_local_id(fields)?;
        let wanted_id = match parent {
            // Some files spell a subtask's id in full, as `4.2`.
            Some(parent) => format!("{}.{}", parent.id, local_id.rsplit('.').next().unwrap_or_default()),
            None => format!("{}{local_id}", tag.id_start),
        };
        let mut warnings = Vec::new();
        let id = self.used_ids.claim(&wanted_id, &mut warnings)?;

        self.count += 1;
        let mut issue = ForeignIssue::new(id, &fields.take_required_text("title")?, self.count)?;
        issue.report.grouped_warnings = warnings;
        if tag.name != MAIN_TAG && !tag.name.trim().is_empty() {
            issue.strand.labels.insert(tag.name.clone());
        }
        if let Some(parent) = parent {
            issue.add_edge(parent.id.clone(), EdgeType::PARENT_CHILD);
            // These only repeat where the subtask is in the file.
            fields.take("parentTaskId");
            fields.take("parentId");
        }
        Ok(issue)
    }
}

fn take_local_id(fields: &mut Fields<'_>) -> Result<String, LineError> {
    let id = fields.take_with(&["id"], text_or_number_of)?.ok_or(LineError::MissingField("id"))?;
    Ok(id.trim().to_owned())
}

fn take_plain_fields(fields: &mut Fields<'_>, issue: &mut ForeignIssue) -> Result<(), LineError> {
    issue.strand.description = fields.take_text(&["description"])?;
    issue.strand.design = fields.take_text(&["details"])?;
    let criteria = [fields.take_texts("acceptanceCriteria")?.join("\n"), fields.take_text(&["testStrategy"])?];
    issue.strand.acceptance_criteria = criteria.join("\n\n").trim().to_owned();
    issue.strand.labels.extend(fields.take_texts("tags")?);

    issue.carried.assignee = fields.has_key("assignee");
    issue.set_assignees(fields.take_texts("assignee")?);
    issue.set_status(&fields.take_text(&["status"])?)?;
    issue.take_times(fields, &["createdAt"], &["updatedAt"])
}

/// The strand that a dependency names. In a subtask, a plain id is a sibling if there is such a one.
fn dependency_id(written: &str, tag: &Tag, parent: Option<&Parent>) -> Result<StrandId, LineError> {
    match parent {
        Some(parent) if !written.contains('.') && parent.subtask_ids.contains(written) => {
            id_from(&format!("{}.{written}", parent.id))
        }
        _ => id_from(&format!("{}{written}", tag.id_start)),
    }
}
