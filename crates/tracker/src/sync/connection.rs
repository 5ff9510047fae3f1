//! A replica's side of one connection, as a state machine with no socket or clock: frames in, frames out.
//!
//! It opens the log at the store's cursor, applies the entries that come, and once it has caught up sends the outbox.
//! Whenever what it knows of the log may be out of date, it opens the log again. That is also how it learns where the
//! log ends now, for another process that must catch up.

use std::sync::Arc;

use braid_base::error::{Result, UserError};
use braid_log::wire::{self, AppendEffect, Hello, Opened, RefusalCode, Refused, Reply};
use braid_log::{EncryptedEntry, EntryKind, Job, LogKeys, LogPosition, ProtocolClient, Step, SyncProgress};

use super::apply::{AfterApplying, apply_entries};
use super::cursor::{OpenLog, SyncCursor, UrlHash, hash_url};
use super::entries::{moved_error, rotated_error};
use super::jobs::Jobs;
use super::replica::Replica;
use super::run::ReceivedEntry;
use super::status::first_unconfirmed_revision;
use crate::store::Reader;

/// The most appends that may be waiting for an answer.
const MAX_UNANSWERED_APPENDS: usize = 16;
/// A git remote takes more at once, until they come to this size.
const MAX_WINDOW_BYTES: usize = 8 << 20;

/// The state of one connection of a [`Replica`].
pub struct ReplicaConnection {
    hello: Hello,
    url_hash: UrlHash,
    phase: Phase,
    /// Whether the relay has ever opened the log on this connection. A greeting alone does not count as being online.
    has_been_open: bool,
    /// The frames that the current step will send.
    frames_to_send: Vec<Vec<u8>>,
    jobs: Jobs,
    /// Set while the log is being opened again only for a job. What was known of the log then still holds.
    progress_while_reopening: Option<SyncProgress>,
}

enum Phase {
    /// The log is to be opened at the end of this step.
    Unopened,
    /// The relay has been asked to open the log at this cursor.
    Opening(SyncCursor),
    /// The log is open, and entries go both ways.
    Following(Following),
    /// The skein was rotated, but the relay's log lacked the seal. It has been sent, and the answer is awaited.
    Sealing,
    /// The skein was rotated, and the relay's log is sealed. There is nothing more to do.
    Sealed,
}

struct Following {
    log: OpenLog,
    /// The outbox's sequence number for the last part that this connection sent.
    last_sent: i64,
    unanswered_appends: usize,
    /// The size of the parts that have been sent since every append last had its answer.
    unanswered_bytes: usize,
    /// How many small appends may be waiting for an answer.
    window: usize,
    acknowledged_appends: usize,
    /// The highest number among the entries that the relay has sent.
    highest_received: i64,
    /// The number of the last entry that the store is waiting for. That is the log's last entry when it was opened, or
    /// else this connection's latest append.
    last_awaited: i64,
    /// Why the log takes no more appends, if it does not.
    refusal: Option<UserError>,
}

impl ProtocolClient for Replica {
    type Connection = ReplicaConnection;

    fn new_connection(&self, url: &str, hello: Hello) -> ReplicaConnection {
        ReplicaConnection {
            hello,
            url_hash: hash_url(url),
            phase: Phase::Unopened,
            has_been_open: false,
            frames_to_send: Vec::new(),
            jobs: Jobs::default(),
            progress_while_reopening: None,
        }
    }

    fn accept_job(&mut self, connection: &mut ReplicaConnection, job: &Arc<Job>) {
        connection.jobs.accept(job);
    }

