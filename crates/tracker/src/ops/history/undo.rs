//! Takes back one change of a strand, and keeps what others have done since.

use std::collections::HashSet;

use braid_base::error::{Result, UserError};
use braid_core::history::{Change, Event};
use braid_core::{Status, StatusFields, Strand, merge_prose};
use clap::ValueEnum;

use super::field::Field;
use super::reversion::Reversion;
use super::version::index_of_version;
use crate::ops::View;

/// Asks to undo one change.
pub struct Undo {
    /// The strand's id.
    pub id: String,
    /// The change's version in the strand's history.
    pub version: String,
}

impl Undo {
    /// Whether a change is of a kind that can be undone. A comment stays, and a claim cannot be given back.
    pub fn is_possible(change: &Change) -> bool {
        let is_edit_or_claim = matches!(change.event, None | Some(Event::Claimed));
        is_edit_or_claim && change.fields.keys().any(|name| Field::parse(name).is_ok() || name == "defer_until")
    }

    /// Works out what undoing would do, and changes nothing.
    ///
    /// Later lines of prose, labels and edges all stay. So does any other field that has been changed again since, of
    /// which this warns.
    pub fn preview(self, view: &View<'_>) -> Result<Reversion> {
        let current = view.resolve(&self.id)?;
        let (before, after) = self.before_and_after(view, &current)?;

        let mut target = before.clone();
        undo_in_prose(&mut target, &after, &current)?;
        undo_in_lists(&mut target, &after, &current);

        let mut fields = Vec::new();
        for &field in Field::value_variants().iter().filter(|field| field.differs(&before, &after)) {
            let is_overtaken = holds_one_value(field) && field.differs(&after, &current);
            if !is_overtaken {
                fields.push(field);
            } else if field.differs(&before, &current) {
                view.warn([format!("the {} has been changed again since, and stays", field.name().replace('_', " "))]);
            }
        }

        // The assignee of claimed work is its holder. To take that away and leave the status would strand the work.
        if !fields.contains(&Field::Status) && view.store.lease(&current.id)?.is_some() {
            fields.retain(|field| *field != Field::Assignee);
        }
        Ok(Reversion { current, target, fields })
    }

    /// The strand on each side of the change. A claim that the change ended is left out of the first.
    fn before_and_after(&self, view: &View<'_>, current: &Strand) -> Result<(Strand, Strand)> {
        let document = view.document(&current.id)?;
        let versions = document.versions();
        let version = versions[index_of_version(&self.version, &versions)?];
        let (Some((mut before, claims)), Some(after)) = (document.before(version)?, document.as_of(version)?) else {
            return Err(UserError::new("that change created or deleted the strand, and cannot be undone"));
        };

        // Putting back only the claim's status and holder would leave work that nobody holds, and nobody can claim.
        if claims.current_lease().is_some() && !before.is_closed() && before.differs_in_status_or_assignee(&after) {
            before.set_status_fields(StatusFields::with_status(Status::OPEN));
            before.assignee.clear();
            if after.is_closed() && current.is_closed() {
                view.warn(["a claim that has ended cannot be given back, so this leaves the strand open".to_owned()]);
            }
        }
        Ok((before, after))
    }
}

/// Whether a field is replaced as a whole, so that two changes to it cannot both be kept.
fn holds_one_value(field: Field) -> bool {
    use Field::{Assignee, ExternalRef, IssueType, Priority, Status, Title};
    matches!(field, Title | Status | Priority | IssueType | Assignee | ExternalRef)
}

/// Adds to `target`, which starts as the strand before the change, what has been done to its prose since the change.
fn undo_in_prose(target: &mut Strand, after: &Strand, current: &Strand) -> Result<()> {
    let later_texts = after.prose().zip(current.prose());
    for ((_, text), ((_, text_after), (_, current_text))) in target.prose_mut().zip(later_texts) {
        // The lines are there already if the change has been undone before, and a merge would add them again.
        *text = if is_undone(text, text_after, current_text) {
            current_text.to_owned()
        } else {
            merge_prose(text_after, text, current_text)?
        };
    }
    Ok(())
}

/// Whether `current` has every line that a change removed, and none that it added.
fn is_undone(before: &str, after: &str, current: &str) -> bool {
    if current == before {
        return true;
    }
    let [before, after, current] = [before, after, current].map(|text| text.lines().collect::<HashSet<_>>());
    let has_removed_lines = before.difference(&after).all(|line| current.contains(line));
    let has_added_line = after.difference(&before).any(|line| current.contains(line));
    // A change that only moved or repeated lines has neither kind.
    before != after && has_removed_lines && !has_added_line
}

/// As [`undo_in_prose`], for labels and edges.
fn undo_in_lists(target: &mut Strand, after: &Strand, current: &Strand) {
    target.labels.retain(|label| current.labels.contains(label) || !after.labels.contains(label));
    target.labels.extend(current.labels.difference(&after.labels).cloned());

    let is_kept = |key: &String| current.dependencies.contains_key(key) || !after.dependencies.contains_key(key);
    target.dependencies.retain(|key, _| is_kept(key));
    for (key, edge) in &current.dependencies {
        if !after.dependencies.contains_key(key) {
            target.dependencies.insert(key.clone(), edge.clone());
        }
    }
}
