//! One connection's part of the protocol, with no socket or clock: frames in, frames out.

use braid_base::error::{Result, UserError};
use braid_log::wire::{self, AppendEffect, Hello, Opened, RefusalCode, Refused, Reply};

use super::replica::{Cursor, Entry, UrlHash, hash_url};
use super::{Replica, SyncCursor};
use braid_log::{EncryptedEntry, EntryKind, LogPosition, SyncProgress};

/// The most appends that may await an answer.
const WINDOW: usize = 16;

pub struct ReplicaConnection {
    hello: Hello,
    via: UrlHash,
    phase: Phase,
}

enum Phase {
    Unopened,
    Opening(SyncCursor),
    Following(Following),
    /// The skein was rotated. All that is left is to see that the log is sealed.
    Ended {
        is_sealed: bool,
    },
}

struct Following {
    cursor: Cursor,
    /// The last place in the outbox that was sent.
    sent: i64,
    unanswered: usize,
    answers: usize,
    /// The last entry that the relay is known to have, and the last that this link is waiting for.
    known: i64,
    awaited: i64,
    refusal: Option<UserError>,
}

impl ReplicaConnection {
    pub fn new(url: &str, hello: Hello) -> Self {
        Self { hello, via: hash_url(url), phase: Phase::Unopened }
    }

    /// Whether the relay has yet to say where the log stands.
    pub fn is_opening(&self) -> bool {
        matches!(self.phase, Phase::Unopened | Phase::Opening(_))
    }

    /// Takes the frames that have come, which may be none, and returns those to send.
    /// An error ends the connection.
    pub fn step(&mut self, replica: &mut Replica, frames: &[impl AsRef<[u8]>]) -> Result<(Vec<Vec<u8>>, SyncProgress)> {
        let (mut out, mut entries) = (Vec::new(), Vec::new());
        for frame in frames {
            match (wire::decode(frame.as_ref())?, &mut self.phase) {
                ((Reply::Opened(opened), body), &mut Phase::Opening(asked)) => {
                    self.phase = self.opened(replica, &opened, body, asked, &mut out)?;
                }
                ((Reply::Entry { seq, id, chain, .. }, body), Phase::Following(following)) => {
                    following.known = following.known.max(seq);
                    entries.push(Entry {
                        mark: LogPosition { seq, chain },
                        sealed: EncryptedEntry { id, body: body.to_vec() },
                    });
                }
                ((Reply::Appended { seq, .. }, _), Phase::Following(following)) => {
                    following.unanswered = following.unanswered.saturating_sub(1);
                    following.answers += 1;
                    following.awaited = following.awaited.max(seq);
                }
                (
                    (Reply::Refused(Refused { code: RefusalCode::Full, message, .. }), _),
                    Phase::Following(following),
                ) => {
                    let message = format!("the relay refused it: {message}; run `braid rotate` to start a new log");
                    following.refusal = Some(UserError::new(message));
                }
                ((Reply::Refused(Refused { code: RefusalCode::Closed, .. }), _), Phase::Following(_)) => {
                    self.phase = Phase::Unopened;
                }
                (
                    (Reply::Appended { .. } | Reply::Refused(Refused { code: RefusalCode::Closed, .. }), _),
                    Phase::Ended { .. },
                ) => {
                    self.phase = Phase::Ended { is_sealed: true };
                }
                // Answers to what was sent before the log was opened again.
                ((Reply::Refused(Refused { code: RefusalCode::Full | RefusalCode::Closed, .. }), _), _) => {}
                ((Reply::Refused(refused), _), _) => return Err(refused.into()),
                _ => {}
            }
        }
        if let Phase::Following(following) = &mut self.phase
            && !entries.is_empty()
            && !replica.apply(&mut following.cursor, &entries)?
        {
            self.phase = Phase::Unopened;
        }
        let standing = self.send(replica, &mut out)?;
        Ok((out, standing))
    }

    fn opened(
        &self,
        replica: &mut Replica,
        opened: &Opened,
        closing: &[u8],
        asked: SyncCursor,
        out: &mut Vec<Vec<u8>>,
    ) -> Result<Phase> {
        if let Some(seal) = replica.store.read(|store| store.seal())? {
            let lacking =
                EncryptedEntry::from_bytes(&seal).filter(|_| !opened.closed.is_some_and(|closed| closed.sealed));
            out.extend(lacking.as_ref().map(|seal| replica.keys.append_frame(seal, Some(AppendEffect::Seal), None)));
            return Ok(Phase::Ended { is_sealed: lacking.is_none() });
        }
        let refusal = match opened.closed.map(|closed| replica.keys.decrypt(closed.id, closing)) {
            Some(Ok((EntryKind::Moved { to, .. }, _))) => return Err(super::moved(&to)),
            Some(_) => Some(UserError::new(
                "someone who has the doc id closed the log; run `braid rotate --revoke` to start a new one",
            )),
            None => None,
        };
        let following =
            |cursor| Following { cursor, sent: 0, unanswered: 0, answers: 0, known: 0, awaited: opened.head, refusal };
        Ok(replica
            .follow(&self.hello, self.via, opened, asked)?
            .map(following)
            .map_or(Phase::Unopened, Phase::Following))
    }

    /// Sends what is due, and says where things stand, from one state of the store.
    fn send(&mut self, replica: &Replica, out: &mut Vec<Vec<u8>>) -> Result<SyncProgress> {
        replica.store.read(|store| {
            let (place, seal) = (store.sync_cursor::<SyncCursor>()?, store.seal()?);
            let confirmed_before = store.oldest_unconfirmed_revision()?.unwrap_or(store.revision()? + 1);
            let standing = SyncProgress { applied_seq: place.at.seq, ..SyncProgress::default() };
            match &mut self.phase {
                Phase::Following(following) if following.cursor.epoch == place.epoch && seal.is_none() => {
                    // What is read back first need not be sent again.
                    let caught_up = place.at.seq >= following.cursor.head;
                    while caught_up
                        && following.refusal.is_none()
                        && following.unanswered < WINDOW
                        && let Some(part) = store.next_outbox_part(following.sent)?
                    {
                        out.push(replica.keys.append_frame(&replica.keys.encrypt_part(&part)?, None, None));
                        (following.sent, following.unanswered) = (part.sequence, following.unanswered + 1);
                    }
                    let Following { known, awaited, answers, .. } = *following;
                    let (known, expecting) = (known.max(awaited), place.at.seq < awaited);
                    let refusal = following.refusal.clone().filter(|_| !expecting);
                    Ok(SyncProgress {
                        known,
                        caught_up,
                        confirmed_before,
                        answers,
                        expects_entries: expecting,
                        refusal,
                        ..standing
                    })
                }
                Phase::Ended { is_sealed: true } => Ok(SyncProgress {
                    caught_up: true,
                    // A store that never met a relay has an empty outbox, and has confirmed nothing.
                    confirmed_before: if place.epoch > 0 { confirmed_before } else { 0 },
                    refusal: seal.map(|seal| super::rotated_error(&replica.keys, &seal)),
                    is_rotated: true,
                    ..standing
                }),
                Phase::Opening(_) | Phase::Ended { .. } => Ok(standing),
                Phase::Unopened | Phase::Following(_) => {
                    out.push(replica.keys.open_frame(&self.hello, place.at));
                    self.phase = Phase::Opening(place);
                    Ok(standing)
                }
            }
        })
    }
}
