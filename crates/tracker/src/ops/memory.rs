//! [`Remember`] keeps a fact for later agents, and [`Forget`] ends one. [`Strand::is_memory`] says how they are stored.

use braid_base::error::{Result, UserError};
use braid_core::{Status, Strand, StrandId, limits};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::edit::generate_unused_id;
use super::{Edit, Mutation, View};

const FORGOTTEN_REASON: &str = "forgotten";

/// Makes a memory, or gives the one that has this key a new text.
#[derive(Deserialize, JsonSchema)]
pub struct Remember {
    /// The fact, in a sentence or two
    pub text: String,
    /// A name for it; the same key again replaces it
    pub key: Option<String>,
}

impl Mutation for Remember {
    type Output = Strand;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Strand> {
        limits::PROSE.check_not_blank("a memory", &self.text)?;
        let view = edit.view();
        let id = match &self.key {
            Some(key) => id_of_key(&view, key)?,
            None if let Some(same) = memory_with_text(&view, &self.text)? => {
                view.warn([format!("{} says that already", same.id)]);
                return Ok(same);
            }
            None => generate_unused_id(&view, "")?,
        };

        if let Some(before) = view.store.strand(&id)? {
            return edit.change(before, |strand, _now| {
                strand.remember(&self.text);
                Ok(())
            });
        }
        let memory = Strand::new_memory(id, &self.text, edit.author.to_owned(), edit.now.clone());
        edit.create(&memory)?;
        Ok(memory)
    }
}

fn id_of_key(view: &View<'_>, key: &str) -> Result<StrandId> {
    limits::NAME.check_not_blank("the key", key)?;
    // The id has only the start of the key, so the check of the whole record would not recognise a doc id in it.
    view.doc_id.check_absent_from(key)?;
    Ok(StrandId::of_memory_key(key.trim()))
}

fn memory_with_text(view: &View<'_>, text: &str) -> Result<Option<Strand>> {
    Ok(view.store.memories()?.into_iter().find(|memory| memory.memory_text() == text.trim()))
}

/// Ends memories. They are closed, so their history stays.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Forget {
    /// The memories' ids or keys
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,
}

/// The result of a [`Forget`].
#[derive(Serialize, JsonSchema)]
pub struct Forgotten {
    /// The memories as they now are.
    pub forgotten: Vec<Strand>,
}

impl Mutation for Forget {
    type Output = Forgotten;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Forgotten> {
        let mut forgotten = Vec::new();
        for before in self.resolve(&edit.view())? {
            if !before.is_or_was_memory() {
                let message = format!("{} is not a memory", before.id);
                return Err(UserError::new(message).hint("close it instead; `braid prime` lists the memories"));
            }
            forgotten.push(edit.change(before, |strand, now| {
                if !strand.is_closed() {
                    strand.change_status(Status::CLOSED, now);
                    FORGOTTEN_REASON.clone_into(&mut strand.close_reason);
                }
                Ok(())
            })?);
        }
        Ok(Forgotten { forgotten })
    }
}

impl Forget {
    fn resolve(self, view: &View<'_>) -> Result<Vec<Strand>> {
        let mut ids = self.ids;
        limits::IDS.check("the list of ids", ids.len())?;
        for given in &mut ids {
            if let Some(keyed) = view.store.strand(&StrandId::of_memory_key(given.trim()))? {
                *given = keyed.id.to_string();
            }
        }
        view.resolve_all(&ids)
    }
}
