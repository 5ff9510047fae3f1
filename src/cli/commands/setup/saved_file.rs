//! A [`SavedFile`] is a user's file as it is on disk, with the conventions that it was saved in.

use std::path::{Path, PathBuf};
use std::{fs, io};

use braid_base::error::Result;
use braid_system::{files, platform};
use serde_json::Value;

use super::edit::Settings;

const BYTE_ORDER_MARK: &str = "\u{feff}";
/// More symbolic links than this, one after another, are taken for a circle.
const MAX_LINKS: usize = 16;

pub(super) struct SavedFile {
    /// Where it really is. Two names for one file, such as a `CLAUDE.md` that links to `AGENTS.md`, give one path.
    pub path: PathBuf,
    /// `None` if there is no such file.
    pub bytes: Option<Vec<u8>>,
    /// Its text, with no byte-order mark, and with Unix line ends if all of its own were Windows ones.
    pub text: String,
    has_windows_line_ends: bool,
}

impl SavedFile {
    /// Reads a file, which need not exist.
    pub fn read(path: &Path) -> Result<Self> {
        let path = real_path(path);
        let bytes = match fs::read(&path) {
            Ok(bytes) => Some(bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error.into()),
        };
        let mut text = files::decode_text(bytes.as_deref().unwrap_or_default())?;

        let has_windows_line_ends = text.contains('\n') && text.matches("\r\n").count() == text.matches('\n').count();
        if has_windows_line_ends {
            text = text.replace("\r\n", "\n");
        }
        Ok(Self { path, bytes, text, has_windows_line_ends })
    }

    /// The bytes that this file would have with `text` in it. A file in UTF-16, which no host reads, becomes UTF-8.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let has_mark = self.bytes.as_ref().is_some_and(|bytes| bytes.starts_with(BYTE_ORDER_MARK.as_bytes()));
        let mark = if has_mark { BYTE_ORDER_MARK } else { "" };
        let line_end = if self.has_windows_line_ends { "\r\n" } else { "\n" };
        format!("{mark}{}", text.replace('\n', line_end)).into_bytes()
    }
}

/// The value that these keys lead to in a settings file. A file that cannot be read has none: that is reported when it
/// is merged.
pub(super) fn saved_setting(root: &Path, file: &str, path: &[&str]) -> Option<Value> {
    let saved = SavedFile::read(&root.join(file)).ok()?;
    Settings::parse(file, &saved.text).ok()?.get(path)
}

/// Whether a link, of the file or of a folder on the way to it, takes this name out of the project.
pub(super) fn leads_outside(root: &Path, name: &str) -> bool {
    Path::new(name).is_relative() && !real_path(&root.join(name)).starts_with(root)
}

/// The path with its symbolic links followed. Unlike `canonicalize`, this works if what they lead to is yet to be made.
pub(super) fn real_path(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = path.read_link() else { break };
        path.pop();
        path.push(target);
    }

    for existing in path.ancestors() {
        if let Ok(mut real) = platform::canonicalize(existing)
            && let Ok(rest) = path.strip_prefix(existing)
        {
            real.extend(rest);
            return real;
        }
    }
    path
}
