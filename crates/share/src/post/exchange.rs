//! A node's side of one relay's protocol, with no socket: frames in, frames out.
//!
//! Every process of a node has its own connection and hears every entry. Whichever comes first
//! acts on it. Since any letter may come twice, a race between them can repeat work but not spoil it.

use std::collections::HashMap;

use braid_base::error::{Result, UserError};
use braid_log::wire::{self, EntryId, Hello, Hex, LogAddress, Opened, RefusalCode, Refused, Reply};
use braid_log::{EntryKind, LogKeys, LogPosition, OutboxPart, ProtocolClient, SyncProgress, WarningSink};

use crate::directory::Peer;
use crate::letter::PeerMessage;
use crate::limits::{MAX_PEER_MESSAGE_SIZE, PEERS};
use crate::signed::Id;
use crate::store::{Progress, Tx};
use crate::{Node, gate};

/// No further letter is started while this many appends await an answer.
const WINDOW: usize = 16;

pub struct Exchange {
    node: Node,
    relay: String,
    report: WarningSink,
}

/// One connection.
pub struct Link {
    hello: Hello,
    logs: HashMap<LogAddress, Log>,
    /// The log to each peer that has been met on this connection, if it is at this relay.
    peers: HashMap<String, Option<LogAddress>>,
    /// The last place in the outbox that was sent, and the place of each unanswered part's letter.
    sent: i64,
    unanswered: HashMap<EntryId, i64>,
    answers: usize,
}

struct Log {
    keys: LogKeys,
    peer: Id,
    is_inbound: bool,
    /// Its head when it was opened, once that is known.
    head: Option<i64>,
    trimmed: i64,
}

impl Exchange {
    pub fn new(node: Node, relay: String, report: WarningSink) -> Self {
        Self { node, relay, report }
    }

    fn take(&self, tx: &Tx<'_>, link: &mut Link, reply: Reply, body: &[u8]) -> Result<()> {
        match reply {
            Reply::Opened(opened) => link.logs.get_mut(&opened.log).map_or(Ok(()), |log| log.opened(tx, &opened)),
            Reply::Entry { log: address, seq, id, chain } => {
                let Some(log) = link.logs.get(&address) else { return Ok(()) };
                if seq <= mark(tx, address)?.seq {
                    return Ok(());
                }
                tx.put(&Progress { log: address, at: LogPosition { seq, chain } })?;
                let Some(peer) = tx.get::<Peer>(log.peer)?.filter(|_| log.is_inbound) else { return Ok(()) };
                match log.read(tx, id, body)? {
                    Ok(Some(letter)) => return gate::receive(tx, peer, letter),
                    Ok(None) => {}
                    Err(why) => {
                        (self.report)(format!("passed over a letter from {}: {}", peer.member.name, why.message))
                    }
                }
                Ok(())
            }
            Reply::Appended { id, .. } => link.answered(tx, id),
            Reply::Refused(Refused {
                code: RefusalCode::Full | RefusalCode::Closed, id: Some(id), message, ..
            }) => {
                (self.report)(format!("a letter was dropped, since its relay refused it: {message}"));
                link.answered(tx, id)
            }
            Reply::Refused(refused) => Err(refused.into()),
            _ => Ok(()),
        }
    }

    fn open_logs(&self, tx: &Tx<'_>, link: &mut Link, out: &mut Vec<Vec<u8>>) -> Result<()> {
        for peer in tx.all::<Peer>()?.into_iter().take(PEERS) {
            if link.peers.contains_key(&peer.id.to_string()) {
                continue;
            }
            let (logs, mut outbound) = (tx.me.logs_with(peer.id, peer.member.key), None);
            let sides = [(false, &peer.member.relay), (true, &tx.me.member.relay)];
            for (keys, (is_inbound, _)) in
                logs.into_iter().flatten().zip(sides).filter(|(_, side)| *side.1 == self.relay)
            {
                outbound = outbound.or((!is_inbound).then_some(keys.address));
                out.push(keys.open_frame(&link.hello, mark(tx, keys.address)?));
                link.logs.insert(keys.address, Log { keys, peer: peer.id, is_inbound, head: None, trimmed: 0 });
            }
            link.peers.insert(peer.id.to_string(), outbound);
        }
        Ok(())
    }

    /// Returns the letters that have no log to go to.
    fn send(&self, tx: &Tx<'_>, link: &mut Link, out: &mut Vec<Vec<u8>>) -> Result<Vec<i64>> {
        let (size, mut stranded) = (braid_log::max_part_bytes(&link.hello)?, Vec::new());
        while link.unanswered.len() < WINDOW
            && let Some((n, peer, json)) = tx.next_letter(&self.relay, link.sent)?
        {
            link.sent = n;
            let Some(Log { keys, .. }) = link.peers.get(&peer).and_then(|log| link.logs.get(log.as_ref()?)) else {
                stranded.push(n);
                continue;
            };
            let letter = PeerMessage::sign(&json, keys.address, &tx.me.key());
            // Two processes may send one letter. Its ids follow from its signature, so that the log takes it once.
            let token = |index: u32| {
                let hash = blake3::hash(&[&letter[..64], &size.to_be_bytes(), &index.to_be_bytes()].concat());
                std::array::from_fn(|at| hash.as_bytes()[at])
            };
            let count = letter.len().div_ceil(size as usize) as u32;
            for (index, bytes) in (0..).zip(letter.chunks(size as usize)) {
                let part = OutboxPart {
                    sequence: n,
                    id: token(index),
                    batch: token(0),
                    index,
                    last: index + 1 == count,
                    bytes: bytes.into(),
                };
                out.push(keys.append_frame(&keys.encrypt_part(&part)?, None, None));
                link.unanswered.insert(Hex(part.id), n);
            }
        }
        Ok(stranded)
    }
}

