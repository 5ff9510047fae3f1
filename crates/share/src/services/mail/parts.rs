//! Splits a message into parts that each fit one entry of a log, and puts a message together from its entries.

use braid_log::wire::EntryId;
use braid_log::{EntryKind, LogKeys, OutboxPart, PartError, RandomId, unpack_part};
use ed25519_dalek::SIGNATURE_LENGTH;

use crate::model::limits::{LimitError, MAX_PEER_MESSAGE_SIZE};
use crate::model::message::{MessageError, PeerMessage};
use crate::model::signed::NodeId;
use crate::store::{IncomingPart, StoreResult, Tx};

/// What came of reading one entry.
pub enum Received {
    /// The entry completed this message.
    Message(PeerMessage),
    /// The entry is one part of a message, and others are still to come.
    Incomplete,
    /// The entry, or the message that it completed, is to be skipped.
    Unreadable(UnreadableMessage),
}

/// Why a message is skipped.
#[derive(Debug, thiserror::Error)]
pub enum UnreadableMessage {
    /// The entry cannot be decrypted, or is not a part.
    #[error("it cannot be read")]
    NotAPart,
    #[error(transparent)]
    Decompression(#[from] PartError),
    #[error(transparent)]
    TooLarge(#[from] LimitError),
    #[error(transparent)]
    Invalid(#[from] MessageError),
}

/// Splits a signed message into parts of at most `part_size` bytes. `sequence` is its place in the outbox.
pub fn split(signed_message: &[u8], sequence: i64, part_size: u32) -> impl Iterator<Item = OutboxPart> {
    let signature = &signed_message[..SIGNATURE_LENGTH];
    // Every part carries the same batch id, which is the id of the first part.
    let batch = part_id(signature, part_size, 0);
    let chunks = signed_message.chunks(part_size as usize);
    let part_count = chunks.len() as u32;

    (0..).zip(chunks).map(move |(index, bytes)| OutboxPart {
        sequence,
        id: part_id(signature, part_size, index),
        batch,
        index,
        is_last: index + 1 == part_count,
        bytes: bytes.to_vec(),
    })
}

/// Derives the id of a part. Two processes that send the same message get the same ids, so the log takes it once.
fn part_id(signature: &[u8], part_size: u32, index: u32) -> RandomId {
    let hash = blake3::hash(&[signature, &part_size.to_be_bytes(), &index.to_be_bytes()].concat());
    *hash.as_bytes().first_chunk().expect("a hash is longer than an id")
}

/// Decrypts an entry of the log from `sender`, and returns the message that it completes, if there is one.
///
/// If the entry is one of several parts of a message, it is kept in the inbox until the others have come.
pub fn read_entry(tx: &Tx<'_>, keys: &LogKeys, sender: NodeId, id: EntryId, body: &[u8]) -> StoreResult<Received> {
    let Ok((EntryKind::Part { batch, index, last }, bytes)) = keys.decrypt(id, body) else {
        return Ok(Received::Unreadable(UnreadableMessage::NotAPart));
    };

    let is_only_part = index == 0 && last;
    let parts = if is_only_part {
        vec![bytes]
    } else {
        let part = IncomingPart { batch: batch.0, index, is_last: last, bytes };
        match tx.add_incoming_part(sender, &part)? {
            Some(parts) => parts,
            None => return Ok(Received::Incomplete),
        }
    };

    match join(&parts, keys, sender) {
        Ok(message) => Ok(Received::Message(message)),
        Err(reason) => Ok(Received::Unreadable(reason)),
    }
}

/// Decompresses and joins all of a message's parts, and checks its signature.
fn join(parts: &[Vec<u8>], keys: &LogKeys, sender: NodeId) -> Result<PeerMessage, UnreadableMessage> {
    let mut bytes = Vec::new();
    for part in parts {
        bytes.extend(unpack_part(part)?);
        MAX_PEER_MESSAGE_SIZE.check("it", bytes.len()).map_err(LimitError::wrong_size)?;
    }
    Ok(PeerMessage::verify(&bytes, keys.address, sender)?)
}
