//! The seal: the entry with which a rotation ends the old log.

use braid_core::DocId;
use braid_log::wire::Hex;
use braid_log::{EncryptedEntry, EntryKind, LogKeys};

/// Whether those who have the old doc id may learn the new one.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RotationKind {
    /// The seal holds the new doc id, so every replica can follow by itself.
    Ordinary,
    /// The old doc id has leaked, so the seal holds nothing.
    Revocation,
}

/// The seal that ends the log with `old_keys`, in favour of the skein with `new_doc_id`.
pub(super) fn make_seal(old_keys: &LogKeys, new_doc_id: &DocId, kind: RotationKind) -> EncryptedEntry {
    // The entry's id is the first bytes of a key that is derived from the new doc id. A rotation that is run again gets
    // the same entry id, and so can recognise its own seal.
    let key = new_doc_id.derive_key("braid 1 seal id");
    let id = Hex(std::array::from_fn(|index| key[index]));

    let pointer = match kind {
        RotationKind::Ordinary => Some(new_doc_id.expose().to_owned()),
        RotationKind::Revocation => None,
    };
    old_keys.encrypt_notice(id, &EntryKind::Rotated { to: pointer })
}
