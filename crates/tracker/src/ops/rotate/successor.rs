//! Makes the new skein as a copy of the old one, and seals the old one's log.
//!
//! A *revocation* is a rotation after the old doc id has leaked. Its seal does not reveal the new doc id.

use braid_base::error::{Context, Result, UserError};
use braid_core::Time;
use braid_log::wire::{AppendEffect, RefusalCode};
use braid_log::{EncryptedEntry, LogPosition, NoticeOutcome, OneShotClient, OneShotError, Remote, WarningSink};
use braid_system::clock::now;

use super::journal::Journal;
use super::seal::{RotationKind, make_seal};
use crate::ops::online::remote_of;
use crate::ops::session::check_usable;
use crate::ops::sync::{MAX_NOTICE_ATTEMPTS, SyncError, SyncedStore};
use crate::store::Store;
use crate::sync::SyncCursor;
use crate::sync::rotation::copy_skein;

/// Makes and uploads the new skein, and ends the old one. Returns the new one.
pub(super) fn create_successor(
    old: &mut SyncedStore,
    kind: RotationKind,
    journal: &mut Journal,
    report: &WarningSink,
) -> Result<SyncedStore> {
    let intent = journal.resume_or_begin(kind)?;
    let new_doc_id = intent.new_doc_id(&old.config.doc_id.value)?;
    let seal = make_seal(&old.keys, &new_doc_id, kind);
    let new_config = old.config.for_successor(new_doc_id)?;
    let mut rotation = Rotation { old, kind, seal, report };
    if rotation.has_own_seal()? {
        // An earlier run got this far.
        return SyncedStore::open(new_config, report.clone());
    }

    let old_folder = rotation.old.config.store_folder.display();
    journal.save(&intent).context(format_args!("nothing was rotated: cannot write in {old_folder}"))?;

    let header = rotation.old.store.read(|reader| reader.header())?;
    Store::create(&new_config.store_folder, Some(&header))?;
    let mut new = SyncedStore::open(new_config, report.clone())?;
    rotation.copy_and_seal(&mut new)?;
    Ok(new)
}

/// A rotation that is under way.
struct Rotation<'a> {
    old: &'a mut SyncedStore,
    kind: RotationKind,
    seal: EncryptedEntry,
    report: &'a WarningSink,
}

/// How much of the old skein a copy holds.
struct CopyPoint {
    /// The old store's revision.
    revision: i64,
    /// How far the old store had read its log.
    position: LogPosition,
}

#[derive(PartialEq)]
enum SealOutcome {
    /// The old skein can be ended.
    Done,
    /// The log has entries that the copy lacks, so they must be copied first.
    LogHasGrown,
}

impl Rotation<'_> {
    /// Whether the old store already has this rotation's seal.
    ///
    /// It fails if the skein has not been fetched, or was sealed by another rotation. A revocation ignores another's
    /// seal.
    fn has_own_seal(&self) -> Result<bool> {
        self.old.store.read(|reader| {
            if let Some(stored_seal) = reader.seal()? {
                // A stored entry starts with its id.
                if stored_seal.starts_with(&self.seal.id.0) {
                    return Ok(true);
                }
                // Whoever has the leaked doc id may have sealed the log, and that must not stop a revocation.
                if self.kind == RotationKind::Revocation && reader.is_fetched()? {
                    return Ok(false);
                }
            }
            check_usable(&self.old.config, reader)?;
            Ok(false)
        })
    }

    /// Copies the old skein into `new`, uploads the copy, and seals the old log. If someone has appended to that log in
    /// the meantime, it copies their changes too and tries again.
    fn copy_and_seal(&mut self, new: &mut SyncedStore) -> Result<()> {
        let author = self.old.config.author()?.value;
        let mut copied_revision = None;

        for _ in 0..MAX_NOTICE_ATTEMPTS {
            let copied = self.copy_changes(new, copied_revision, &author)?;
            copied_revision = Some(copied.revision);
            new.flush()?;

            if self.seal_log(copied.position)? == SealOutcome::Done {
                return self.old.store.write(|writer| writer.set_seal(&self.seal.to_bytes()));
            }
        }
        Err(UserError::new("others keep writing to the skein, so it could not be sealed; it is still in use")
            .hint("run `braid rotate` again when they pause, or use --revoke, which does not wait for them"))
    }

    /// Copies what has changed after a revision, or everything, from one consistent state of the old store.
    fn copy_changes(&self, new: &mut SyncedStore, after_revision: Option<i64>, author: &str) -> Result<CopyPoint> {
        self.old.store.read(|old_reader| {
            new.store.write(|new_writer| {
                let time = Time::at(now())?;
                copy_skein(old_reader, &self.old.keys, after_revision, new_writer, author, &time)
            })?;
            let cursor: SyncCursor = old_reader.sync_cursor()?;
            Ok(CopyPoint { revision: old_reader.revision()?, position: cursor.position })
        })
    }

    /// Tries once to seal the relay's log. `copied` is the position in that log up to which the new skein has
    /// everything.
    fn seal_log(&self, copied: LogPosition) -> Result<SealOutcome> {
        let Some(remote) = remote_of(&self.old.config)? else {
            return Ok(SealOutcome::Done);
        };

        let outcome = match self.append_seal(&remote, copied) {
            // Whoever has the leaked doc id and may push can always get in first, and that must not stop a revocation.
            Err(OneShotError::Refused(refused))
                if refused.code == RefusalCode::Declined && self.kind == RotationKind::Revocation =>
            {
                (self.report)(format!("the old log is not sealed, so tell the others to stop using it: {refused}"));
                return Ok(SealOutcome::Done);
            }
            outcome => outcome.map_err(SyncError::from)?,
        };
        if outcome == NoticeOutcome::Appended {
            // Read the log up to the seal. A revocation may have come after entries that were not copied, and the store
            // needs those to list them as stragglers.
            self.old.wait(|progress| progress.is_rotated).ok();
            return Ok(SealOutcome::Done);
        }
        if self.kind == RotationKind::Revocation {
            // Someone else has sealed the log, which serves as well.
            return Ok(SealOutcome::Done);
        }

        // Another entry reached the log first, so read it. It may be someone's write, another rotation's seal (for
        // which `has_own_seal` fails), or this rotation's own seal from an earlier run.
        self.old.wait(|progress| progress.applied_seq != copied.seq || progress.is_rotated)?;
        if self.has_own_seal()? { Ok(SealOutcome::Done) } else { Ok(SealOutcome::LogHasGrown) }
    }

    fn append_seal(&self, remote: &Remote, copied: LogPosition) -> Result<NoticeOutcome, OneShotError> {
        let client = match self.kind {
            // The seal must directly follow what was copied, so that no confirmed write is left behind.
            RotationKind::Ordinary => OneShotClient::open_at(remote, &self.old.keys, copied)?,
            // A revocation seals wherever the log ends. Otherwise whoever has the leaked doc id could keep appending,
            // and so hold off the seal for ever.
            RotationKind::Revocation => OneShotClient::open(remote, &self.old.keys)?,
        };
        client.append_notice(&self.seal, AppendEffect::Seal)
    }
}
