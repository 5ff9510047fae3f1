//! The parts of a skein's log that depend on its doc id: the keys, the ids of claims, and the notices that end the log.

use braid_base::error::{Result, UserError};
use braid_core::DocId;
use braid_log::transport::git::GitPlace;
use braid_log::{EncryptedEntry, EntryKind, LogKeys, OutboxPart, RandomId};

use crate::store::encode_item;

/// The keys of the skein's log.
pub fn log_keys_of(doc_id: &DocId) -> LogKeys {
    LogKeys::from_secret(doc_id.bytes())
}

/// The entry that contends for one claim slot of a strand. It is a whole batch, with this one update in it.
///
/// `generation` is that of the strand's document: it goes up each time that a deleted strand is brought back.
pub fn encrypt_claim(
    keys: &LogKeys,
    doc_id: &DocId,
    strand_id: &str,
    generation: u64,
    slot: i64,
    update: &[u8],
) -> Result<EncryptedEntry> {
    let part = OutboxPart {
        // A claim is sent at once, and never waits in the outbox.
        sequence: 0,
        id: claim_entry_id(doc_id, strand_id, generation, slot),
        batch: rand::random(),
        index: 0,
        is_last: true,
        bytes: encode_item(strand_id, update),
    };
    Ok(keys.encrypt_part(&part)?)
}

/// The id of the entry that claims this slot. Every contender for the slot derives the same id, and a log takes each id
/// once, so the claim has one winner.
///
/// The hash is keyed, so that the relay cannot tell which strand is being claimed.
fn claim_entry_id(doc_id: &DocId, strand_id: &str, generation: u64, slot: i64) -> RandomId {
    let slot_name = [generation.to_be_bytes().as_slice(), &slot.to_be_bytes(), strand_id.as_bytes()].concat();
    let hash = blake3::keyed_hash(&doc_id.derive_key("braid 1 claim slot"), &slot_name);
    // An id is shorter than the hash, and takes its first bytes.
    std::array::from_fn(|index| hash.as_bytes()[index])
}

/// The doc id of the new skein, as the old skein's seal gives it. `None` if the seal cannot be read, or if it was made
/// by `braid rotate --revoke`, which leaves the new doc id out.
pub(crate) fn successor_doc_id(keys: &LogKeys, seal: &[u8]) -> Option<DocId> {
    let entry = EncryptedEntry::from_bytes(seal)?;
    match keys.decrypt(entry.id, &entry.body) {
        Ok((EntryKind::Rotated { to: Some(doc_id) }, _body)) => DocId::parse(&doc_id).ok(),
        _ => None,
    }
}

/// The error that every operation fails with on a skein that has this seal.
pub(crate) fn rotated_error(keys: &LogKeys, seal: &[u8]) -> UserError {
    let hint = if successor_doc_id(keys, seal).is_some() {
        "run `braid rotate --adopt` at a shell, then restart any running braid server"
    } else {
        "get the new doc id from whoever rotated it (`braid secret` prints it there), \
         run `braid rotate --adopt DOC_ID` at a shell, then restart any running braid server"
    };
    UserError::new("this skein was rotated, and its doc id is no longer in use").hint(hint)
}

/// The error for a log that is closed by a notice that the skein has moved.
pub(crate) fn moved_error(new_url: &str) -> UserError {
    let by_name = if new_url.starts_with(GitPlace::PREFIX) { ", or with git+origin if that leads there" } else { "" };
    UserError::new(format!("the skein has moved to {new_url} (run `braid sync --server` with that URL{by_name})"))
}
