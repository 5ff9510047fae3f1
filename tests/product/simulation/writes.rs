//! The simulation's random writes. Each leaves a marker: a text to look for, which no later write removes.

use std::path::Path;

use braid_base::error::Result;
use braid_core::{ChangeStamp, Comment, Time};
use braid_tracker::store::{Store, Writer};
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use crate::generators::{Change, IDS, plain_strand, time_at};

/// The one strand that is ever deleted, and so the one that never gets a marker.
const DELETABLE_ID: &str = "doomed";
/// This many random letters do not fit in one of the relay's entries.
const PADDING_LETTERS: usize = 3000;

/// One transaction, on one to three strands.
pub struct RandomWrite {
    pub marker: String,
    /// What follows the marker in its comment. It is empty, or long enough to take several entries.
    padding: String,
    time: Time,
}

impl RandomWrite {
    /// `number` is how many writes the schedule has made before this one.
    pub fn new(number: usize, random: &mut StdRng) -> Self {
        let mut padding = String::new();
        if random.random_ratio(1, 8) {
            for _ in 0..PADDING_LETTERS {
                padding.push(random.random_range('a'..='z'));
            }
        }
        Self { marker: format!("mark-{number}."), padding, time: time_at(number as i64) }
    }

    pub fn takes_several_entries(&self) -> bool {
        !self.padding.is_empty()
    }

    /// Writes to the store on a connection of its own, as a command would. Returns the revision that this makes.
    pub fn commit(&self, store_folder: &Path, random: &mut StdRng) -> i64 {
        let mut store = Store::open(store_folder).unwrap().without_waiting_for_disk().unwrap();
        let revision = store.write(|writer| {
            let strand_count = random.random_range(1..=3);
            let marked_id = IDS.choose(random).unwrap();
            self.edit_strand(writer, marked_id, Some(self.marker_comment()), random)?;
            for _ in 1..strand_count {
                self.edit_or_delete_another_strand(writer, random)?;
            }
            writer.resulting_revision()
        });
        revision.unwrap()
    }

    fn marker_comment(&self) -> Comment {
        let text = format!("{}{}", self.marker, self.padding);
        Comment { id: self.marker.clone(), author: "ann".into(), created_at: self.time.clone(), text }
    }

    fn edit_or_delete_another_strand(&self, writer: &mut Writer<'_>, random: &mut StdRng) -> Result<()> {
        let id = if random.random_ratio(1, 4) { DELETABLE_ID } else { IDS.choose(random).unwrap() };
        let can_be_deleted = id == DELETABLE_ID && writer.strand(id)?.is_some();
        if can_be_deleted && random.random_bool(0.5) {
            writer.delete(id, &self.stamp(random))?;
            return Ok(());
        }
        self.edit_strand(writer, id, None, random)
    }

    /// Makes a random change to a strand, which is created if need be.
    fn edit_strand(
        &self,
        writer: &mut Writer<'_>,
        id: &str,
        comment: Option<Comment>,
        random: &mut StdRng,
    ) -> Result<()> {
        let mut strand = writer.strand(id)?.unwrap_or_else(|| plain_strand(id));
        if let Some(comment) = comment {
            strand.comments.insert(comment.id.clone(), comment);
        }
        let strand = random_change(random).applied_to(strand);
        writer.put(&strand, &strand.to_json(), &self.stamp(random))?;
        Ok(())
    }

    fn stamp(&self, random: &mut StdRng) -> ChangeStamp<'_> {
        ChangeStamp { author: "ann", agent: None, time: &self.time, random: random.random() }
    }
}

fn random_change(random: &mut StdRng) -> Change {
    let word = format!("w{}", random.random_range(0..9));
    let changes = [
        Change::Title(word.clone()),
        Change::Append(word.clone()),
        Change::Prose(0, word.clone()),
        Change::ToggleLabel(word),
        Change::Status("closed"),
        Change::Status("open"),
        Change::ToggleEdge("a", "blocks"),
    ];
    changes.choose(random).unwrap().clone()
}
