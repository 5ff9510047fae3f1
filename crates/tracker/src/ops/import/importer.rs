//! Decides what becomes of each record of an import, writes it, and collects what the user should be warned of.

use std::collections::{BTreeSet, HashSet};

use braid_base::error::{Result, counted, list_first_few};
use braid_core::import::{BatchRecord, CarriedFields, GroupedWarnings, Reimport};
use braid_core::rules::edges::can_be_in_cycle;
use braid_core::{Document, FIRST_GENERATION, Instant, Status, Strand, StrandId};
use jiff::SignedDuration;

use super::options::{ImportOptions, Imported};
use crate::ops::review::warn_of_deadlocks;
use crate::ops::{Edit, View};
use crate::store::Presence;

/// The furthest that a local time, wrongly marked as UTC, can lie ahead of the true time.
const MAX_ZONE_OFFSET: SignedDuration = SignedDuration::from_hours(14);

/// A record that has been parsed, and turned into a document update. Those steps are slow but need no store, so other
/// threads can do them.
pub struct PreparedRecord<'a> {
    strand: Strand,
    export_line: &'a str,
    carried: Option<CarriedFields>,
    /// The update that creates the strand's document. It is used only if the strand turns out to be new.
    first_content: Vec<u8>,
}

impl<'a> PreparedRecord<'a> {
    pub fn new(BatchRecord { export_line, carried }: BatchRecord<'a>) -> Result<Self> {
        let strand = serde_json::from_str(export_line)?;
        let first_content = Document::first_content(&strand, FIRST_GENERATION)?;
        Ok(Self { strand, export_line, carried, first_content })
    }
}

/// An import that is under way.
pub struct Importer {
    options: ImportOptions,
    counts: Imported,
    /// The strands that were newer here, and were overwritten even so.
    overwritten: Vec<StrandId>,
    /// The strands that had been deleted here, and were brought back.
    revived: Vec<StrandId>,
    /// The strands written that could have made a deadlock, or could have a blocker that is not in the skein.
    to_review: Vec<StrandId>,
    unknown_word_warnings: BTreeSet<String>,
    grouped_warnings: GroupedWarnings,
}

impl Importer {
    pub fn new(options: ImportOptions) -> Self {
        Self {
            counts: Imported { dry_run: options.dry_run, ..Imported::default() },
            options,
            overwritten: Vec::new(),
            revived: Vec::new(),
            to_review: Vec::new(),
            unknown_word_warnings: BTreeSet::new(),
            grouped_warnings: GroupedWarnings::default(),
        }
    }

    /// Imports one record.
    pub fn import(&mut self, edit: &mut Edit<'_, '_>, record: PreparedRecord<'_>) -> Result<()> {
        let PreparedRecord { strand, export_line, carried, first_content } = record;
        self.note_unknown_words(&strand);

        let store = *edit.view().store;
        match store.presence(&strand.id)? {
            Presence::Unknown => {
                self.counts.new += 1;
                self.note_written(&strand, None);
                edit.insert_new(&strand, export_line, &first_content)?;
            }
            Presence::Deleted if self.options.keep_newer => self.counts.kept += 1,
            Presence::Deleted => {
                self.counts.new += 1;
                self.revived.push(strand.id.clone());
                self.note_written(&strand, None);
                edit.put(&strand, export_line)?;
            }
            Presence::Live => {
                let stored_line = store.export_line(&strand.id)?;
                if stored_line.as_deref() == Some(export_line) {
                    self.counts.unchanged += 1;
                } else if let Some(carried) = carried {
                    self.update_existing(edit, &strand, carried)?;
                } else {
                    self.import_over_existing(edit, strand)?;
                }
            }
        }
        Ok(())
    }