impl ProtocolClient for Exchange {
    type Link = Link;

    fn link(&self, _: &str, hello: Hello) -> Link {
        let (logs, peers, unanswered) = Default::default();
        Link { hello, logs, peers, sent: 0, unanswered, answers: 0 }
    }

    fn step(&mut self, link: &mut Link, frames: &[impl AsRef<[u8]>]) -> Result<(Vec<Vec<u8>>, Option<SyncProgress>)> {
        let mut replies = frames.iter().map(|frame| wire::decode(frame.as_ref())).collect::<Result<Vec<_>>>()?;
        replies.retain(|(reply, _)| !matches!(reply, Reply::Trimmed { .. }));
        if !replies.is_empty() {
            self.node.write(|tx| replies.into_iter().try_for_each(|(reply, body)| self.take(tx, link, reply, body)))?;
        }
        let mut out = Vec::new();
        let (stranded, standing) = self.node.read(|tx| {
            self.open_logs(tx, link, &mut out)?;
            let stranded = self.send(tx, link, &mut out)?;
            let confirmed_before = tx.oldest_unsent(&self.relay)?.unwrap_or(tx.last_posted()? + 1);
            let mut standing =
                SyncProgress { caught_up: true, confirmed_before, answers: link.answers, ..SyncProgress::default() };
            for log in link.logs.values_mut() {
                let read = mark(tx, log.keys.address)?.seq;
                standing.applied_seq += read;
                standing.caught_up &= log.head.is_some_and(|head| read >= head);
                // A trim costs the relay a commit, so it waits for a quiet moment, or goes with the catching up.
                if log.is_inbound
                    && log.head.is_some_and(|head| read > log.trimmed && (frames.is_empty() || read == head))
                {
                    out.push(wire::encode(&wire::Request::Trim { log: log.keys.address, through: read }, &[]));
                    log.trimmed = read;
                }
            }
            Ok((stranded, SyncProgress { expects_entries: !standing.caught_up, ..standing }))
        })?;
        if !stranded.is_empty() {
            self.node.write(|tx| stranded.into_iter().try_for_each(|n| tx.strike(n)))?;
        }
        Ok((out, Some(standing)))
    }
}

impl Link {
    fn answered(&mut self, tx: &Tx<'_>, id: EntryId) -> Result<()> {
        self.answers += 1;
        match self.unanswered.remove(&id) {
            Some(n) if self.unanswered.values().all(|other| *other != n) => tx.strike(n),
            _ => Ok(()),
        }
    }
}

impl Log {
    fn opened(&mut self, tx: &Tx<'_>, opened: &Opened) -> Result<()> {
        self.head = Some(opened.head);
        if opened.agrees {
            self.trimmed = opened.after;
            return Ok(());
        }
        // A reader that has trimmed past the sender's mark has lost nothing.
        let has_lost = !self.is_inbound && opened.after <= mark(tx, opened.log)?.seq;
        tx.put(&Progress { log: opened.log, at: LogPosition { seq: opened.after, chain: opened.chain } })?;
        tx.get::<Peer>(self.peer)?.filter(|_| has_lost).map_or(Ok(()), |peer| gate::repeat(tx, peer))
    }

    /// The letter that an entry completes, if it does, or else what is wrong with it.
    fn read(&self, tx: &Tx<'_>, id: EntryId, body: &[u8]) -> Result<Result<Option<PeerMessage>>> {
        let parts = match self.keys.decrypt(id, body) {
            Ok((EntryKind::Part { index: 0, last: true, .. }, part)) => vec![part],
            Ok((EntryKind::Part { batch, index, last }, part)) => {
                tx.keep_part(self.peer, batch.0, index, last, &part)?
            }
            _ => return Ok(Err(UserError::new("it cannot be read"))),
        };
        let join = || {
            let mut bytes = Vec::new();
            for part in &parts {
                bytes.extend(braid_log::decompress_part(part)?);
                MAX_PEER_MESSAGE_SIZE.check("it", bytes.len())?;
            }
            PeerMessage::open(&bytes, self.keys.address, self.peer)
        };
        Ok((!parts.is_empty()).then(join).transpose())
    }
}

fn mark(tx: &Tx<'_>, log: LogAddress) -> Result<LogPosition> {
    Ok(tx.get::<Progress>(log)?.map(|progress| progress.at).unwrap_or_default())
}
