//! Turns the files of a Backlog.md folder into strands.

use braid_base::error::{Context, Result};
use serde_json::value::{RawValue, to_raw_value};

use super::front_matter;
use super::ids::TaskIds;
use super::sections::{person, sections};
use crate::import::batch::ImportBatch;
use crate::import::error::LineError;
use crate::import::fields::Fields;
use crate::import::foreign::issue::ForeignIssue;
use crate::import::format::{Format, ReadOptions};
use crate::import::lines::ParsedLine;
use crate::{EdgeType, Status, StrandId, limits};

/// A folder of Backlog.md that holds tasks.
#[derive(Clone, Copy, PartialEq)]
pub enum TaskFolder {
    /// The tasks on the board.
    Tasks,
    /// Those that are done, and were moved off it.
    Completed,
    /// Those that are not yet meant to be worked on.
    Drafts,
    /// Those that were given up.
    Archive,
}

impl TaskFolder {
    /// Each folder with its path, in the order in which they must be read.
    pub const ALL: [(Self, &str); 4] = [
        (Self::Tasks, "tasks"),
        (Self::Completed, "completed"),
        (Self::Drafts, "drafts"),
        (Self::Archive, "archive/tasks"),
    ];
}

/// A Markdown file, which may be a task.
pub struct TaskFile {
    /// Where it is.
    pub folder: TaskFolder,
    /// What to call it in a message.
    pub name: String,
    /// What it holds.
    pub text: String,
}

/// A task whose id is known. Its dependencies can be read once all the ids are.
struct Task {
    folder: TaskFolder,
    file_name: String,
    id: StrandId,
    id_warnings: Vec<String>,
    front_matter: Box<RawValue>,
    markdown: String,
}

/// Reads the files of one project. They must come in the order of [`TaskFolder::ALL`], and within that by name.
pub fn read_backlog(
    files: impl IntoIterator<Item = Result<TaskFile>>,
    options: ReadOptions<'_>,
) -> Result<ImportBatch> {
    let mut batch = ImportBatch::new(Format::BacklogMd);
    let mut ids = TaskIds::new(options.prefix);
    let mut tasks = Vec::new();
    for file in files {
        let file = file?;
        match Task::of_file(&file, &mut ids, options).context(&file.name)? {
            Some(task) => tasks.push(task),
            None if file.name.to_lowercase().ends_with("readme.md") => batch.ignored_lines += 1,
            None => {
                batch.ignored_lines += 1;
                batch.warnings.push(format!("{} has no front matter with an `id`, so it is no task", file.name));
            }
        }
    }

    for (task, position) in tasks.into_iter().zip(1..) {
        batch.add(position as usize, task.read(position, &ids, options).context(&task.file_name)?);
    }
    Ok(batch.finish())
}

impl Task {
    /// `None` if the file is no task.
    fn of_file(file: &TaskFile, ids: &mut TaskIds<'_>, options: ReadOptions<'_>) -> Result<Option<Self>> {
        limits::LINE.check("the file", file.text.len())?;
        (options.check_text)(&file.text)?;
        let text = file.text.replace("\r\n", "\n").replace('\r', "\n");
        let Some((yaml, markdown)) = front_matter::split(&text)? else {
            return Ok(None);
        };
        limits::PROSE.check("the front matter", yaml.len())?;

        let mut fields = front_matter::to_json(yaml)?;
        let written_id = fields.shift_remove("id").unwrap_or_default();
        let Some(written_id) = written_id.as_str().filter(|id| !id.trim().is_empty()) else {
            return Ok(None);
        };
        let mut id_warnings = Vec::new();
        Ok(Some(Self {
            folder: file.folder,
            file_name: file.name.clone(),
            id: ids.add(written_id, &mut id_warnings)?,
            id_warnings,
            front_matter: to_raw_value(&fields)?,
            markdown: markdown.to_owned(),
        }))
    }

