//! The entries of a skein's log that need its doc id.

use braid_base::error::{Result, UserError};
use braid_core::DocId;
use braid_log::{EncryptedEntry, EntryKind, LogKeys, OutboxPart};

pub fn log_keys_of(doc_id: &DocId) -> LogKeys {
    LogKeys::from_secret(doc_id.bytes())
}

/// A batch of one update, under the id that every contender for the slot arrives at.
pub fn encrypt_claim(
    keys: &LogKeys,
    doc_id: &DocId,
    strand: &str,
    generation: u64,
    slot: i64,
    update: &[u8],
) -> Result<EncryptedEntry> {
    let contested = [&generation.to_be_bytes()[..], &slot.to_be_bytes(), strand.as_bytes()].concat();
    let hash = blake3::keyed_hash(&doc_id.derive_key("braid 1 claim slot"), &contested);
    let (id, bytes) = (std::array::from_fn(|at| hash.as_bytes()[at]), crate::store::encode_item(strand, update));
    keys.encrypt_part(&OutboxPart { sequence: 0, id, batch: rand::random(), index: 0, last: true, bytes })
}

/// The doc id that a store's seal points to, if it does.
pub fn successor_doc_id(keys: &LogKeys, seal: &[u8]) -> Option<DocId> {
    let EncryptedEntry { id, body } = EncryptedEntry::from_bytes(seal)?;
    match keys.decrypt(id, &body) {
        Ok((EntryKind::Rotated { to: Some(to) }, _)) => DocId::parse(&to).ok(),
        _ => None,
    }
}

/// What everything on a skein with this seal fails with.
pub fn rotated_error(keys: &LogKeys, seal: &[u8]) -> UserError {
    UserError::new("this skein was rotated, and its doc id is no longer in use").hint(
        match successor_doc_id(keys, seal) {
            Some(_) => "run `braid rotate --adopt` at a shell, then restart any running braid server",
            None => {
                "get the new doc id from whoever rotated it (`braid secret` prints it there), \
                run `braid rotate --adopt DOC_ID` at a shell, then restart any running braid server"
            }
        },
    )
}
