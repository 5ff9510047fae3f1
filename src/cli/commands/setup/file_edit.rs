//! A [`FileEdit`] works out one file's bytes with braid's part in it, or without.

use braid_base::error::Result;
use data_encoding::BASE64;

use super::edit::{Addition, Settings};
use super::plan::{Content, FilePlan, Need};
use super::record::{FileRecord, Original};
use super::sandbox::store_named_by;
use super::saved_file::SavedFile;

/// One file: what it should have, what it has, and what of that is braid's.
pub(super) struct FileEdit<'a> {
    pub plan: &'a FilePlan,
    pub saved: &'a SavedFile,
    pub record: &'a mut FileRecord,
}

impl FileEdit<'_> {
    /// Brings the record up to date with a file that others may have changed.
    ///
    /// If `is_set_up_elsewhere`, there is no record of what braid added, so all that it would add counts as its own.
    pub fn reconcile(&mut self, is_set_up_elsewhere: bool) -> Result<()> {
        let Content::Settings(planned) = &self.plan.content else { return Ok(()) };
        let settings = self.parse(&self.saved.text)?;

        // Nobody else wrote a personal file. If it has all that braid would add, the project's folder has been moved.
        let is_complete = planned.iter().all(|(need, addition)| !need.is_made() || settings.has(addition));
        if is_set_up_elsewhere && (is_complete || !self.plan.is_personal) {
            self.adopt_all(planned)?;
        } else {
            self.adopt_replaced_store_folder(planned, &settings);
        }

        self.record.additions.retain(|addition| settings.has(addition));
        Ok(())
    }

    /// Records, before what is on record already, all that braid would add to an empty file.
    fn adopt_all(&mut self, planned: &[(Need, Addition)]) -> Result<()> {
        let mut empty = self.parse("")?;
        let mut additions = Vec::new();
        for (_, addition) in planned {
            additions.extend(empty.add(addition)?);
        }
        additions.append(&mut self.record.additions);
        self.record.additions = additions;
        Ok(())
    }

    /// A teammate who runs setup after a rotation puts the new store's folder in place of the one on record. The new
    /// one is then braid's too.
    fn adopt_replaced_store_folder(&mut self, planned: &[(Need, Addition)], settings: &Settings) {
        let is_replaced = self.record.additions.iter().any(|own| is_store_folder(own) && !settings.has(own));
        if !is_replaced {
            return;
        }
        for (_, addition) in planned {
            if is_store_folder(addition) {
                self.record.additions.push(addition.clone());
            }
        }
    }

    /// The file's bytes once it follows the plan. The record is updated to match.
    pub fn with_braid(&mut self) -> Result<Option<Vec<u8>>> {
        let without_braid = self.without_braid()?;
        let text = match &self.plan.content {
            Content::Block(block) => block.put_in(&self.saved.text)?,
            Content::Settings(planned) => self.follow(planned)?,
        };

        let undone = self.undo_in(&text)?;
        self.record.existed = without_braid.is_some();
        self.record.original = match without_braid {
            Some(bytes) if bytes != self.saved.encode(&undone) => {
                Some(Original { undone, bytes: BASE64.encode(&bytes) })
            }
            _ => None,
        };

        Ok(if text == self.saved.text { self.saved.bytes.clone() } else { Some(self.saved.encode(&text)) })
    }

    /// The file's bytes once braid's part is taken out. `None` if there should then be no file.
    pub fn without_braid(&self) -> Result<Option<Vec<u8>>> {
        let undone = self.undo_in(&self.saved.text)?;
        if undone == self.saved.text {
            return Ok(self.saved.bytes.clone());
        }
        if let Some(original) = &self.record.original
            && original.undone == undone
            && let Ok(bytes) = BASE64.decode(original.bytes.as_bytes())
        {
            return Ok(Some(bytes));
        }

        let is_empty = matches!(undone.split_whitespace().collect::<String>().as_str(), "" | "{}");
        Ok(if is_empty && !self.record.existed { None } else { Some(self.saved.encode(&undone)) })
    }

    /// The file's text with what is wanted added, and what is withdrawn taken out.
    fn follow(&mut self, planned: &[(Need, Addition)]) -> Result<String> {
        let mut settings = self.parse(&self.saved.text)?;
        let own = &mut self.record.additions;
        let mut has_changed = false;

        for (need, addition) in planned {
            if need.is_made() {
                let made = settings.add(addition)?;
                has_changed |= !made.is_empty();
                own.extend(made);
            } else if *need == Need::Withdrawn && own.contains(addition) {
                settings.undo(addition);
                has_changed = true;
                own.retain(|other| other != addition);
            }
        }
        Ok(if has_changed { settings.to_text() } else { self.saved.text.clone() })
    }

    /// `text` without braid's part.
    fn undo_in(&self, text: &str) -> Result<String> {
        let planned = match &self.plan.content {
            Content::Block(block) => return block.take_out_of(text),
            Content::Settings(planned) => planned,
        };

        let mut settings = self.parse(text)?;
        let before = settings.to_text();
        // Undoing the last first empties each object and array before it comes to be undone itself.
        for addition in self.record.additions.iter().rev() {
            let is_prerequisite = planned.contains(&(Need::Prerequisite, addition.clone()));
            if !is_prerequisite || settings.is_alone(addition) {
                settings.undo(addition);
            }
        }
        let after = settings.to_text();
        // Parsing alone can change the text, as by putting `{}` in an empty file.
        Ok(if after == before { text.to_owned() } else { after })
    }

    fn parse(&self, text: &str) -> Result<Settings> {
        Settings::parse(&self.plan.name, text)
    }
}

fn is_store_folder(addition: &Addition) -> bool {
    matches!(addition, Addition::Element { value, .. } if store_named_by(value).is_some())
}
