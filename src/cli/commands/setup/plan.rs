//! A [`Plan`] says what a host's files should have in them, and what is left for the user to do.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::edit::{Addition, Block};
use super::saved_file::saved_setting;

/// What `braid setup` does for one host in one project.
pub(super) struct Plan {
    /// The top of the project.
    pub root: PathBuf,
    pub files: Vec<FilePlan>,
    /// What only the user can do.
    pub steps: Vec<String>,
}

/// What one file should have in it.
pub(super) struct FilePlan {
    /// Its path, relative to the project's root if it is in the project.
    pub name: String,
    pub content: Content,
    /// Whether it is this user's own and stays out of git, so that a fresh clone is right to lack it.
    pub is_personal: bool,
    /// Whether it gets the server entry and nothing else. The entry is right for any project, so such a file is written
    /// even through a link that leaves this one, which is how several clones share it.
    pub is_entry_only: bool,
}

pub(super) enum Content {
    Settings(Vec<(Need, Addition)>),
    Block(Block),
}

/// What `--write` does about an addition. Whichever it is, the addition is of a kind that braid makes, so `--remove`
/// takes it for braid's in a project that was set up elsewhere.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Need {
    /// It is made if it is missing.
    Wanted,
    /// As `Wanted`, but whatever is beside it needs it too, so it is taken out only once it is alone.
    Prerequisite,
    /// It is neither made nor taken out.
    Tolerated,
    /// It is no longer right, and is taken out if braid made it.
    Withdrawn,
}

impl Need {
    /// Whether `--write` makes the addition.
    pub fn is_made(self) -> bool {
        matches!(self, Self::Wanted | Self::Prerequisite)
    }
}

impl Plan {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), files: Vec::new(), steps: Vec::new() }
    }

    /// Asks for an addition to a settings file.
    pub fn want(&mut self, file: &str, addition: Addition) {
        self.note(file, Need::Wanted, addition);
    }

    /// Asks for each of `values` to be in the array at `path`.
    pub fn want_elements(&mut self, file: &str, path: &[&str], values: impl IntoIterator<Item = String>) {
        for value in values {
            self.want(file, Addition::element(path, value));
        }
    }

    /// Says what is to be done about an addition to a settings file.
    pub fn note(&mut self, file: &str, need: Need, addition: Addition) {
        for planned in &mut self.files {
            if let Content::Settings(additions) = &mut planned.content
                && planned.name == file
            {
                additions.push((need, addition));
                planned.is_entry_only = false;
                return;
            }
        }
        self.push(file, Content::Settings(vec![(need, addition)]));
    }

    /// Asks for a block in a text file.
    pub fn want_block(&mut self, file: &str, block: Block) {
        self.push(file, Content::Block(block));
    }

    fn push(&mut self, file: &str, content: Content) {
        self.files.push(FilePlan { name: file.to_owned(), content, is_personal: false, is_entry_only: false });
    }

    /// Marks a file that is already in the plan as this user's own.
    pub fn mark_personal(&mut self, file: &str) {
        for planned in self.files.iter_mut().filter(|planned| planned.name == file) {
            planned.is_personal = true;
        }
    }

    /// Lists something that only the user can do.
    pub fn step(&mut self, step: impl Into<String>) {
        self.steps.push(step.into());
    }

    /// The value that one of the project's settings files has now.
    pub fn current(&self, file: &str, path: &[&str]) -> Option<Value> {
        saved_setting(&self.root, file, path)
    }
}
