//! `braid import` reads a file or a folder of issues into the skein. It shows its progress, and then what it did.

use std::path::{Path, PathBuf};

use braid_base::error::{Context, Result, counted};
use braid_core::DocId;
use braid_core::import::{Format, ImportBatch};
use braid_tracker::ops::import::{Import, ImportOptions, Imported, read_import_batch, read_import_folder};
use braid_tracker::ops::{PendingWrite, Session, SessionMode, recover};
use clap::Args;

use crate::cli::context::CommandContext;
use crate::cli::output::{note, warn_each, warning_sink};
use crate::cli::progress::{progress_bar, with_spinner};
use crate::cli::{input, text};

#[derive(Args)]
pub struct ImportArgs {
    /// JSONL from braid or beads, the JSON of `gh issue list`, Task Master's tasks.json, a Backlog.md folder, or - for stdin
    file: PathBuf,
    #[command(flatten)]
    options: ImportOptions,
}

pub fn run(context: &mut CommandContext, args: ImportArgs) -> Result<()> {
    let config = context.load_config()?;
    // The file may be the backup of a store that was lost. If so, and there is no sync server to fetch the skein from,
    // this makes an empty store to import into.
    recover::prepare_for_backup(&config)?;
    let mut session = Session::open(config, SessionMode::Command, warning_sink())?;

    let batch = read_with_progress(&args.file, &args.options, &session.config.doc_id.value)?;
    let pending = save_with_progress(&mut session, batch, args.options)?;
    let saved = with_spinner("sending", || pending.confirm())?;

    warn_each(&saved.warnings);
    // A dry run saves nothing, so there is nothing to confirm.
    if !saved.result.dry_run {
        context.enforce_require_sync(saved.sync);
    }
    if !context.out.is_json() {
        print_notes(&saved.result);
    }
    context.out.print(&saved, || summary_line(&saved.result, &args.file))
}

/// Reads and parses the whole file, and shows how many bytes have been read.
fn read_with_progress(file: &Path, options: &ImportOptions, doc_id: &DocId) -> Result<ImportBatch> {
    if file != input::STDIN && file.is_dir() {
        return read_import_folder(file, options, doc_id).context(file.display());
    }
    let source = input::open(file)?;
    let bar = progress_bar(None, "{spinner} reading {bytes}");
    read_import_batch(bar.wrap_read(source), options, doc_id).context(input::name_of(file))
}

/// Saves the records in the store, with a progress bar. The caller still has to wait for the relay to confirm them.
fn save_with_progress(
    session: &mut Session,
    batch: ImportBatch,
    options: ImportOptions,
) -> Result<PendingWrite<Imported>> {
    let record_count = batch.records().count() as u64;
    let bar = progress_bar(Some(record_count), "importing {wide_bar} {human_pos}/{human_len}");
    recover::import(session, Import { batch, options, progress: &|| bar.inc(1) })
}

/// Prints on stderr the counts that [`summary_line`] leaves out. `--json` has them as fields instead.
fn print_notes(report: &Imported) {
    let Imported { format, new, changed, unchanged, .. } = report;
    note(&format!("read as {format}: {new} new, {changed} changed, {unchanged} unchanged"));

    if report.kept > 0 {
        note(&format!("kept {} that may have changed here since", counted(report.kept, "strand")));
    }
    if report.ignored > 0 {
        let unit = if *format == Format::BacklogMd { "file" } else { "line" };
        note(&format!("ignored {} with no issue", counted(report.ignored, unit)));
    }
    if !report.dropped_fields.is_empty() {
        let fields = report.dropped_fields.iter().map(|(name, count)| format!("{name} ({count})"));
        note(&format!("dropped fields that a strand has no place for: {}", text::comma_separated(fields)));
    }
}

fn summary_line(report: &Imported, file: &Path) -> String {
    let verb = if report.dry_run { "would import" } else { "imported" };
    let skipped = match report.skipped {
        0 => String::new(),
        count => format!(" (skipped {})", counted(count, "tombstone")),
    };
    text::line(format!("{verb} {} strands{skipped} from {}", report.imported, file.display()))
}
