//! Brings the records of a JSONL file into the skein.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufReader, Read};

use braid_base::error::{Result, counted, list_first_few};
use braid_base::text;
use braid_core::jsonl::{ImportBatch, Remarks};
use braid_core::{DocId, Document, Instant, Status, Strand, StrandId};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::review::warn_of_deadlocks;
use super::{Edit, Mutation};
use crate::store::Presence;
use braid_base::parallel;

/// The furthest that local time, stamped as if it were UTC, lies ahead.
const LARGEST_ZONE_OFFSET: Instant = Instant::from_hours(14);

#[derive(Args, Clone, Copy, Deserialize, JsonSchema)]
pub struct ImportOptions {
    /// Leave alone strands that are newer here, or deleted here
    #[arg(long)]
    #[serde(default)]
    pub keep_newer: bool,
    /// Report what would happen, and write nothing
    #[arg(long)]
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Deserialize, JsonSchema)]
pub struct ImportText {
    /// A braid export or a beads file: one JSON object a line
    jsonl: String,
    #[serde(flatten)]
    options: ImportOptions,
}

impl Mutation for ImportText {
    type Output = Imported;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Imported> {
        let batch = read_import_batch(self.jsonl.as_bytes(), edit.view().doc_id)?;
        Import { batch, options: self.options, progress: &|| () }.apply(edit)
    }
}

/// Reads and checks a whole file. It needs no transaction, so it holds up no other writer.
pub fn read_import_batch(input: impl Read, doc_id: &DocId) -> Result<ImportBatch> {
    ImportBatch::read(BufReader::with_capacity(1 << 16, text::decode_by_bom(input)), |text| {
        doc_id.check_absent_from(text)
    })
}

pub struct Import<'a> {
    pub batch: ImportBatch,
    pub options: ImportOptions,
    /// Called once for each strand.
    pub progress: &'a dyn Fn(),
}

#[derive(Default, Serialize, JsonSchema)]
pub struct Imported {
    /// The sum of `new`, `changed` and `unchanged`.
    pub imported: usize,
    /// Tombstones.
    pub skipped: usize,
    /// Lines that are no issue.
    pub ignored: usize,
    pub new: usize,
    pub changed: usize,
    pub unchanged: usize,
    /// Strands that `keep_newer` left alone.
    pub kept: usize,
    pub dropped_fields: BTreeMap<String, usize>,
    pub dry_run: bool,
}

impl Mutation for Import<'_> {
    type Output = Imported;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Imported> {
        let ImportOptions { keep_newer, dry_run } = self.options;
        if dry_run {
            // It does all the work even so, to report all that the real import would.
            edit.discard_changes();
        }
        let mut run = Run { keep_newer, ..Run::default() };
        let prepare = |json| {
            let strand: Strand = serde_json::from_str(json)?;
            Ok((Document::first_content(&strand, 1)?, strand, json))
        };
        parallel::map_sized_in_order(
            self.batch.records(),
            |json| json.len(),
            prepare,
            |prepared: Result<_>| {
                (self.progress)();
                let (birth, strand, json) = prepared?;
                run.take(edit, strand, json, &birth)
            },
        )?;

        for id in self.batch.tombstone_ids() {
            if edit.view().store.presence(id)? == Presence::Unknown {
                edit.record_tombstone(id)?;
            }
        }

        let (overwrote, brought) = if dry_run { ("would overwrite", "would bring") } else { ("overwrote", "brought") };
        edit.warn(loss(overwrote, "newer strand", &run.overwritten));
        edit.warn(loss(&format!("{brought} back"), "deleted strand", &run.revived));
        if !run.linked.is_empty() {
            let linked = run.linked.iter().collect();
            warn_of_deadlocks(&edit.view(), &linked)?;
            for id in edit.view().store.strands_with_dangling_blockers()?.iter().filter(|id| linked.contains(id)) {
                run.remarks
                    .add(id, "an edge to an id that is not in this skein blocks nothing; `braid dep list` shows it");
            }
        }
        let skipped = self.batch.tombstones();
        let ImportBatch { ignored, dropped_fields, warnings, .. } = self.batch;
        edit.warn(run.remarks.warnings().chain(run.unknown_words).chain(warnings));
        let imported = run.counts.new + run.counts.changed + run.counts.unchanged;
        Ok(Imported { imported, skipped, ignored, dropped_fields: dropped_fields.0, dry_run, ..run.counts })
    }
}

