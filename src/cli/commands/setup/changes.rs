//! [`Changes`] are what one run does to a project's files. All are worked out before any is made, so a file that cannot
//! be merged leaves every file as it was.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result, UserError};
use braid_system::files;
use braid_tracker::config::{git, spare};
use clap::ValueEnum;

use super::file_edit::FileEdit;
use super::host::{CLAUDE_PERSONAL_FILE, Host};
use super::plan::{FilePlan, Plan};
use super::record::Record;
use super::sandbox::StoreLocation;
use super::saved_file::{SavedFile, leads_outside, real_path};
use super::{instructions, recipes};
use crate::cli::output::warn;

/// A change to one file. Bytes of `None` mean that there is no file.
pub(super) struct FileChange {
    pub path: PathBuf,
    pub old_bytes: Option<Vec<u8>>,
    pub new_bytes: Option<Vec<u8>>,
    /// Whether it is to a file that is this user's own.
    pub is_personal: bool,
}

pub(super) struct Changes {
    pub files: Vec<FileChange>,
    /// What only the user can do.
    pub steps: Vec<String>,
    /// The planned files that a link takes out of the project. They may serve other projects, so none is changed.
    pub outside: Vec<String>,
    root: PathBuf,
    /// The record as it will be once the changes are made.
    record: Record,
}

impl Changes {
    fn none(root: &Path) -> Self {
        let record = spare::setup_record(root).unwrap_or_default();
        Self { files: Vec::new(), steps: Vec::new(), outside: Vec::new(), root: root.to_owned(), record }
    }

    /// What `--mcp-only` and `--shared` do. `plan` has one entry, and no hook.
    pub fn to_write_entry(host: Host, plan: Plan) -> Result<Self> {
        let mut changes = Self::none(&plan.root);
        changes.follow(plan, false)?;
        changes.record.hosts.entry(host.to_string()).or_insert(false);
        Ok(changes)
    }

    /// What `--write` does.
    pub fn to_write(host: Host, root: &Path, store: &StoreLocation) -> Result<Self> {
        let mut changes = Self::none(root);
        changes.follow(recipes::everything(host, root, store)?, changes.is_set_up_elsewhere(host))?;
        changes.record.hosts.insert(host.to_string(), true);
        Ok(changes)
    }

    /// What `--remove` does. A file that another host also uses stays as it is while that host is set up.
    pub fn to_remove(host: Host, root: &Path, store: &StoreLocation) -> Result<Self> {
        let mut changes = Self::none(root);
        let is_unknown = !host.is_set_up(root) && !changes.record.hosts.contains_key(&host.to_string());
        let is_set_up_elsewhere = is_unknown || changes.is_set_up_elsewhere(host);

        // With no hook and no record, the most that braid can have written is the entry.
        let mut plan =
            if is_unknown { recipes::entry_only(host, root)? } else { recipes::everything(host, root, store)? };
        // Which instruction file a host reads depends on which exist, and that may have changed since it was set up.
        for file in instructions::files_in(root) {
            plan.want_block(&file, instructions::block());
        }

        let in_use = files_of_other_hosts(host, root, store)?;
        let exclude_file = git::exclude_file(root);
        for file in plan.files.iter().filter(|file| !in_use.contains(&real_path(&root.join(&file.name)))) {
            let is_exclude_file = exclude_file.as_deref() == Some(Path::new(&file.name));
            if is_exclude_file && changes.leaves_a_personal_file() {
                continue;
            }
            changes.edit(file, is_set_up_elsewhere, |edit| {
                let bytes = edit.without_braid()?;
                *edit.record = Default::default();
                Ok(bytes)
            })?;
        }
        changes.record.hosts.insert(host.to_string(), false);
        Ok(changes)
    }

    /// Whether git will still have a personal file to ignore. One exclude file serves every worktree and folder.
    fn leaves_a_personal_file(&self) -> bool {
        let is_removed =
            |path: &Path| self.files.iter().any(|change| change.path == path && change.new_bytes.is_none());
        git::untracked_in_any_worktree(&self.root, CLAUDE_PERSONAL_FILE)
            .iter()
            .any(|path| !is_removed(&real_path(path)))
    }

    /// Whether the project has this host's hook, but not from a run of `braid setup` in this folder.
    fn is_set_up_elsewhere(&self, host: Host) -> bool {
        host.is_set_up(&self.root) && self.record.hosts.get(&host.to_string()) != Some(&true)
    }

