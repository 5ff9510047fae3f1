//! `braid init` creates, joins or recovers a skein for the project.

use braid_base::error::Result;
use braid_log::WarningSink;
use braid_tracker::config::PROJECT_FILE;
use braid_tracker::ops::init::{Init, InitConsole, InitOutcome, SkeinOrigin, WrittenFile};
use braid_tracker::ops::sync::{FirstSync, only_copy_note};

use super::secret::DOC_ID_WARNING;
use crate::cli::context::CommandContext;
use crate::cli::progress::with_spinner_and_warnings;
use crate::cli::{input, output, text};

pub fn run(context: &mut CommandContext, request: Init) -> Result<()> {
    let project = context.project_folder()?;

    match request.run(&project, &Terminal)? {
        InitOutcome::Written { result, doc_id, origin, file } => {
            context.out.redact(doc_id);
            context.out.print(&result, || written_text(&origin, &file))
        }
        InitOutcome::PrintOnly { result, secret } => {
            output::warn(DOC_ID_WARNING);
            context.out.print(&result, || secret.to_toml())
        }
    }
}

/// Gives the project a skein, for `braid mcp --init`. It reports on stderr, since stdout belongs to the protocol.
pub fn run_unattended(context: &CommandContext) -> Result<()> {
    let project = context.project_folder()?;

    if let InitOutcome::Written { origin, file, .. } = Init::unattended(&project).run(&project, &Terminal)? {
        written_text(&origin, &file).lines().for_each(output::note);
    }
    Ok(())
}

/// Says what was done and which file was written, and reminds the user to keep that file out of git.
/// It also says if a new skein is on this machine alone.
fn written_text(origin: &SkeinOrigin, file: &WrittenFile) -> String {
    let what_was_done = match origin {
        SkeinOrigin::Created { name } => format!("created skein {name}"),
        SkeinOrigin::Joined => "joined the skein".to_owned(),
        SkeinOrigin::Recovered => "recovered the skein".to_owned(),
    };

    let mut advice = format!("{PROJECT_FILE} holds the skein's secret: add it to .gitignore");
    if let Some(exclude_file) = &file.excluded_by {
        advice += &format!(" (git already skips it here, by {})", exclude_file.display());
    }

    let mut lines = vec![format!("{what_was_done}, and wrote {}", file.path.display()), advice];
    if let (SkeinOrigin::Created { .. }, false, Some(folder)) = (origin, file.has_sync_server, file.path.parent()) {
        lines.push(only_copy_note(folder));
    }
    text::lines(lines)
}

/// Talks to the user through stdin and stderr.
struct Terminal;

impl InitConsole for Terminal {
    fn read_doc_id(&self, argument: &str) -> Result<String> {
        input::read_doc_id(argument)
    }

    fn note(&self, text: &str) {
        output::note(text);
    }

    fn warn(&self, text: &str) {
        output::warn(text);
    }

    fn show_sync(&self, sync: impl FnOnce(&WarningSink) -> FirstSync) -> FirstSync {
        with_spinner_and_warnings("syncing", sync).result
    }
}