    /// Brings into a live strand what has changed in an issue of another tracker.
    fn update_existing(&mut self, edit: &mut Edit<'_, '_>, incoming: &Strand, carried: CarriedFields) -> Result<()> {
        let view = edit.view();
        let existing = view.resolve(&incoming.id)?;
        let reimport = Reimport {
            incoming,
            carried,
            last_imported: &view.document(&existing.id)?.as_last_imported()?,
            is_claimed: view.store.lease(&existing.id)?.is_some(),
            keeps_local_changes: self.options.keep_newer,
        };
        let mut updated = existing.clone();
        let conflicts = reimport.apply_to(&mut updated);

        for field in &conflicts {
            let outcome =
                if self.options.keep_newer { "keeps its value" } else { "takes the file's, unless --keep-newer" };
            self.grouped_warnings
                .add(&existing.id, format!("the {field} has changed both here and in the file, and {outcome}"));
        }
        if updated == existing {
            let count = if conflicts.is_empty() { &mut self.counts.unchanged } else { &mut self.counts.kept };
            *count += 1;
            return Ok(());
        }

        self.counts.changed += 1;
        self.note_losses(&view, &existing, &updated)?;
        self.note_written(&updated, Some(&existing));
        edit.put(&updated, &updated.to_checked_json(Some(&existing))?)
    }

    /// Imports a whole record that differs from the live strand with its id.
    fn import_over_existing(&mut self, edit: &mut Edit<'_, '_>, mut incoming: Strand) -> Result<()> {
        let existing = edit.view().resolve(&incoming.id)?;
        let now = edit.now.instant();
        let existing_time = existing.updated_at.instant();
        let incoming_time = incoming.updated_at.instant();
        let is_existing_newer = may_be_newer(existing_time, incoming_time, now);

        if self.options.keep_newer && is_existing_newer {
            self.counts.kept += 1;
            if existing_time > now || incoming_time > now {
                let warning = "kept as it is here, since an updated_at lies in the future and cannot be trusted";
                self.grouped_warnings.add(&existing.id, warning);
            }
            return Ok(());
        }

        if self.options.keep_newer {
            add_missing_comments(&existing, &mut incoming);
        }
        if incoming == existing {
            self.counts.unchanged += 1;
            return Ok(());
        }

        self.counts.changed += 1;
        if is_existing_newer {
            self.overwritten.push(existing.id.clone());
        }
        self.note_losses(&edit.view(), &existing, &incoming)?;
        self.note_written(&incoming, Some(&existing));
        edit.put(&incoming, &incoming.to_json())
    }

