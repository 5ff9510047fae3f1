//! Finds the tasks in a folder that is given to an import.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result, UserError};
use braid_base::text;
use braid_core::import::{KNOWN_FORMATS, TaskFile, TaskFolder};
use braid_core::limits;

/// Where Task Master's file is, from its project, from its own folder, and from the one below that.
const TASK_MASTER_FILES: [&str; 3] = [".taskmaster/tasks/tasks.json", "tasks/tasks.json", "tasks.json"];
/// Where Backlog.md's folder is, from its project and from itself.
const BACKLOG_FOLDERS: [&str; 3] = ["backlog", ".backlog", ""];

/// What a folder has to import.
pub(super) enum FolderContents {
    TaskMasterFile(PathBuf),
    BacklogFolder(PathBuf),
}

impl FolderContents {
    pub fn of(folder: &Path) -> Result<Self> {
        let task_master = TASK_MASTER_FILES.into_iter().map(|name| folder.join(name)).find(|file| file.is_file());
        let mut backlog = BACKLOG_FOLDERS.into_iter().map(|name| folder.join(name)).find(|path| has_task_folder(path));
        // Task Master has a folder `tasks` too.
        backlog.take_if(|backlog| task_master.as_ref().is_some_and(|file| file.starts_with(backlog.join("tasks"))));

        match (task_master, backlog) {
            (Some(file), None) => Ok(Self::TaskMasterFile(file)),
            (None, Some(backlog)) => Ok(Self::BacklogFolder(backlog)),
            (Some(file), Some(backlog)) => Err(UserError::new("the folder has the tasks of two trackers")
                .hint(format!("import {} or {}", file.display(), backlog.display()))),
            (None, None) => {
                Err(UserError::new("the folder has no `tasks` folder in it; for Backlog.md, give `backlog` itself")
                    .hint(KNOWN_FORMATS))
            }
        }
    }
}

fn has_task_folder(backlog: &Path) -> bool {
    TaskFolder::ALL.iter().any(|(_, name)| backlog.join(name).is_dir())
}

/// The Markdown files in a Backlog.md folder that may be tasks. Each is read when the iterator gets to it.
pub(super) fn backlog_files(backlog: &Path) -> Result<impl Iterator<Item = Result<TaskFile>>> {
    let mut found = Vec::new();
    for (folder, folder_name) in TaskFolder::ALL {
        for path in markdown_files_in(&backlog.join(folder_name)).context(folder_name)? {
            let name = format!("{folder_name}/{}", path.file_name().unwrap_or_default().display());
            found.push((folder, name, path));
        }
    }
    Ok(found
        .into_iter()
        .map(|(folder, name, path)| Ok(TaskFile { folder, text: read_text(&path).context(&name)?, name })))
}

/// Sorted by name. Hidden files are left out, since editors and macOS keep their own data in those.
fn markdown_files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    if !folder.is_dir() {
        return Ok(files);
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let path = entry.path();
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        if !is_hidden
            && path.is_file()
            && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
        {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}

fn read_text(path: &Path) -> Result<String> {
    let bytes = limits::LINE.read_all("the file", text::decode_by_bom(File::open(path)?))?;
    Ok(text::utf8(&bytes)?.to_owned())
}