/// What an import has done so far.
#[derive(Default)]
struct Run {
    keep_newer: bool,
    counts: Imported,
    overwritten: Vec<StrandId>,
    revived: Vec<StrandId>,
    /// The strands written that could have made a deadlock, or have a blocker that is not there.
    linked: Vec<StrandId>,
    unknown_words: BTreeSet<String>,
    remarks: Remarks,
}

impl Run {
    fn take(&mut self, edit: &mut Edit<'_, '_>, strand: Strand, json: &str, birth: &[u8]) -> Result<()> {
        self.unknown_words.extend(strand.status.warning_if_unknown());
        self.unknown_words.extend(strand.dependencies.values().filter_map(|edge| edge.r#type.warning_if_unknown()));
        let store = *edit.view().store;
        match store.presence(&strand.id)? {
            Presence::Unknown => {
                self.counts.new += 1;
                self.note_written(&strand, None);
                edit.insert_new(&strand, json, birth)?;
            }
            Presence::Deleted if self.keep_newer => self.counts.kept += 1,
            Presence::Deleted => {
                self.counts.new += 1;
                self.revived.push(strand.id.clone());
                self.note_written(&strand, None);
                edit.put(&strand, json)?;
            }
            Presence::Live if store.export_line(&strand.id)?.as_deref() == Some(json) => self.counts.unchanged += 1,
            Presence::Live => {
                let present = edit.view().resolve(&strand.id)?;
                self.replace(edit, &present, strand)?;
            }
        }
        Ok(())
    }

    fn replace(&mut self, edit: &mut Edit<'_, '_>, present: &Strand, mut strand: Strand) -> Result<()> {
        let id = &present.id;
        let now = edit.now.instant();
        let is_present_newer = is_newer(present.updated_at.instant(), strand.updated_at.instant(), now);
        if is_present_newer && self.keep_newer {
            self.counts.kept += 1;
            if present.updated_at.instant().max(strand.updated_at.instant()) > now {
                self.remarks.add(id, "kept as it is here, since an updated_at lies in the future and proves nothing");
            }
            return Ok(());
        }
        let mut only_here = present.comments.clone();
        only_here.retain(|id, _| !strand.comments.contains_key(id));
        if self.keep_newer {
            strand.comments.append(&mut only_here);
        }
        if strand == *present {
            self.counts.unchanged += 1;
            return Ok(());
        }

        self.counts.changed += 1;
        if is_present_newer {
            self.overwritten.push(id.clone());
        }
        if !only_here.is_empty() && edit.view().document(id)?.versions().len() > 1 {
            // In a strand that is as it was imported, they are comments that the file's source has dropped.
            self.remarks.add(id, "comments that the file lacks are removed; --keep-newer keeps them");
        }
        let ends_claim = strand.status_fields() != present.status_fields() || strand.assignee != present.assignee;
        if ends_claim && edit.view().store.lease(id)?.is_some() {
            self.remarks.add(id, "claimed here, and the file's status or assignee ends that claim");
        }
        self.note_written(&strand, Some(present));
        edit.put(&strand, &strand.to_json())
    }

    fn note_written(&mut self, strand: &Strand, before: Option<&Strand>) {
        let id = &strand.id;
        let is_reopened = before.is_some_and(Strand::is_closed) && !strand.is_closed();
        if is_reopened || strand.dependencies.values().any(|edge| edge.r#type.is_ordering()) {
            self.linked.push(id.clone());
        }
        if before.is_some_and(|before| before.status == strand.status) {
            return;
        }
        if strand.status == Status::IN_PROGRESS {
            self.remarks.add(id, "in_progress with no lease, so not claimable until `braid release ID --force`");
        }
        if strand.status == Status::OPEN && strand.issue_type.is_no_work_in_beads() {
            self.remarks.add(id, "left open as braid exports it, though beads never offers that type as work");
        }
    }
}

/// Whether the strand here may have changed after the file's record did.
///
/// A time in the future is wrong. If a time zone can explain it, that bounds the true time; if not, it
/// proves nothing. Two such times are likely to be wrong by the same amount, and are compared as they are.
fn is_newer(here: Instant, in_file: Instant, now: Instant) -> bool {
    if in_file <= now || here > now {
        return here > in_file;
    }
    let earliest_true_time = in_file - LARGEST_ZONE_OFFSET;
    earliest_true_time > now || here > earliest_true_time
}

fn loss(did: &str, noun: &str, ids: &[StrandId]) -> Option<String> {
    (!ids.is_empty()).then(|| {
        let (count, ids) = (counted(ids.len(), noun), list_first_few(ids));
        format!("{did} {count}: {ids}; --keep-newer (`keep_newer` over MCP) leaves those alone")
    })
}
