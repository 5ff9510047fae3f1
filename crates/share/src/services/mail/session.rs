//! A [`Session`] is the state of one connection to a relay: the logs that are open, and what has been sent on it.
//!
//! Each method that has something to send adds it to `frames`.

use std::collections::HashMap;

use braid_base::error::Result;
use braid_log::wire::{self, EntryId, Hello, Hex, LogAddress};
use braid_log::{LogKeys, SyncProgress};

use super::parts;
use crate::model::limits::MAX_PEERS;
use crate::model::message::PeerMessage;
use crate::model::people::Peer;
use crate::model::signed::NodeId;
use crate::store::{QueuedMessage, StoreResult, Tx};

/// No further message is started while this many appends are waiting for the relay's reply.
const MAX_APPENDS_IN_FLIGHT: usize = 16;

/// One connection to one relay.
pub struct Session {
    relay: String,
    hello: Hello,
    pub logs: HashMap<LogAddress, OpenLog>,
    /// For each peer that `open_new_logs` has handled, which of its two logs were at this relay then.
    logs_here: HashMap<NodeId, LogsHere>,
    /// The log at this relay that this node writes to each peer, by the peer's id in hex.
    outbound_log_by_peer: HashMap<String, LogAddress>,
    /// The sequence number of the last message that was taken from the outbox.
    last_sent_sequence: i64,
    /// For each append that has had no reply, the sequence number of the message that it is part of.
    appends_in_flight: HashMap<EntryId, i64>,
    /// How many appends the relay has replied to.
    reply_count: usize,
}

/// Which of the two logs between this node and a peer are at one relay.
#[derive(Clone, Copy, Default, PartialEq)]
struct LogsHere {
    outbound: bool,
    inbound: bool,
}

/// Which of the two nodes writes a log.
#[derive(Clone, Copy, PartialEq)]
pub enum LogDirection {
    /// The peer writes it.
    Inbound,
    /// This node writes it.
    Outbound,
}

/// A log that this connection has asked the relay to open.
pub struct OpenLog {
    pub keys: LogKeys,
    pub peer: NodeId,
    pub direction: LogDirection,
    /// The number of the log's last entry when it was opened. `None` until the relay has replied.
    pub head: Option<i64>,
    /// The entries up to this number need no trimming. To trim is to have the relay delete entries that have been read.
    pub trimmed_through: i64,
}

/// Whether any frames came from the relay in the present step.
#[derive(Clone, Copy, PartialEq)]
pub enum Traffic {
    Quiet,
    Busy,
}

impl Session {
    /// A connection that has been greeted, and has no logs open.
    pub fn new(relay: String, hello: Hello) -> Self {
        Self {
            relay,
            hello,
            logs: HashMap::new(),
            logs_here: HashMap::new(),
            outbound_log_by_peer: HashMap::new(),
            last_sent_sequence: 0,
            appends_in_flight: HashMap::new(),
            reply_count: 0,
        }
    }

    /// Opens each log that has come to be at this relay, and forgets each that has left it because a node has moved.
    ///
    /// A log is at the relay of the node that reads it. So the outbound log is here if this is the peer's relay, and
    /// the inbound log is here if this is our own.
    pub fn open_new_logs(&mut self, tx: &Tx<'_>, frames: &mut Vec<Vec<u8>>) -> StoreResult<()> {
        let is_own_relay = tx.own_relay()? == self.relay;
        for peer in tx.all::<Peer>()?.into_iter().take(MAX_PEERS) {
            let here = LogsHere { outbound: peer.member.relay == self.relay, inbound: is_own_relay };
            let were_here = self.logs_here.insert(peer.id, here).unwrap_or_default();
            if here == were_here {
                continue;
            }
            let Some(pair) = tx.identity.logs_with(peer.id, peer.member.exchange_key) else {
                continue;
            };

            if !here.outbound {
                self.outbound_log_by_peer.remove(&peer.id.to_string());
                self.logs.remove(&pair.outbound.address);
            } else if !were_here.outbound {
                self.outbound_log_by_peer.insert(peer.id.to_string(), pair.outbound.address);
                frames.push(self.open_log(tx, pair.outbound, peer.id, LogDirection::Outbound)?);
            }
            if !here.inbound {
                self.logs.remove(&pair.inbound.address);
            } else if !were_here.inbound {
                frames.push(self.open_log(tx, pair.inbound, peer.id, LogDirection::Inbound)?);
            }
        }
        Ok(())
    }