    fn read(&self, position: u32, ids: &TaskIds<'_>, options: ReadOptions<'_>) -> Result<ParsedLine, LineError> {
        let mut fields = Fields::of(&self.front_matter)?;
        let mut issue = ForeignIssue::new(self.id.clone(), &fields.take_required_text("title")?, position)?;
        issue.report.grouped_warnings.clone_from(&self.id_warnings);
        take_plain_fields(&mut fields, &mut issue)?;
        self.take_status(&mut fields, &mut issue)?;

        issue.carried.dependencies = true;
        for (key, edge_type) in [("dependencies", EdgeType::BLOCKS), ("parent_task_id", EdgeType::PARENT_CHILD)] {
            for target in fields.take_texts(key)? {
                issue.add_edge(ids.find(&target)?, edge_type.clone());
            }
        }

        read_markdown(&self.markdown, &mut issue)?;
        issue.finish(fields, options)
    }

    /// A task's folder says more than its status does, since moving it there leaves that as it was.
    fn take_status(&self, fields: &mut Fields<'_>, issue: &mut ForeignIssue) -> Result<(), LineError> {
        issue.set_status(&fields.take_text(&["status"])?)?;
        if self.folder != TaskFolder::Tasks && !issue.strand.is_closed() {
            issue.set_status(if self.folder == TaskFolder::Drafts { &Status::DEFERRED } else { &Status::CLOSED })?;
            if self.folder == TaskFolder::Archive {
                "archived".clone_into(&mut issue.strand.close_reason);
            }
        }
        if issue.strand.is_closed() {
            issue.strand.closed_at = fields.take_time(&["completed_date"])?;
        }
        Ok(())
    }
}

fn take_plain_fields(fields: &mut Fields<'_>, issue: &mut ForeignIssue) -> Result<(), LineError> {
    issue.take_times(fields, &["created_date"], &["updated_date"])?;
    issue.set_author(fields.take_texts("reporter")?.first().map(|name| person(name)));
    issue.set_priority(&fields.take_text(&["priority"])?);

    issue.carried.assignee = true;
    issue.set_assignees(fields.take_texts("assignee")?.iter().map(|name| person(name)).collect());
    issue.carried.labels = true;
    issue.strand.labels.extend(fields.take_texts("labels")?);
    issue.set_milestone(&fields.take_text(&["milestone"])?);

    if let Some(issue_type) = fields.take_texts("type")?.first() {
        issue.strand.issue_type = issue_type.parse()?;
        issue.carried.issue_type = true;
    }
    Ok(())
}

/// Puts each section into the prose field that it is most like. One that is not a field's own keeps its heading.
fn read_markdown(markdown: &str, issue: &mut ForeignIssue) -> Result<(), LineError> {
    for section in sections(markdown) {
        // Old files have headings such as "Implementation Plan (Optional)".
        let heading = section.heading.to_lowercase();
        let name = heading.trim_end_matches(" (optional)");
        if name == "comments"
            && let Some(comments) = section.comments()?
        {
            issue.members.comments.extend(comments);
            continue;
        }

        let strand = &mut issue.strand;
        let (field, keeps_heading) = match name {
            "" | "description" => (&mut strand.description, false),
            "implementation plan" => (&mut strand.design, false),
            "acceptance criteria" => (&mut strand.acceptance_criteria, false),
            "implementation notes" | "notes" => (&mut strand.notes, false),
            "definition of done" => (&mut strand.acceptance_criteria, true),
            "final summary" | "comments" => (&mut strand.notes, true),
            _ => (&mut strand.description, true),
        };

        let text = section.text();
        if text.is_empty() {
            continue;
        }
        if !field.is_empty() {
            field.push_str("\n\n");
        }
        if keeps_heading {
            field.push_str(&format!("## {}\n\n", section.heading));
        }
        field.push_str(&text);
    }
    Ok(())
}