    fn advance(&mut self, connection: &mut ReplicaConnection, frames: &[impl AsRef<[u8]>]) -> Result<Step> {
        // Entries are gathered, so that those of one step can be applied together.
        let mut entries = Vec::new();
        for frame in frames {
            let (reply, body) = wire::decode_frame(frame.as_ref())?;
            connection.handle_reply(self, reply, body, &mut entries)?;
        }
        connection.apply(self, &entries)?;

        // One transaction decides both what to send and what progress to report, so the two agree.
        let progress = self.store.read(|reader| connection.send_what_is_due(reader, &self.keys))?;
        if !matches!(connection.phase, Phase::Unopened | Phase::Opening(_)) {
            connection.has_been_open = true;
        }

        let frames_to_send = std::mem::take(&mut connection.frames_to_send);
        let backlog = connection.backlog(&progress);
        Ok(Step { frames_to_send, progress: connection.has_been_open.then_some(progress), backlog })
    }
}

impl ReplicaConnection {
    /// Acts on one frame from the relay. A log entry is not applied here: it is added to `entries`, for the caller to
    /// apply.
    fn handle_reply<'a>(
        &mut self,
        replica: &mut Replica,
        reply: Reply,
        body: &'a [u8],
        entries: &mut Vec<ReceivedEntry<'a>>,
    ) -> Result<()> {
        self.jobs.finish_append_answered_by(&reply);

        match (reply, &mut self.phase) {
            (Reply::Opened(opened), Phase::Opening(cursor)) => {
                let cursor = *cursor;
                self.progress_while_reopening = None;
                self.hello.relay = opened.relay.unwrap_or(self.hello.relay);
                self.phase = self.handle_opened(replica, &opened, body, cursor)?;
            }
            (Reply::Entry { seq, id, chain, .. }, Phase::Following(following)) => {
                following.highest_received = following.highest_received.max(seq);
                entries.push(ReceivedEntry { position: LogPosition { seq, chain }, id, body });
            }
            (Reply::Appended { seq, .. }, Phase::Following(following)) => following.record_acknowledgement(seq),
            (Reply::Appended { .. }, Phase::Sealing) => self.phase = Phase::Sealed,
            (Reply::Reopen, Phase::Following(_) | Phase::Sealing | Phase::Sealed) => self.phase = Phase::Unopened,
            (Reply::Refused(refused), _) => self.handle_refusal(refused)?,
            // The rest belong to an earlier opening of the log, or are of no use to a replica.
            _ => {}
        }
        Ok(())
    }

    /// Acts on a refusal from the relay. The connection survives a log that is full, closed or longer than a bid
    /// required, and a push that was declined. Any other refusal is an error, which ends it.
    fn handle_refusal(&mut self, refused: Refused) -> Result<()> {
        match (refused.code, &mut self.phase) {
            (RefusalCode::Full, Phase::Following(following)) => {
                let message =
                    format!("the relay refused it: {}; run `braid rotate` to start a new log", refused.message);
                following.refusal = Some(UserError::new(message));
            }
            (RefusalCode::Declined, Phase::Following(following)) => following.refusal = Some(refused.into()),
            // Opening the log again brings the entry that closed it, which says why.
            (RefusalCode::Closed, Phase::Following(_)) => self.phase = Phase::Unopened,
            // Another replica has put the seal back first, or this one may not push.
            (RefusalCode::Closed | RefusalCode::Declined, Phase::Sealing) => self.phase = Phase::Sealed,
            // This answers a bid, whose job has been told.
            (RefusalCode::HeadMoved, Phase::Following(following)) => following.record_answer(),
            // These answer appends that were sent before the log was opened again.
            (RefusalCode::Full | RefusalCode::Declined | RefusalCode::Closed | RefusalCode::HeadMoved, _) => {}
            _ => return Err(refused.into()),
        }
        Ok(())
    }

    /// Acts on the relay's answer to opening the log at `cursor`, and returns the next phase.
    ///
    /// If the log is closed, `closing_entry` is the encrypted body of the entry that closed it.
    fn handle_opened(
        &mut self,
        replica: &mut Replica,
        opened: &Opened,
        closing_entry: &[u8],
        cursor: SyncCursor,
    ) -> Result<Phase> {
        if let Some(seal) = replica.store.read(|reader| reader.seal())? {
            return Ok(self.restore_seal_if_missing(&replica.keys, opened, &seal));
        }

        let mut refusal = None;
        if let Some(closed) = opened.closed {
            if let Ok((EntryKind::Moved { to, .. }, _body)) = replica.keys.decrypt(closed.id, closing_entry) {
                return Err(moved_error(&to));
            }
            // A rotation also closes the log. In that case the store will reach the seal as it reads on, and the error
            // for a rotated skein then replaces this one.
            let message = "someone who has the doc id closed the log; run `braid rotate --revoke` to start a new one";
            refusal = Some(UserError::new(message));
        }

        match replica.start_following(&self.hello, self.url_hash, opened, cursor)? {
            Some(log) => Ok(Phase::Following(Following::new(log, opened.window, refusal))),
            None => Ok(Phase::Unopened),
        }
    }

    /// Sends the store's seal to the relay if the log there lacks one, and returns the next phase.
    ///
    /// A relay that was wiped has forgotten the rotation, and would let other replicas go on with the old skein.
    fn restore_seal_if_missing(&mut self, keys: &LogKeys, opened: &Opened, seal: &[u8]) -> Phase {
        let relay_has_seal = opened.closed.is_some_and(|closed| closed.sealed);
        if !relay_has_seal && let Some(seal) = EncryptedEntry::from_bytes(seal) {
            self.frames_to_send.push(keys.append_frame(&seal, Some(AppendEffect::Seal), None));
            return Phase::Sealing;
        }
        Phase::Sealed
    }

    /// Applies the entries that this step received. They are dropped if the connection has stopped following the log
    /// since they came, because opening it again will fetch them again.
    fn apply(&mut self, replica: &mut Replica, entries: &[ReceivedEntry<'_>]) -> Result<()> {
        let Phase::Following(following) = &mut self.phase else {
            return Ok(());
        };
        if entries.is_empty() {
            return Ok(());
        }
        match apply_entries(replica, &mut following.log, entries)? {
            AfterApplying::KeepFollowing => {}
            AfterApplying::Reopen => self.phase = Phase::Unopened,
            AfterApplying::Fail(error) => return Err(error),
        }
        Ok(())
    }

    /// Asks to open the log, or sends more of the outbox, as the phase calls for. Returns how far sync has got.
    fn send_what_is_due(&mut self, store: &Reader<'_>, keys: &LogKeys) -> Result<SyncProgress> {
        let cursor: SyncCursor = store.sync_cursor()?;
        let seal = store.seal()?;
        // This reports the cursor's position, and claims nothing else.
        let no_progress = SyncProgress { applied_seq: cursor.position.seq, ..SyncProgress::default() };

        // Open the log again if the store has been sealed, or has been restarted on a new log, which changes its epoch.
        // Another process may have done either.
        if let Phase::Following(following) = &self.phase
            && (following.log.epoch != cursor.epoch || seal.is_some())
        {
            self.phase = Phase::Unopened;
        }

        match &mut self.phase {
            Phase::Unopened => {
                self.ask_to_open_log(keys, cursor);
                Ok(no_progress)
            }
            Phase::Opening(_) => {
                let Some(progress) = self.progress_while_reopening.clone() else {
                    return Ok(no_progress);
                };
                // The log is open already, so a bid need not wait for the relay's answer.
                self.jobs.send_appends(cursor.epoch, keys, &mut self.frames_to_send);
                Ok(progress)
            }
            Phase::Sealing => Ok(no_progress),
            // Nothing is sent until the store has caught up. Some parts in the outbox may be in the log already, and
            // reading them back removes them from the outbox.
            Phase::Following(following) if !following.has_caught_up(&cursor) => following.progress(store, &cursor),
            Phase::Following(following) => {
                self.jobs.finish_catch_ups();
                following.send_outbox(store, keys, &mut self.frames_to_send)?;
                following.unanswered_appends += self.jobs.send_appends(cursor.epoch, keys, &mut self.frames_to_send);

                let progress = following.progress(store, &cursor)?;
                if self.jobs.need_log_reopened() {
                    self.ask_to_open_log(keys, cursor);
                    self.progress_while_reopening = Some(progress.clone());
                }
                Ok(progress)
            }
            Phase::Sealed => {
                self.jobs.finish_all_on_sealed_log();
                Ok(SyncProgress {
                    caught_up: true,
                    confirmed_before: first_unconfirmed_revision(store, &cursor)?,
                    refusal: seal.map(|seal| rotated_error(keys, &seal)),
                    is_rotated: true,
                    ..no_progress
                })
            }
        }
    }

    /// How many more entries the relay must send before the store has caught up.
    fn backlog(&self, progress: &SyncProgress) -> usize {
        match &self.phase {
            Phase::Following(Following { log, .. }) if !progress.caught_up => {
                usize::try_from(log.head_when_opened - log.last_received.seq).unwrap_or(0)
            }
            _ => 0,
        }
    }

    fn ask_to_open_log(&mut self, keys: &LogKeys, cursor: SyncCursor) {
        self.frames_to_send.push(keys.open_frame(&self.hello, cursor.position));
        self.phase = Phase::Opening(cursor);
        self.jobs.note_log_reopened();
    }
}