    /// Notes a log as open, and returns the frame that asks the relay for its unread entries.
    fn open_log(&mut self, tx: &Tx<'_>, keys: LogKeys, peer: NodeId, direction: LogDirection) -> StoreResult<Vec<u8>> {
        let frame = keys.open_frame(&self.hello, tx.read_position(keys.address)?);
        self.logs.insert(keys.address, OpenLog { keys, peer, direction, head: None, trimmed_through: 0 });
        Ok(frame)
    }

    /// Sends the next messages of the outbox. Returns the sequence numbers of those that have no log to go to.
    pub fn send_queued_messages(&mut self, tx: &Tx<'_>, frames: &mut Vec<Vec<u8>>) -> Result<Vec<i64>> {
        let part_size = braid_log::max_part_bytes(&self.hello)?;
        let mut undeliverable = Vec::new();

        while self.appends_in_flight.len() < MAX_APPENDS_IN_FLIGHT {
            let Some(message) = tx.next_queued_message(&self.relay, self.last_sent_sequence)? else {
                break;
            };
            let QueuedMessage { sequence, peer, json } = message;
            self.last_sent_sequence = sequence;

            let Some(address) = self.outbound_log_by_peer.get(&peer) else {
                undeliverable.push(sequence);
                continue;
            };
            let keys = &self.logs[address].keys;
            let signed_message = PeerMessage::sign(&json, keys.address, &tx.identity.signing_key());

            for part in parts::split(&signed_message, sequence, part_size) {
                let entry = keys.encrypt_part(&part)?;
                frames.push(keys.append_frame(&entry, None, None));
                self.appends_in_flight.insert(Hex(part.id), sequence);
            }
        }
        Ok(undeliverable)
    }

    /// Notes the relay's reply to an append. A message leaves the outbox once each of its parts has had a reply.
    pub fn finish_append(&mut self, tx: &Tx<'_>, id: EntryId) -> StoreResult<()> {
        self.reply_count += 1;
        let Some(sequence) = self.appends_in_flight.remove(&id) else {
            return Ok(());
        };

        let has_parts_in_flight = self.appends_in_flight.values().any(|other| *other == sequence);
        if !has_parts_in_flight {
            tx.remove_from_outbox(sequence)?;
        }
        Ok(())
    }

    /// Asks the relay to trim the inbound logs that are due for it, and reports how far sending and reading have got.
    pub fn trim_and_report(
        &mut self,
        tx: &Tx<'_>,
        traffic: Traffic,
        frames: &mut Vec<Vec<u8>>,
    ) -> StoreResult<SyncProgress> {
        let mut entries_read = 0;
        let mut caught_up = true;
        for log in self.logs.values_mut() {
            let read_through = tx.read_position(log.keys.address)?.seq;
            entries_read += read_through;
            caught_up &= log.head.is_some_and(|head| read_through >= head);

            if log.is_due_for_trim(read_through, traffic) {
                let trim = wire::Request::Trim { log: log.keys.address, through: read_through };
                frames.push(wire::encode_frame(&trim, &[]));
                log.trimmed_through = read_through;
            }
        }

        // None of the messages before this sequence number is still waiting for this relay.
        let confirmed_before = match tx.first_unacknowledged_sequence(&self.relay)? {
            Some(sequence) => sequence,
            None => tx.last_queued_sequence()? + 1,
        };
        Ok(SyncProgress {
            // There are many logs, so this is the sum of their read positions.
            applied_seq: entries_read,
            caught_up,
            expects_entries: !caught_up,
            confirmed_before,
            acknowledged_appends: self.reply_count,
            ..SyncProgress::default()
        })
    }
}

impl OpenLog {
    /// Whether to ask the relay now to delete the entries that this node has read. Only an inbound log is trimmed.
    ///
    /// Each trim costs the relay a commit. So it is put off until no frames are arriving, or until reading has just
    /// reached the entry that was last when the log was opened.
    fn is_due_for_trim(&self, read_through: i64, traffic: Traffic) -> bool {
        let Some(head) = self.head else {
            return false;
        };
        let has_entries_to_trim = self.direction == LogDirection::Inbound && read_through > self.trimmed_through;
        let has_just_caught_up = read_through == head;
        has_entries_to_trim && (traffic == Traffic::Quiet || has_just_caught_up)
    }
}
