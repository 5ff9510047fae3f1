//! Writes a commit into the mirror's repository, as three loose objects in the format that `gitformat-loose` gives.
//!
//! Having git do it would take three more processes for each write, and would let the user's settings name or sign the
//! commit.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use braid_system::clock::now;
use braid_system::files::move_into_place;
use data_encoding::HEXLOWER;
use tempfile::NamedTempFile;

use super::layout::FILE_NAME;
use super::remote::ObjectFormat;

/// A commit's name, in hex.
pub(super) type CommitId = String;

const IDENTITY: &str = "braid <braid@invalid>";
/// If the log is on a branch, these words keep most hosts from starting a build for each write.
const MESSAGE: &str = "braid [skip ci]";
/// Entries are encrypted, so they cannot be compressed.
const NO_COMPRESSION: u8 = 0;

/// The `objects` folder of a repository.
pub(super) struct Objects<'a> {
    pub folder: &'a Path,
    pub format: ObjectFormat,
}

impl Objects<'_> {
    /// Writes a commit whose tree has only the file of entries.
    pub(super) fn write_commit(&self, parent: Option<&str>, file: &[u8]) -> io::Result<CommitId> {
        let blob = self.write("blob", file)?;
        let tree = self.write("tree", &[format!("100644 {FILE_NAME}\0").as_bytes(), &blob].concat())?;

        let mut text = format!("tree {}\n", HEXLOWER.encode(&tree));
        if let Some(parent) = parent {
            text += &format!("parent {parent}\n");
        }
        // A made-up date would make the host go through all the project's newer commits on each push.
        let signature = format!("{IDENTITY} {} +0000", now().as_secs());
        text += &format!("author {signature}\ncommitter {signature}\n\n{MESSAGE}\n");

        Ok(HEXLOWER.encode(&self.write("commit", text.as_bytes())?))
    }

    /// Writes one object, and returns its hash.
    fn write(&self, kind: &str, content: &[u8]) -> io::Result<Vec<u8>> {
        let object = [format!("{kind} {}\0", content.len()).as_bytes(), content].concat();
        let hash = match self.format {
            ObjectFormat::Sha1 => <sha1::Sha1 as sha1::Digest>::digest(&object).to_vec(),
            ObjectFormat::Sha256 => <sha2::Sha256 as sha2::Digest>::digest(&object).to_vec(),
        };

        let stored = miniz_oxide::deflate::compress_to_vec_zlib(&object, NO_COMPRESSION);
        // A repack removes each subfolder that it finds empty, and may do so just after one has been made.
        self.save(&hash, &stored).or_else(|_| self.save(&hash, &stored))?;
        Ok(hash)
    }

    fn save(&self, hash: &[u8], stored: &[u8]) -> io::Result<()> {
        let subfolder = self.folder.join(HEXLOWER.encode(&hash[..1]));
        fs::create_dir_all(&subfolder)?;
        let mut draft = NamedTempFile::with_prefix_in("tmp_obj_", &subfolder)?;
        draft.write_all(stored)?;
        move_into_place(draft, &subfolder.join(HEXLOWER.encode(&hash[1..])))
    }
}