    fn follow(&mut self, plan: Plan, is_set_up_elsewhere: bool) -> Result<()> {
        for file in &plan.files {
            self.edit(file, is_set_up_elsewhere, |edit| edit.with_braid())?;
        }
        self.steps.extend(self.outside.iter().map(|name| recipes::step_for_link(name, "was not written")));
        self.steps.extend(plan.steps);
        Ok(())
    }

    /// Works out one file's change. `new_bytes` gives what the file is to hold.
    fn edit(
        &mut self,
        plan: &FilePlan,
        is_set_up_elsewhere: bool,
        new_bytes: fn(&mut FileEdit<'_>) -> Result<Option<Vec<u8>>>,
    ) -> Result<()> {
        if !plan.is_entry_only && leads_outside(&self.root, &plan.name) {
            self.outside.push(plan.name.clone());
            return Ok(());
        }

        let named_path = self.root.join(&plan.name);
        let left_alone = |error: UserError| {
            let hint = error.hint.as_deref().unwrap_or("put that right, and run this again");
            let hint = format!("no file was changed; {hint}");
            error.context(format_args!("{} was left alone", named_path.display())).hint(hint)
        };

        let saved = SavedFile::read(&named_path).map_err(left_alone)?;
        // A file may be planned under two names.
        if self.files.iter().any(|change| change.path == saved.path) {
            return Ok(());
        }

        let record = self.record.files.entry(self.name_of(&saved.path)).or_default();
        let mut edit = FileEdit { plan, saved: &saved, record };
        edit.reconcile(is_set_up_elsewhere).map_err(left_alone)?;
        let new_bytes = new_bytes(&mut edit).map_err(left_alone)?;

        // The folders of a project that was set up elsewhere count as braid's. Only an empty one is ever removed.
        for folder in saved.path.ancestors().skip(1).take_while(|folder| *folder != self.root) {
            let is_new = new_bytes.is_some() && !folder.exists();
            if is_new || (is_set_up_elsewhere && !plan.is_personal && folder.starts_with(&self.root)) {
                self.record.folders.insert(self.name_of(folder));
            }
        }

        if new_bytes != saved.bytes {
            let is_personal = plan.is_personal;
            self.files.push(FileChange { path: saved.path, old_bytes: saved.bytes, new_bytes, is_personal });
        }
        Ok(())
    }

    /// A path as the record and messages give it.
    pub fn name_of(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).display().to_string()
    }

    /// Makes the changes. If one fails, those before it are taken back.
    pub fn make(&mut self) -> Result<()> {
        let outcome = self.change_files();
        self.remove_empty_folders();
        outcome?;

        self.record.files.retain(|_, file| *file != Default::default());
        if let Err(error) = spare::save_setup_record(&self.root, &self.record) {
            warn(&format!("cannot keep a record of these changes, so --remove will have to guess at them: {error}"));
        }
        Ok(())
    }

    fn change_files(&self) -> Result<()> {
        for (changes_made, change) in self.files.iter().enumerate() {
            let outcome = put(&change.path, change.new_bytes.as_deref());
            if outcome.is_err() {
                for made in &self.files[..changes_made] {
                    put(&made.path, made.old_bytes.as_deref()).context(made.path.display())?;
                }
            }
            outcome.context(format_args!("no file was changed, since {} cannot be written", change.path.display()))?;
        }
        Ok(())
    }

    /// Removes each folder that braid made and that is now empty.
    fn remove_empty_folders(&mut self) {
        // In reverse order, a folder comes before the one that holds it.
        for folder in self.record.folders.iter().rev() {
            fs::remove_dir(self.root.join(folder)).ok();
        }
        self.record.folders.retain(|folder| self.root.join(folder).exists());
    }
}

/// Where the files really are that the project's other hosts use.
fn files_of_other_hosts(host: Host, root: &Path, store: &StoreLocation) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for other in Host::value_variants().iter().filter(|other| **other != host && other.is_set_up(root)) {
        let plan = recipes::everything(*other, root, store)?;
        paths.extend(plan.files.iter().map(|file| real_path(&root.join(&file.name))));
    }
    Ok(paths)
}

/// Gives a file these bytes, or with `None` removes it.
fn put(path: &Path, bytes: Option<&[u8]>) -> io::Result<()> {
    let Some(bytes) = bytes else { return fs::remove_file(path) };
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    files::replace_file(path, bytes)
}
