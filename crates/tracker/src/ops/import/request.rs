//! The two import requests, and the steps of an import.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use braid_base::error::Result;
use braid_base::{parallel, text};
use braid_core::import::{ImportBatch, ReadOptions, read_backlog, read_file};
use braid_core::{DocId, IdPrefix};
use schemars::JsonSchema;
use serde::Deserialize;

use super::folder::{FolderContents, backlog_files};
use super::importer::{Importer, PreparedRecord};
use super::options::{ImportOptions, Imported};
use super::other_project::refuse_other_project;
use crate::ops::{Edit, Mutation};
use crate::store::Presence;

const READ_BUFFER_BYTES: usize = 64 << 10;

/// Reads and checks a whole file, and refuses one that holds the doc id. It needs no transaction, so it holds up no
/// other writer.
pub fn read_import_batch(input: impl Read, options: &ImportOptions, doc_id: &DocId) -> Result<ImportBatch> {
    let utf8_input = BufReader::with_capacity(READ_BUFFER_BYTES, text::decode_by_bom(input));
    with_read_options(options, doc_id, |read_options| read_file(utf8_input, read_options))
}

/// As [`read_import_batch`], for the folder of Backlog.md or Task Master, or of a project that has one of those.
pub fn read_import_folder(folder: &Path, options: &ImportOptions, doc_id: &DocId) -> Result<ImportBatch> {
    match FolderContents::of(folder)? {
        FolderContents::TaskMasterFile(file) => read_import_batch(File::open(file)?, options, doc_id),
        FolderContents::BacklogFolder(backlog) => {
            with_read_options(options, doc_id, |read_options| read_backlog(backlog_files(&backlog)?, read_options))
        }
    }
}

fn with_read_options(
    options: &ImportOptions,
    doc_id: &DocId,
    read: impl FnOnce(ReadOptions<'_>) -> Result<ImportBatch>,
) -> Result<ImportBatch> {
    let prefix: Option<IdPrefix> = options.prefix.as_deref().map(str::parse).transpose()?;
    read(ReadOptions { prefix: prefix.as_ref(), check_text: &|text| doc_id.check_absent_from(text) })
}

/// Imports a file that is given as text.
#[derive(Deserialize, JsonSchema)]
pub struct ImportText {
    /// A file's text: JSONL of braid or beads, or JSON of gh or Task Master
    jsonl: String,
    #[serde(flatten)]
    options: ImportOptions,
}

impl Mutation for ImportText {
    type Output = Imported;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Imported> {
        let batch = read_import_batch(self.jsonl.as_bytes(), &self.options, edit.view().doc_id)?;
        let import = Import { batch, options: self.options, progress: &|| () };
        import.apply(edit)
    }
}

/// Imports a file that has been read already.
pub struct Import<'a> {
    /// The file, from [`read_import_batch`].
    pub batch: ImportBatch,
    /// How to treat the skein.
    pub options: ImportOptions,
    /// It is called once for each strand.
    pub progress: &'a dyn Fn(),
}

impl Mutation for Import<'_> {
    type Output = Imported;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Imported> {
        let Self { batch, options, progress } = self;
        if options.dry_run {
            // A dry run does all the work, so that it reports just what the real import would.
            edit.discard_changes();
        }

        if batch.format.needs_prefix() && !options.overwrite {
            refuse_other_project(&edit.view(), &batch)?;
        }

        let mut importer = Importer::new(options);
        // Other threads prepare the records, and this thread imports them in order. The first closure gives a record's
        // size.
        parallel::map_sized_in_order(
            batch.records(),
            |record| record.export_line.len(),
            PreparedRecord::new,
            |record| {
                progress();
                importer.import(edit, record?)
            },
        )?;
        remember_tombstones(edit, &batch)?;

        let mut imported = importer.finish(edit)?;
        imported.format = batch.format;
        imported.skipped = batch.tombstone_count();
        imported.ignored = batch.ignored_lines;
        imported.dropped_fields = batch.dropped_fields.into_counts();
        edit.warn(batch.warnings);
        Ok(imported)
    }
}

/// Records the id of each tombstone in the file, unless the skein already knows that id. A user who later gives that id
/// is then told that it was deleted, and does not get another strand whose id contains it.
///
/// A tombstone never deletes or changes a strand.
fn remember_tombstones(edit: &mut Edit<'_, '_>, batch: &ImportBatch) -> Result<()> {
    for id in batch.tombstone_ids() {
        if edit.view().store.presence(id)? == Presence::Unknown {
            edit.record_tombstone(id)?;
        }
    }
    Ok(())
}
