//! Finds a project's settings files, and says what to do if there are none.

use std::path::{Path, PathBuf};

use braid_base::error::{Result, UserError, list_first_few};

use super::layer::Layer;
use super::{PROJECT_FILE, git, spare, store_names};

/// The nearest file of this name. At the top of a linked git worktree, the search
/// takes in the main worktree before it goes further up.
pub fn nearest(start: &Path, name: &str) -> Option<PathBuf> {
    start.ancestors().find_map(|folder| {
        found_in(folder, name)
            .or_else(|| in_worktree(&git::main_worktree(folder)?, start.strip_prefix(folder).ok()?, name))
    })
}

/// The `.braid.toml` of another worktree of a bare repository. Those that have one must agree on the skein.
pub fn in_sibling_worktree(start: &Path) -> Result<Option<PathBuf>> {
    let mut files = Vec::new();
    for top in start.ancestors() {
        let inside = start.strip_prefix(top).unwrap_or(start);
        files.extend(
            git::sibling_worktrees(top).iter().filter_map(|sibling| in_worktree(sibling, inside, PROJECT_FILE)),
        );
    }
    let mut doc_ids = Vec::new();
    for file in &files {
        doc_ids.push(Layer::project_file(file)?.get("doc_id").map(|doc_id| doc_id.value.to_lowercase()));
    }
    if doc_ids.iter().any(|doc_id| *doc_id != doc_ids[0]) {
        let files = list_first_few(files.iter().map(|file| file.display()));
        return Err(UserError::new(format!(
            "this worktree has no {PROJECT_FILE}, and the others name different skeins: {files}"
        ))
        .hint("copy the one that you mean into this worktree"));
    }
    Ok(files.into_iter().next())
}

/// The file at or above the path `inside` of another worktree.
fn in_worktree(top: &Path, inside: &Path, name: &str) -> Option<PathBuf> {
    inside.ancestors().find_map(|folder| found_in(&top.join(folder), name))
}

fn found_in(folder: &Path, name: &str) -> Option<PathBuf> {
    Some(folder.join(name)).filter(|file| file.exists())
}

/// The error for a folder with no skein. It must not send someone who has lost one off to start another.
pub fn no_skein(project: &Path, causes: &[String]) -> UserError {
    const START: &str = "run `braid init` to start a skein, or `braid init --join DOC_ID` to use one that exists";
    let causes: String = causes.iter().map(|cause| format!("; {cause}")).collect();
    let message = format!(
        "no skein here: no doc id in BRAID_DOC_ID, or in the nearest {PROJECT_FILE} at or above {}{causes}",
        project.display()
    );
    if let Some((_, lost)) = spare::project_around(project) {
        let message = format!("{message}; {} had one, which `braid init --recover` brings back", lost.folder);
        let first =
            if Path::new(&lost.folder).join(PROJECT_FILE).exists() { "move that file aside, then " } else { "" };
        let hint = format!("{first}run `braid init --recover`; plain `braid init` starts an empty skein");
        return UserError::not_found(message).hint(hint);
    }
    let has_stores = store_names().is_ok_and(|names| !names.is_empty());
    let if_lost = "; if this project had one, `braid stores` lists what `braid init --recover STORE` can bring back";
    UserError::not_found(message).hint(format!("{START}{}", if has_stores { if_lost } else { "" }))
}
