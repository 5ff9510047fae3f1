//! Strands in and out as JSONL: import and export.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufReader, Read};
use std::num::NonZeroUsize;

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::page::{Cut, LARGEST_REPLY};
use super::{Edit, Mutation, Query, View};
use crate::error::{Error, Result, counted, some_of};
use crate::secret::DocId;
use crate::skein::jsonl::Batch;
use crate::skein::{Document, Strand, StrandId};
use crate::store::{Presence, Scope};
use crate::{parallel, text};

/// A reply is in memory four times over before it has left, so pages are kept small.
const EXPORT_PAGE: usize = 1 << 20;

#[derive(Deserialize, JsonSchema)]
pub struct Export {
    /// Page size; default all
    limit: Option<NonZeroUsize>,
    /// next_cursor of the last page
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Exported {
    pub jsonl: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

impl Query for Export {
    type Output = Exported;

    fn answer(self, view: &View<'_>) -> Result<Exported> {
        let limit = self.limit.map_or(usize::MAX, usize::from);
        let is_whole = self.limit.is_none() && self.cursor.is_none();
        let cut =
            Cut { cursor: self.cursor.as_deref(), limit, size: if is_whole { LARGEST_REPLY } else { EXPORT_PAGE } };
        let (jsonl, next_cursor): (String, _) =
            cut.take(view, &Scope::Export.into(), |json| Ok((json.len() + 1, format!("{json}\n"))))?;
        if is_whole && (next_cursor.is_some() || jsonl.len() > LARGEST_REPLY) {
            return Err(Error::new("the export is over the limit of 4 MiB for one reply")
                .hint("page it: give `limit`, then pass each next_cursor as `cursor`"));
        }
        Ok(Exported { jsonl, next_cursor })
    }
}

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
        let batch = read_batch(self.jsonl.as_bytes(), edit.view().doc_id)?;
        Import { batch, options: self.options, progress: &|| () }.apply(edit)
    }
}

/// Reads and checks a whole file. It needs no transaction, so it holds up no other writer.
pub fn read_batch(input: impl Read, doc_id: &DocId) -> Result<Batch> {
    Batch::read(BufReader::with_capacity(1 << 16, text::decoded(input)), |text| doc_id.refuse_in(text))
}

pub struct Import<'a> {
    pub batch: Batch,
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

enum Effect {
    New,
    Revival,
    Unchanged,
    Change { over_newer: bool },
}

impl Effect {
    fn of(view: &View<'_>, strand: &Strand, json: &str) -> Result<Self> {
        Ok(match view.store.presence(&strand.id)? {
            Presence::Unknown => Self::New,
            Presence::Deleted => Self::Revival,
            Presence::Live if view.store.json(&strand.id)?.as_deref() == Some(json) => Self::Unchanged,
            Presence::Live => Self::Change {
                over_newer: view.resolve(&strand.id)?.updated_at.instant() > strand.updated_at.instant(),
            },
        })
    }
}

impl Mutation for Import<'_> {
    type Output = Imported;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Imported> {
        let ImportOptions { keep_newer, dry_run } = self.options;
        let mut report = Imported::default();
        let (mut overwritten, mut revived, mut unknown_words) = (Vec::new(), Vec::new(), BTreeSet::new());
        let prepare = |json| {
            let strand: Strand = serde_json::from_str(json)?;
            Ok((Document::birth(&strand, 1)?, strand, json))
        };
        parallel::pipeline(self.batch.records(), prepare, |prepared: Result<_>| {
            (self.progress)();
            let (birth, strand, json) = prepared?;
            unknown_words.extend(strand.status.warning());
            unknown_words.extend(strand.dependencies.values().filter_map(|edge| edge.r#type.warning()));
            let effect = Effect::of(&edit.view(), &strand, json)?;
            match effect {
                Effect::Revival | Effect::Change { over_newer: true } if keep_newer => {
                    report.kept += 1;
                    return Ok(());
                }
                Effect::Unchanged => report.unchanged += 1,
                Effect::New => report.new += 1,
                Effect::Revival => {
                    report.new += 1;
                    revived.push(strand.id.clone());
                }
                Effect::Change { over_newer } => {
                    report.changed += 1;
                    overwritten.extend(over_newer.then(|| strand.id.clone()));
                }
            }
            match effect {
                _ if dry_run => Ok(()),
                Effect::Unchanged => Ok(()),
                Effect::New => edit.insert(&strand, json, &birth),
                Effect::Revival | Effect::Change { .. } => edit.put(&strand, json),
            }
        })?;
        let (overwrote, brought) = if dry_run { ("would overwrite", "would bring") } else { ("overwrote", "brought") };
        edit.warn(loss(overwrote, "newer strand", &overwritten));
        edit.warn(loss(&format!("{brought} back"), "deleted strand", &revived));
        let skipped = self.batch.tombstones();
        let Batch { ignored, dropped_fields, warnings, .. } = self.batch;
        edit.warn(unknown_words.into_iter().chain(warnings));
        let imported = report.new + report.changed + report.unchanged;
        Ok(Imported { imported, skipped, ignored, dropped_fields, dry_run, ..report })
    }
}

fn loss(did: &str, noun: &str, ids: &[StrandId]) -> Option<String> {
    (!ids.is_empty()).then(|| {
        let (count, ids) = (counted(ids.len(), noun), some_of(ids));
        format!("{did} {count}: {ids}; --keep-newer (`keep_newer` over MCP) leaves those alone")
    })
}
