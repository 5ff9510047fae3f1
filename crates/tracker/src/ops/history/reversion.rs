//! A [`Reversion`] is a restore or an undo that has been worked out, and can be shown before it is made.

use std::slice;

use braid_base::error::Result;
use braid_core::history::fields_between;
use braid_core::{Status, Strand};
use serde_json::{Map, Value};

use super::field::Field;
use crate::ops::lifecycle::refuse_open_children;
use crate::ops::{Edit, holder};

/// Some fields of a strand, and the values that they are to go back to.
pub struct Reversion {
    /// The strand as it is.
    pub current: Strand,
    /// A strand that has the values to go back to.
    pub(super) target: Strand,
    /// The fields to take from it.
    pub fields: Vec<Field>,
}

/// What a reversion would do to one field.
pub struct Effect {
    /// The field.
    pub field: Field,
    /// Its values before and after, as a change in the history has them.
    pub values: Map<String, Value>,
}

impl Reversion {
    /// An effect for each of the fields that would change.
    pub fn effects(&self) -> Vec<Effect> {
        let mut effects = Vec::new();
        for &field in &self.fields {
            let mut reverted = self.current.clone();
            field.copy(&self.target, &mut reverted);
            if reverted != self.current {
                effects.push(Effect { field, values: fields_between(&self.current, &reverted) });
            }
        }
        effects
    }

    /// Makes the change, and returns the strand as it then is.
    pub fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Strand> {
        let Self { current, target, fields } = self;
        let view = edit.view();

        let restores_status = fields.contains(&Field::Status);
        if restores_status && target.is_closed() {
            refuse_open_children(&view, slice::from_ref(&current))?;
        }
        let clears_assignee = restores_status
            && !fields.contains(&Field::Assignee)
            && holder::should_clear_assignee(&view, &current, &target.status)?;
        let was_in_progress_without_lease =
            current.status == Status::IN_PROGRESS && view.store.lease(&current.id)?.is_none();

        let restored = edit.change(current, |strand, _now| {
            for field in &fields {
                field.copy(&target, strand);
            }
            if clears_assignee {
                strand.assignee.clear();
            }
            Ok(())
        })?;

        // Warn only if it is this edit that left the strand in progress with no lease.
        if !was_in_progress_without_lease {
            holder::warn_if_in_progress_without_lease(&edit.view(), &restored)?;
        }
        Ok(restored)
    }
}
