//! The one file of a commit, which holds the entries that the commit adds to its log.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::error::{GitError, Result};
use crate::wire::{self, AppendEffect, EntryId, MAX_ENTRY_BYTES, RelayId};

/// The file's name in the commit's tree.
pub(super) const FILE_NAME: &str = "entries";
/// A reader passes over a larger file.
pub(super) const MAX_FILE_BYTES: u64 = 32 << 20;
/// A commit takes no more entries once it has this many bytes. Hosts begin to complain of a file at 50 MB.
pub(super) const FULL_COMMIT_BYTES: usize = 8 << 20;
/// The version of the layout that this release writes, and the highest that it reads.
const FORMAT: u64 = 1;

/// What a commit adds to its log.
pub(super) struct CommitFile {
    /// The log's id, which stands in for that of a relay.
    pub relay: RelayId,
    pub entries: Vec<Entry>,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub id: EntryId,
    pub effect: Option<AppendEffect>,
    pub body: Vec<u8>,
}

/// The part of the file's first line that every later format must keep.
#[derive(Deserialize)]
struct Version {
    format: u64,
}

#[derive(Serialize, Deserialize)]
struct FileHeader {
    format: u64,
    relay: RelayId,
}

#[derive(Serialize, Deserialize)]
struct EntryHeader {
    id: EntryId,
    size: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    effect: Option<AppendEffect>,
}

impl CommitFile {
    pub(super) fn encode(&self) -> Vec<u8> {
        let mut bytes = wire::encode_frame(&FileHeader { format: FORMAT, relay: self.relay }, &[]);
        for Entry { id, effect, body } in &self.entries {
            bytes.extend(wire::encode_frame(&EntryHeader { id: *id, size: body.len(), effect: *effect }, body));
        }
        bytes
    }

    /// `None` if the bytes are not such a file. Anyone who may push can put anything on the ref.
    pub(super) fn decode(bytes: &[u8]) -> Result<Option<Self>> {
        match decode_line(bytes) {
            Some((Version { format }, _rest)) if format > FORMAT => Err(GitError::NewerLayout(format)),
            _ => Ok(Self::decode_known_format(bytes)),
        }
    }

    fn decode_known_format(bytes: &[u8]) -> Option<Self> {
        let (FileHeader { relay, .. }, mut rest) = decode_line(bytes)?;
        let mut entries = Vec::new();
        while !rest.is_empty() {
            let (EntryHeader { id, size, effect }, after_header) = decode_line(rest)?;
            if size > MAX_ENTRY_BYTES {
                return None;
            }
            let (body, after_body) = after_header.split_at_checked(size)?;
            entries.push(Entry { id, effect, body: body.to_vec() });
            rest = after_body;
        }
        Some(Self { relay, entries })
    }
}

/// Splits a line of JSON from what follows it.
///
/// All readers must agree on which commits count. Read straight into a struct, the line could be an array, and could not
/// have a key twice.
fn decode_line<Line: DeserializeOwned>(bytes: &[u8]) -> Option<(Line, &[u8])> {
    let (object, rest) = wire::decode_frame::<Map<String, Value>>(bytes).ok()?;
    Some((serde_json::from_value(object.into()).ok()?, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many entries a file has, in which `ID` stands for an id. `None` if a reader passes over it.
    fn entry_count(file: &str) -> Option<usize> {
        let file = file.replace("ID", &format!("\"{}\"", "ab".repeat(16)));
        CommitFile::decode(file.as_bytes()).unwrap().map(|file| file.entries.len())
    }

    #[test]
    fn a_line_is_an_object_whose_last_value_for_a_key_counts() {
        assert_eq!(entry_count("{\"format\":2,\"format\":1,\"relay\":ID}\n{\"id\":ID,\"size\":2}\nhi"), Some(1));
        assert_eq!(entry_count("[1,ID]\n"), None);
        assert_eq!(entry_count("{\"format\":1,\"relay\":ID}\n[ID,2,null]\nhi"), None);
    }
}