impl Following {
    fn new(log: OpenLog, window: Option<usize>, refusal: Option<UserError>) -> Self {
        Self {
            last_awaited: log.head_when_opened,
            log,
            last_sent: 0,
            unanswered_appends: 0,
            unanswered_bytes: 0,
            window: window.unwrap_or(MAX_UNANSWERED_APPENDS),
            acknowledged_appends: 0,
            highest_received: 0,
            refusal,
        }
    }

    /// Whether the store has applied every entry that the log had when it was opened.
    fn has_caught_up(&self, cursor: &SyncCursor) -> bool {
        cursor.position.seq >= self.log.head_when_opened
    }

    fn record_answer(&mut self) {
        self.unanswered_appends = self.unanswered_appends.saturating_sub(1);
        if self.unanswered_appends == 0 {
            self.unanswered_bytes = 0;
        }
    }

    fn may_send_more(&self) -> bool {
        let is_within_window = self.unanswered_appends < self.window && self.unanswered_bytes < MAX_WINDOW_BYTES;
        self.unanswered_appends < MAX_UNANSWERED_APPENDS || is_within_window
    }

    /// Notes that the relay has stored a part as entry `seq`. The part stays in the outbox until that is read back.
    fn record_acknowledgement(&mut self, seq: i64) {
        self.record_answer();
        self.acknowledged_appends += 1;
        self.last_awaited = self.last_awaited.max(seq);
    }

