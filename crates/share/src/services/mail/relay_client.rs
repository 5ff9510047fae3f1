//! A node's side of one relay's protocol. It has no socket: it takes frames, and returns frames.
//!
//! Every process of a node has its own connection, and so receives every entry. The first to save an entry acts on it.
//! Any message may come twice, so a race between processes can repeat work but cannot spoil it.

use braid_base::error::Result;
use braid_log::wire::{self, EntryId, Hello, Opened, RefusalCode, Refused, Reply};
use braid_log::{LogPosition, ProtocolClient, Step, WarningSink};

use super::handlers;
use super::parts::{self, Received};
use super::session::{LogDirection, OpenLog, Session, Traffic};
use crate::model::people::Peer;
use crate::store::{Node, StoreResult, Tx};

/// Exchanges one node's messages with one relay.
pub struct RelayClient {
    node: Node,
    relay: String,
    /// Is told of each message that had to be skipped or dropped.
    warn: WarningSink,
}

/// An entry of a log, as the relay sent it.
struct Entry<'a> {
    position: LogPosition,
    id: EntryId,
    body: &'a [u8],
}

impl ProtocolClient for RelayClient {
    type Connection = Session;

    fn new_connection(&self, _url: &str, hello: Hello) -> Session {
        Session::new(self.relay.clone(), hello)
    }

    /// Handles the frames that have come from the relay, and returns the frames to send and the progress so far.
    fn advance(&mut self, session: &mut Session, incoming: &[impl AsRef<[u8]>]) -> Result<Step> {
        self.handle_frames(session, incoming)?;

        let traffic = if incoming.is_empty() { Traffic::Quiet } else { Traffic::Busy };
        let mut outgoing = Vec::new();
        let mut undeliverable = Vec::new();
        let progress = self.node.read(|tx| -> Result<_> {
            session.open_new_logs(tx, &mut outgoing)?;
            undeliverable = session.send_queued_messages(tx, &mut outgoing)?;
            Ok(session.trim_and_report(tx, traffic, &mut outgoing)?)
        })?;

        self.drop_from_outbox(&undeliverable)?;
        Ok(Step { frames_to_send: outgoing, progress: Some(progress), backlog: 0 })
    }
}

impl RelayClient {
    pub fn new(node: Node, relay: String, warn: WarningSink) -> Self {
        Self { node, relay, warn }
    }

    /// Handles all the frames in one transaction. If none of them needs the store, no transaction is begun.
    fn handle_frames(&self, session: &mut Session, frames: &[impl AsRef<[u8]>]) -> Result<()> {
        let mut replies = Vec::new();
        for frame in frames {
            let (reply, body) = wire::decode_frame(frame.as_ref())?;
            // A `Trimmed` reply needs no action. Leaving it out may save a write transaction.
            if !matches!(reply, Reply::Trimmed { .. }) {
                replies.push((reply, body));
            }
        }
        if replies.is_empty() {
            return Ok(());
        }

        self.node.write(|tx| {
            for (reply, body) in replies {
                self.handle_reply(tx, session, reply, body)?;
            }
            Ok(())
        })
    }

    /// Acts on one reply from the relay. A refusal is an error, unless it is of an append to a full or closed log.
    fn handle_reply(&self, tx: &Tx<'_>, session: &mut Session, reply: Reply, body: &[u8]) -> Result<()> {
        match reply {
            Reply::Opened(opened) => {
                if let Some(log) = session.logs.get_mut(&opened.log) {
                    handle_opened(tx, log, &opened)?;
                }
            }
            Reply::Entry { log, seq, id, chain } => {
                if let Some(log) = session.logs.get(&log) {
                    self.handle_entry(tx, log, Entry { position: LogPosition { seq, chain }, id, body })?;
                }
            }
            Reply::Appended { id, .. } => session.finish_append(tx, id)?,
            // One full or closed log must not hold up the messages to other peers.
            Reply::Refused(Refused {
                code: RefusalCode::Full | RefusalCode::Closed, id: Some(id), message, ..
            }) => {
                (self.warn)(format!("a message was dropped, because its relay refused it: {message}"));
                session.finish_append(tx, id)?;
            }
            Reply::Refused(refused) => return Err(refused.into()),
            Reply::Hello(_) | Reply::Trimmed { .. } | Reply::Reopen | Reply::Unknown => {}
        }
        Ok(())
    }

    /// Moves the read position past an entry, and acts on the message that the entry completes, if there is one.
    fn handle_entry(&self, tx: &Tx<'_>, log: &OpenLog, entry: Entry<'_>) -> StoreResult<()> {
        let is_already_read = entry.position.seq <= tx.read_position(log.keys.address)?.seq;
        if is_already_read {
            return Ok(());
        }
        tx.set_read_position(log.keys.address, entry.position)?;

        // An outbound log holds this node's own messages. The node reads it only to notice if the relay loses entries.
        if log.direction == LogDirection::Outbound {
            return Ok(());
        }
        let Some(sender) = tx.get::<Peer>(log.peer)? else {
            return Ok(());
        };

        match parts::read_entry(tx, &log.keys, sender.id, entry.id, entry.body)? {
            Received::Message(message) => handlers::receive_message(tx, sender, message)?,
            Received::Incomplete => {}
            Received::Unreadable(reason) => {
                (self.warn)(format!("passed over a message from {}: {reason}", sender.member.name));
            }
        }
        Ok(())
    }

    fn drop_from_outbox(&self, sequences: &[i64]) -> StoreResult<()> {
        if sequences.is_empty() {
            return Ok(());
        }
        self.node.write(|tx| {
            for &sequence in sequences {
                tx.remove_from_outbox(sequence)?;
            }
            Ok(())
        })
    }
}

/// Handles the relay's reply to the opening of a log.
///
/// `opened.agrees` says whether the relay's log has the position that this node has read to. If it does not, reading
/// starts again from `opened.after`. If the relay has lost entries that this node wrote, the node's state and its
/// recent requests and answers are queued again.
fn handle_opened(tx: &Tx<'_>, log: &mut OpenLog, opened: &Opened) -> StoreResult<()> {
    log.head = Some(opened.head);
    if opened.agrees {
        log.trimmed_through = opened.after;
        return Ok(());
    }

    // If the log now starts beyond this node's position, nothing is lost. The log's reader has only had the relay
    // delete entries that it has read.
    let was_trimmed_past_position = opened.after > tx.read_position(opened.log)?.seq;
    tx.set_read_position(opened.log, LogPosition { seq: opened.after, chain: opened.chain })?;

    let has_lost_sent_entries = log.direction == LogDirection::Outbound && !was_trimmed_past_position;
    if has_lost_sent_entries && let Some(peer) = tx.get::<Peer>(log.peer)? {
        handlers::resend_to_peer(tx, peer)?;
    }
    Ok(())
}
