//! The block in a host's instruction file. It briefs an agent whose hook has not run.

use std::path::Path;

use super::edit::{Block, CommentStyle};
use super::host::Host;
use super::plan::Plan;
use super::saved_file::{SavedFile, real_path};

const AGENTS_FILE: &str = "AGENTS.md";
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
pub(super) fn files_in(root: &Path) -> Vec<&'static str> {
    let has_block = |file: &&str| {
        let Ok(saved) = SavedFile::read(&root.join(file)) else { return false };
        saved.path.starts_with(root) && block().take_out_of(&saved.text).is_ok_and(|text| text != saved.text)
    };
    [AGENTS_FILE, CLAUDE_FILE, NESTED_CLAUDE_FILE, GEMINI_FILE].into_iter().filter(has_block).collect()
}

/// Plans the block. A file that links out of the project may serve other projects too, so it is left to the user.
pub(super) fn plan(plan: &mut Plan, host: Host) {
    let file = file_for(host, &plan.root);
    if real_path(&plan.root.join(file)).starts_with(&plan.root) {
        plan.want_block(file, block());
    } else {
        plan.step(format!("{file} links to a file outside the project; tell agents there to run `braid prime`"));
    }
}

/// The file in which this host will see the block once, and which hides none of the user's own instructions from it.
fn file_for(host: Host, root: &Path) -> &'static str {
    let exists = |file: &str| root.join(file).exists();
    let own_file = match host {
        // Claude Code reads AGENTS.md only while there is no CLAUDE.md.
        Host::ClaudeCode => {
            [CLAUDE_FILE, NESTED_CLAUDE_FILE, AGENTS_FILE].into_iter().find(|file| exists(file)).unwrap_or(CLAUDE_FILE)
        }
        Host::Gemini => GEMINI_FILE,
        // opencode reads CLAUDE.md only while there is no AGENTS.md.
        Host::Opencode if !exists(AGENTS_FILE) && !users_text(root, CLAUDE_FILE).is_empty() => CLAUDE_FILE,
        _ => AGENTS_FILE,
    };

    let is_import = |line: &str| matches!(line.trim(), "@AGENTS.md" | "@./AGENTS.md" | "@../AGENTS.md");
    if exists(AGENTS_FILE) && users_text(root, own_file).lines().any(is_import) { AGENTS_FILE } else { own_file }
}

/// What a file holds besides the block. One that cannot be read holds nothing.
fn users_text(root: &Path, file: &str) -> String {
    let text = SavedFile::read(&root.join(file)).and_then(|saved| block().take_out_of(&saved.text));
    text.unwrap_or_default().trim().to_owned()
}
