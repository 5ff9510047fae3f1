//! Gives each task its strand's id, and finds the task that another one names.
//!
//! A name may differ from the task's own id in letter case and in zeros before a number. In a project that has changed
//! its prefix, it may have the old one.

use std::collections::HashMap;

use crate::import::error::LineError;
use crate::import::foreign::issue::{UsedIds, id_from};
use crate::{IdPrefix, StrandId};

/// Drafts are numbered apart from tasks, under this prefix.
const DRAFT_PREFIX: &str = "draft";

pub(super) struct TaskIds<'a> {
    prefix: Option<&'a IdPrefix>,
    used: UsedIds,
    /// The first task that has each prefix and number.
    by_prefix_and_number: HashMap<(String, String), StrandId>,
    /// The first task that has each number, leaving out drafts.
    by_number: HashMap<String, StrandId>,
}

impl<'a> TaskIds<'a> {
    /// With a `prefix`, that replaces the tasks' own.
    pub fn new(prefix: Option<&'a IdPrefix>) -> Self {
        Self { prefix, used: UsedIds::default(), by_prefix_and_number: HashMap::new(), by_number: HashMap::new() }
    }

    /// Gives a task an id. Backlog.md reuses those of archived tasks, so the others must come first.
    pub fn add(&mut self, written: &str, warnings: &mut Vec<String>) -> Result<StrandId, LineError> {
        let id = self.used.claim(&self.spell(written), warnings)?;
        let (prefix, number) = prefix_and_number(written);
        if prefix != DRAFT_PREFIX {
            self.by_number.entry(number.clone()).or_insert_with(|| id.clone());
        }
        self.by_prefix_and_number.entry((prefix, number)).or_insert_with(|| id.clone());
        Ok(id)
    }

    /// The id of the task that is named so. If there is none, it is the id that such a task would get.
    pub fn find(&self, written: &str) -> Result<StrandId, LineError> {
        let key = prefix_and_number(written);
        let by_number = || self.by_number.get(&key.1).filter(|_| key.0 != DRAFT_PREFIX);
        match self.by_prefix_and_number.get(&key).or_else(by_number) {
            Some(id) => Ok(id.clone()),
            None => id_from(&self.spell(written)),
        }
    }

    fn spell(&self, written: &str) -> String {
        let written = written.trim().to_lowercase();
        match (self.prefix, written.rsplit_once('-')) {
            (None, Some(_)) => written,
            (None, None) => format!("task-{written}"),
            (Some(prefix), Some((own_prefix, number))) if own_prefix != DRAFT_PREFIX => format!("{prefix}-{number}"),
            (Some(prefix), _) => format!("{prefix}-{written}"),
        }
    }
}

/// Splits `TASK-007.01` into `task` and `7.1`.
fn prefix_and_number(written: &str) -> (String, String) {
    let written = written.trim().to_lowercase();
    let (prefix, number) = written.rsplit_once('-').unwrap_or(("", &written));
    let parts: Vec<&str> = number.split('.').map(|part| part.trim_start_matches('0')).collect();
    (prefix.to_owned(), parts.join("."))
}