    /// Collects a warning for each status or edge type of the strand that braid does not know.
    fn note_unknown_words(&mut self, strand: &Strand) {
        self.unknown_word_warnings.extend(strand.status.warning_if_unknown());
        for edge in strand.dependencies.values() {
            self.unknown_word_warnings.extend(edge.r#type.warning_if_unknown());
        }
    }

    /// Notes the comments and the claim that overwriting `existing` with `incoming` does away with.
    fn note_losses(&mut self, view: &View<'_>, existing: &Strand, incoming: &Strand) -> Result<()> {
        let id = &existing.id;

        let loses_comments = existing.comments.keys().any(|comment_id| !incoming.comments.contains_key(comment_id));
        // A document with only one version has not been edited here since it was created. Its comments came from an
        // earlier import, so they were removed at the file's source, and that needs no warning.
        if loses_comments && view.document(id)?.versions().len() > 1 {
            self.grouped_warnings.add(id, "comments that the file lacks are removed; --keep-newer keeps them");
        }

        if incoming.differs_in_status_or_assignee(existing) && view.store.lease(id)?.is_some() {
            self.grouped_warnings.add(id, "claimed here, and the file's status or assignee ends that claim");
        }
        Ok(())
    }

    /// Notes what may surprise the user about a strand that is being written. `before` is the strand that it replaces.
    fn note_written(&mut self, strand: &Strand, before: Option<&Strand>) {
        let id = &strand.id;

        let is_reopened = before.is_some_and(Strand::is_closed) && !strand.is_closed();
        let has_ordering_edge = strand.dependencies.values().any(|edge| can_be_in_cycle(&edge.r#type));
        if is_reopened || has_ordering_edge {
            self.to_review.push(id.clone());
        }

        let keeps_its_status = before.is_some_and(|before| before.status == strand.status);
        if keeps_its_status {
            return;
        }
        if strand.status == Status::IN_PROGRESS {
            let warning = "in_progress with no lease, so not claimable until `braid release ID --force`";
            self.grouped_warnings.add(id, warning);
        }
        if strand.status == Status::OPEN && strand.issue_type.is_no_work_in_beads() {
            let warning = "left open because braid exported it so, though beads never offers that type as work";
            self.grouped_warnings.add(id, warning);
        }
    }

    /// Gives the warnings, the gravest first, and returns the counts of strands.
    pub fn finish(mut self, edit: &mut Edit<'_, '_>) -> Result<Imported> {
        let overwrote = if self.options.dry_run { "would overwrite" } else { "overwrote" };
        let brought_back = if self.options.dry_run { "would bring back" } else { "brought back" };
        edit.warn(undone_work_warning(overwrote, "newer strand", &self.overwritten));
        edit.warn(undone_work_warning(brought_back, "deleted strand", &self.revived));

        self.review_edges(&edit.view())?;
        edit.warn(self.grouped_warnings.messages());
        edit.warn(self.unknown_word_warnings);

        self.counts.imported = self.counts.new + self.counts.changed + self.counts.unchanged;
        Ok(self.counts)
    }

    /// Warns of deadlocks, and of blocking edges whose target is not in the skein. It runs after the last record,
    /// because an edge's target may come later in the file.
    fn review_edges(&mut self, view: &View<'_>) -> Result<()> {
        if self.to_review.is_empty() {
            return Ok(());
        }
        let to_review: HashSet<&StrandId> = self.to_review.iter().collect();
        warn_of_deadlocks(view, &to_review)?;

        for id in view.store.strands_with_dangling_blockers()? {
            if to_review.contains(&id) {
                let warning = "an edge to an id that is not in this skein blocks nothing; `braid dep list` shows it";
                self.grouped_warnings.add(&id, warning);
            }
        }
        Ok(())
    }
}

/// Whether the stored strand may have been changed after the file's record was. `here` and `in_file` are their
/// `updated_at` times.
///
/// A time in the future must be wrong. It is not taken at face value, or a stale record could overwrite newer work.
fn may_be_newer(here: Instant, in_file: Instant, now: Instant) -> bool {
    // If both times are in the future, they are probably wrong by the same amount, and can still be compared.
    let is_only_file_in_future = in_file > now && here <= now;
    if !is_only_file_in_future {
        return here > in_file;
    }

    // The file's time may be a local time that was marked as UTC. The true time is then at most `MAX_ZONE_OFFSET`
    // earlier. If even that is in the future, the file's time tells us nothing, and the stored strand may be newer.
    let earliest_true_time = in_file - MAX_ZONE_OFFSET;
    let proves_nothing = earliest_true_time > now;
    proves_nothing || here > earliest_true_time
}

fn add_missing_comments(from: &Strand, to: &mut Strand) {
    for (id, comment) in &from.comments {
        if !to.comments.contains_key(id) {
            to.comments.insert(id.clone(), comment.clone());
        }
    }
}

/// A warning such as `overwrote 2 newer strands: a, b; …`, or `None` if there are no `ids`.
fn undone_work_warning(verb: &str, noun: &str, ids: &[StrandId]) -> Option<String> {
    if ids.is_empty() {
        return None;
    }
    let count = counted(ids.len(), noun);
    let first_ids = list_first_few(ids);
    Some(format!("{verb} {count}: {first_ids}; --keep-newer (`keep_newer` over MCP) leaves those alone"))
}
