//! The block in a host's instruction file. It briefs an agent whose hook has not run.

use std::path::{Component, Path};

use serde_json::Value;

use super::edit::{Block, CommentStyle};
use super::host::Host;
use super::plan::Plan;
use super::saved_file::{SavedFile, leads_outside, saved_setting};

const AGENTS_FILE: &str = "AGENTS.md";
const CODEX_OVERRIDE_FILE: &str = "AGENTS.override.md";
const CLAUDE_FILE: &str = "CLAUDE.md";
const NESTED_CLAUDE_FILE: &str = ".claude/CLAUDE.md";
const GEMINI_FILE: &str = "GEMINI.md";

/// The same for every host, since hosts share these files.
const TEXT: &str = "\
## Issue tracking

This project tracks its work with braid. Run `braid prime` when you start and after your context is compacted,
unless you have just been given braid's briefing. It lists your claims and the work that is ready.
`braid agents-info` explains the other commands.
";

pub(super) fn block() -> Block {
    Block { style: CommentStyle::Markdown, body: TEXT.to_owned() }
}

/// The project's instruction files that have the block in them.
pub(super) fn files_in(root: &Path) -> Vec<String> {
    let mut files = Vec::from([CLAUDE_FILE, NESTED_CLAUDE_FILE, GEMINI_FILE].map(str::to_owned));
    files.extend(codex_files(root));
    files.extend(gemini_files(root));
    files.retain(|file| {
        let Ok(saved) = SavedFile::read(&root.join(file)) else { return false };
        block().take_out_of(&saved.text).is_ok_and(|text| text != saved.text)
    });
    files
}

/// Plans the block. A file that links out of the project may serve other projects too, so it is left to the user.
pub(super) fn plan(plan: &mut Plan, host: Host) {
    let file = file_for(host, &plan.root);
    if leads_outside(&plan.root, &file) {
        plan.step(format!("{file} links to a file outside the project; tell agents there to run `braid prime`"));
    } else {
        plan.want_block(&file, block());
    }
}

/// The file in which this host will see the block once, and which hides none of the user's own instructions from it.
fn file_for(host: Host, root: &Path) -> String {
    let exists = |file: &str| root.join(file).exists();
    let named_for_gemini = gemini_files(root);
    let own_file = match host {
        // Claude Code reads AGENTS.md only while there is no CLAUDE.md.
        Host::ClaudeCode => {
            [CLAUDE_FILE, NESTED_CLAUDE_FILE, AGENTS_FILE].into_iter().find(|file| exists(file)).unwrap_or(CLAUDE_FILE)
        }
        // Codex follows no imports.
        Host::Codex => {
            return codex_files(root).into_iter().find(|file| exists(file)).unwrap_or(AGENTS_FILE.to_owned());
        }
        Host::Gemini if named_for_gemini.iter().any(|file| file == AGENTS_FILE) => AGENTS_FILE,
        Host::Gemini => named_for_gemini.first().map_or(GEMINI_FILE, String::as_str),
        // opencode reads CLAUDE.md only while there is no AGENTS.md.
        Host::Opencode if !exists(AGENTS_FILE) && !users_text(root, CLAUDE_FILE).is_empty() => CLAUDE_FILE,
        _ => AGENTS_FILE,
    };

    let is_import = |line: &str| matches!(line.trim(), "@AGENTS.md" | "@./AGENTS.md" | "@../AGENTS.md");
    let imports_agents_file = exists(AGENTS_FILE) && users_text(root, own_file).lines().any(is_import);
    if imports_agents_file { AGENTS_FILE.to_owned() } else { own_file.to_owned() }
}

/// The files that Codex looks for. It reads only the first that exists.
fn codex_files(root: &Path) -> Vec<String> {
    let mut files = vec![CODEX_OVERRIDE_FILE.to_owned(), AGENTS_FILE.to_owned()];
    files.extend(files_named_by(root, ".codex/config.toml", &["project_doc_fallback_filenames"]));
    files
}

/// The files that the project has Gemini CLI read. Some of its releases then do not read GEMINI.md.
fn gemini_files(root: &Path) -> Vec<String> {
    files_named_by(root, ".gemini/settings.json", &["context", "fileName"])
}

/// The files in the project that a setting names, as one string or as a list.
fn files_named_by(root: &Path, settings_file: &str, path: &[&str]) -> Vec<String> {
    let values = match saved_setting(root, settings_file, path) {
        Some(Value::Array(values)) => values,
        other => Vec::from_iter(other),
    };
    let stays_inside = |name: &&str| {
        !name.is_empty()
            && Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
    };
    values.iter().filter_map(Value::as_str).filter(stays_inside).map(str::to_owned).collect()
}

/// What a file holds besides the block. One that cannot be read holds nothing.
fn users_text(root: &Path, file: &str) -> String {
    let text = SavedFile::read(&root.join(file)).and_then(|saved| block().take_out_of(&saved.text));
    text.unwrap_or_default().trim().to_owned()
}
