//! Finds a project's settings files.
//!
//! git ignores `.braid.toml`, so a new worktree has none. The search therefore looks in other worktrees too.

use std::path::{Path, PathBuf};

use super::error::ConfigError;
use super::git;
use super::layer::Layer;
use super::setting::PROJECT_FILE;

/// The nearest file of this name at or above `start`.
///
/// At the top of a linked git worktree, the search covers the main worktree before it goes further up.
pub(super) fn nearest(start: &Path, name: &str) -> Option<PathBuf> {
    for folder in start.ancestors() {
        let file = folder.join(name);
        if file.exists() {
            return Some(file);
        }

        if let Some(main_worktree) = git::main_worktree(folder)
            && let Some(file) = nearest_in_worktree(&main_worktree, path_below(folder, start), name)
        {
            return Some(file);
        }
    }
    None
}

/// Looks for a `.braid.toml` in the other worktrees, if `start` is in a worktree of a bare repository. It fails if the
/// files that it finds name different skeins.
pub(super) fn project_file_of_sibling_worktree(start: &Path) -> Result<Option<PathBuf>, ConfigError> {
    let mut files = Vec::new();
    for folder in start.ancestors() {
        for sibling in git::sibling_worktrees(folder) {
            files.extend(nearest_in_worktree(&sibling, path_below(folder, start), PROJECT_FILE));
        }
    }

    let mut doc_ids = Vec::new();
    for file in &files {
        let doc_id = Layer::from_project_file(file)?.get("doc_id");
        doc_ids.push(doc_id.map(|setting| setting.value.to_lowercase()));
    }
    doc_ids.dedup();
    if doc_ids.len() > 1 {
        return Err(ConfigError::WorktreesDisagree(files));
    }

    Ok(files.into_iter().next())
}

/// The nearest file of this name in `worktree`. The search goes up from `start`, which is relative to the worktree's
/// top, and ends at that top.
fn nearest_in_worktree(worktree: &Path, start: &Path, name: &str) -> Option<PathBuf> {
    let mut candidates = start.ancestors().map(|folder| worktree.join(folder).join(name));
    candidates.find(|file| file.exists())
}

/// The relative path that leads from an ancestor down to `folder`.
fn path_below<'a>(ancestor: &Path, folder: &'a Path) -> &'a Path {
    folder.strip_prefix(ancestor).unwrap_or(folder)
}
