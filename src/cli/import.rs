//! `braid import`: progress while it runs, and a report when it is done.

use std::path::Path;

use braid_base::error::{Context, Result, counted};
use braid_tracker::ops::import::{Import, ImportOptions, Imported, read_import_batch};
use braid_tracker::ops::{Session, SessionMode, recover};

use super::input::{Input, name_of};
use super::output::{diagnose, progress, spinning};
use super::render::line;
use super::{Shell, warner};

pub fn run(shell: &mut Shell, file: &Path, options: ImportOptions) -> Result<()> {
    let config = shell.config()?;
    recover::prepare_for_backup(&config)?;
    let mut session = Session::open(config, SessionMode::Command, warner())?;
    let source = Input::default().open(file)?;
    let reading = progress(None, "{spinner} reading {bytes}").wrap_read(source);
    let batch = read_import_batch(reading, &session.config.doc_id.value).context(name_of(file))?;

    let writing = progress(Some(batch.records().count() as u64), "importing {wide_bar} {human_pos}/{human_len}");
    let pending = recover::import(&mut session, Import { batch, options, progress: &|| writing.inc(1) })?;
    drop(writing);
    let saved = spinning("sending", || pending.confirm())?;

    // A dry run saves nothing, so there is nothing to confirm.
    shell.require_sync &= !options.dry_run;
    shell.report(&saved);
    if !shell.out.json {
        notes(&saved.result).iter().for_each(|note| diagnose("note", note));
    }
    shell.out.result(&saved, || {
        let Imported { imported, skipped, dry_run, .. } = saved.result;
        let verb = if dry_run { "would import" } else { "imported" };
        let skipped =
            if skipped == 0 { String::new() } else { format!(" (skipped {})", counted(skipped, "tombstone")) };
        line(format_args!("{verb} {imported} strands{skipped} from {}", file.display()))
    })
}

fn notes(report: &Imported) -> Vec<String> {
    let Imported { new, changed, unchanged, kept, ignored, dropped_fields, .. } = report;
    let mut notes = vec![format!("{new} new, {changed} changed, {unchanged} unchanged")];
    if *kept > 0 {
        notes.push(format!("kept {} that may have changed here since", counted(*kept, "strand")));
    }
    if *ignored > 0 {
        notes.push(format!("ignored {} with no issue", counted(*ignored, "line")));
    }
    if !dropped_fields.is_empty() {
        let fields: Vec<_> = dropped_fields.iter().map(|(name, count)| format!("{name} ({count})")).collect();
        notes.push(format!("dropped fields that a strand has no place for: {}", fields.join(", ")));
    }
    notes
}
