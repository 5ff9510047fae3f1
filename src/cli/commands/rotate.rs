//! `braid rotate` gives the skein a new doc id, or adopts one that it was given elsewhere.

use braid_base::error::{Result, counted};
use braid_tracker::ops::WithWarnings;
use braid_tracker::ops::rotate::{Rotate, Rotated};

use crate::cli::context::CommandContext;
use crate::cli::output::warn;
use crate::cli::progress::with_spinner_and_warnings;
use crate::cli::{input, text};

pub fn run(context: &mut CommandContext, mut request: Rotate) -> Result<()> {
    let config = context.load_config()?;
    // The outer `Some` means that `--adopt` was given, and the inner one that it has a value: a doc id, or `-` for
    // stdin.
    if let Some(Some(argument)) = &mut request.adopt {
        *argument = input::read_doc_id(argument)?;
    }
    let wording = Wording::for_request(&request);

    let outcome = with_spinner_and_warnings("rotating", |report| request.run(config, report));
    let rotated = WithWarnings { result: outcome.result?, warnings: outcome.warnings };

    // The result has the new doc id only if it was not written to a settings file.
    if rotated.result.doc_id.is_some() {
        warn("no file holds the new doc id: keep it, and set BRAID_DOC_ID to it; it gives read/write access");
    }
    context.out.print(&rotated, || rotated_text(&rotated.result, &wording))
}

/// The parts of the report that depend on the kind of rotation.
struct Wording {
    what_was_done: &'static str,
    next_step: Option<&'static str>,
}

impl Wording {
    fn for_request(request: &Rotate) -> Self {
        if request.is_adoption() {
            return Self { what_was_done: "adopted the new doc id", next_step: None };
        }

        let next_step = if request.is_revocation() {
            "pass it on with `braid secret`; each other replica runs `braid rotate --adopt DOC_ID`"
        } else {
            "each other replica runs `braid rotate --adopt`"
        };
        Self { what_was_done: "rotated to a new doc id", next_step: Some(next_step) }
    }
}

fn rotated_text(rotated: &Rotated, wording: &Wording) -> String {
    let mut lines = vec![format!("{} ({} strands)", wording.what_was_done, rotated.strands)];

    if let Some(file) = &rotated.config_file {
        lines.push(format!("wrote {file}"));
    }
    if let Some(doc_id) = &rotated.doc_id {
        lines.push(format!("doc_id = \"{doc_id}\""));
    }
    lines.extend(missed_changes_lines(rotated));
    if let Some(next_step) = wording.next_step {
        lines.push(next_step.to_owned());
    }
    text::lines(lines)
}

/// Lists the changes that reached the old skein too late to be copied, and says what to do about them.
fn missed_changes_lines(rotated: &Rotated) -> Vec<String> {
    let missed = &rotated.missed;
    let mut lines = Vec::new();

    if !missed.stragglers.is_empty() {
        let count = counted(missed.stragglers.len(), "straggler");
        lines.push(format!("{count} had changes that the rotation did not copy: {}", missed.stragglers.join(", ")));
    }
    if !missed.changed_since.is_empty() {
        let ids = missed.changed_since.join(", ");
        lines.push(format!("of these, the new skein has other changes to {ids}; importing would overwrite those"));
    }
    if let Some(file) = &rotated.stragglers_file {
        lines.push(format!("review the stragglers in {file}, then `braid import` it"));
    }
    if !missed.missed_deletes.is_empty() {
        let ids = missed.missed_deletes.join(", ");
        lines.push(format!("missed deletes, to repeat with `braid delete`: {ids}"));
    }
    lines
}