    /// Sends the parts that this connection has not sent yet, whichever process wrote them. It stops when enough
    /// are waiting for an answer, and sends nothing if the log is full or closed.
    fn send_outbox(&mut self, store: &Reader<'_>, keys: &LogKeys, frames_to_send: &mut Vec<Vec<u8>>) -> Result<()> {
        if self.refusal.is_some() {
            return Ok(());
        }
        while self.may_send_more() {
            let Some(part) = store.next_outbox_part(self.last_sent)? else {
                break;
            };
            let entry = keys.encrypt_part(&part)?;
            frames_to_send.push(keys.append_frame(&entry, None, None));
            self.last_sent = part.sequence;
            self.unanswered_appends += 1;
            self.unanswered_bytes += entry.body.len();
        }
        Ok(())
    }

    fn progress(&self, store: &Reader<'_>, cursor: &SyncCursor) -> Result<SyncProgress> {
        let applied_seq = cursor.position.seq;
        let expects_entries = applied_seq < self.last_awaited;
        Ok(SyncProgress {
            known_head: self.highest_received.max(self.last_awaited),
            applied_seq,
            caught_up: self.has_caught_up(cursor),
            confirmed_before: first_unconfirmed_revision(store, cursor)?,
            acknowledged_appends: self.acknowledged_appends,
            expects_entries,
            // A refusal is held back while entries are on their way, since those may confirm an earlier write.
            refusal: if expects_entries { None } else { self.refusal.clone() },
            is_rotated: false,
        })
    }
}

#[cfg(test)]
mod tests;
