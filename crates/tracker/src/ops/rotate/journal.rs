//! The file in which a rotation notes its new doc id, so that running it again after a crash arrives at the same one.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

use braid_base::error::{Context, Result, UserError};
use braid_core::DocId;
use braid_log::wire::Hex;
use braid_system::files::private_file;
use serde::{Deserialize, Serialize};

use super::seal::RotationKind;

/// The journal in a store's folder. While it is held, no other rotation of that store can run.
pub(super) struct Journal {
    file: File,
}

/// A rotation that a store has begun. It is kept after the end too, so that a new doc id can be printed again.
#[derive(Serialize, Deserialize)]
pub(super) struct Intent {
    #[serde(flatten)]
    new_id: NewId,
    revoke: bool,
}

/// The forms in which a journal has the new doc id.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum NewId {
    /// Random bytes, from which the new doc id is derived together with the old one. The journal alone then reveals no
    /// doc id, which matters to a user who keeps theirs only in the environment.
    Seed(Hex<32>),
    /// The id itself, as the first release wrote it.
    DocId(String),
}

impl Journal {
    /// Opens the journal and locks it. It fails at once if another rotation has the lock.
    pub(super) fn lock(store_folder: &Path) -> Result<Self> {
        let path = store_folder.join("rotation");
        let file = private_file(&path).context(path.display())?;
        if file.try_lock().is_err() {
            return Err(UserError::new("another rotation of this skein is running").hint("wait for it"));
        }
        Ok(Self { file })
    }

    /// Returns the intent in the journal, if an earlier run saved one for the same kind of rotation. Otherwise it makes
    /// a new intent, which the caller must `save`.
    pub(super) fn resume_or_begin(&mut self, kind: RotationKind) -> Result<Intent> {
        let mut json = String::new();
        self.file.read_to_string(&mut json)?;

        // A revocation must not take over the id of an ordinary rotation, whose seal may have given it away.
        let revoke = kind == RotationKind::Revocation;
        match serde_json::from_str::<Intent>(&json) {
            Ok(earlier) if earlier.revoke == revoke => Ok(earlier),
            _ => Ok(Intent { new_id: NewId::Seed(Hex(rand::random())), revoke }),
        }
    }

    /// Replaces what the journal holds. It is on the disk when this returns.
    pub(super) fn save(&mut self, intent: &Intent) -> Result<()> {
        self.file.set_len(0)?;
        self.file.rewind()?;
        serde_json::to_writer(&self.file, intent)?;
        Ok(self.file.sync_all()?)
    }
}

impl Intent {
    /// The doc id that the skein is to get. One intent always gives the same id, so an interrupted rotation can be
    /// resumed.
    pub(super) fn new_doc_id(&self, old_doc_id: &DocId) -> Result<DocId> {
        match &self.new_id {
            NewId::Seed(seed) => {
                let key = old_doc_id.derive_key("braid 1 rotation seed");
                Ok(DocId::from_bytes(blake3::keyed_hash(&key, &seed.0).into()))
            }
            NewId::DocId(text) => DocId::parse(text),
        }
    }
}
