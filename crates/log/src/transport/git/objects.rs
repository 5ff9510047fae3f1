//! Writes a commit for the mirror's repository, as three loose objects in the format that `gitformat-loose` gives.
//!
//! Having git do it would take three more processes for each write, and would let the user's settings name or sign the
//! commit.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use braid_system::clock::now;
use braid_system::platform::rename;
use data_encoding::HEXLOWER;
use tempfile::TempDir;

use super::layout::FILE_NAME;
use super::remote::ObjectFormat;

/// A commit's name, in hex.
pub(super) type CommitId = String;

const IDENTITY: &str = "braid <braid@invalid>";
/// If the log is on a branch, these words keep most hosts from starting a build for each write.
const MESSAGE: &str = "braid [skip ci]";
/// Entries are encrypted, so they cannot be compressed.
const NO_COMPRESSION: u8 = 0;

/// The objects of a commit that has yet to be pushed. They are kept apart from the repository's, so that a push that fails
/// leaves nothing behind.
pub(super) struct NewObjects {
    folder: TempDir,
    format: ObjectFormat,
    /// Their paths within a folder of objects.
    files: Vec<PathBuf>,
}

impl NewObjects {
    pub(super) fn beside(git_folder: &Path, format: ObjectFormat) -> io::Result<Self> {
        let folder = TempDir::with_prefix_in("tmp_objects_", git_folder)?;
        fs::create_dir(folder.path().join("info"))?;
        fs::write(folder.path().join("info/alternates"), "../objects\n")?;
        Ok(Self { folder, format, files: Vec::new() })
    }

    /// A folder of objects in which git finds both these and the repository's.
    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a commit whose tree has only the file of entries.
    pub(super) fn write_commit(&mut self, parent: Option<&str>, file: &[u8]) -> io::Result<CommitId> {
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
    fn write(&mut self, kind: &str, content: &[u8]) -> io::Result<Vec<u8>> {
        let object = [format!("{kind} {}\0", content.len()).as_bytes(), content].concat();
        let hash = match self.format {
            ObjectFormat::Sha1 => <sha1::Sha1 as sha1::Digest>::digest(&object).to_vec(),
            ObjectFormat::Sha256 => <sha2::Sha256 as sha2::Digest>::digest(&object).to_vec(),
        };

        let file = Path::new(&HEXLOWER.encode(&hash[..1])).join(HEXLOWER.encode(&hash[1..]));
        let stored = miniz_oxide::deflate::compress_to_vec_zlib(&object, NO_COMPRESSION);
        fs::write(with_subfolder(self.folder(), &file)?, stored)?;
        self.files.push(file);
        Ok(hash)
    }

    /// Moves the objects into the repository, the commit last.
    pub(super) fn move_into(self, git_folder: &Path) -> io::Result<()> {
        let objects = git_folder.join("objects");
        for file in &self.files {
            let move_file = || rename(&self.folder().join(file), &with_subfolder(&objects, file)?);
            // A repack removes each subfolder that it finds empty, and may do so just after one has been made.
            move_file().or_else(|_| move_file())?;
        }
        Ok(())
    }
}

/// The full path of an object's file. The subfolder that it goes in is made.
fn with_subfolder(objects: &Path, file: &Path) -> io::Result<PathBuf> {
    let path = objects.join(file);
    fs::create_dir_all(path.parent().unwrap_or(objects))?;
    Ok(path)
}
