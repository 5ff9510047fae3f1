//! Lists the changes to one strand, in pages that go back from the latest.

use std::collections::VecDeque;
use std::num::NonZeroUsize;

use braid_base::error::Result;
use braid_base::text::shortened;
use braid_core::history::{Change, ChangeId};
use braid_core::{Document, StrandId};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::version::index_of_version;
use crate::ops::page::{MAX_PAGE_BYTES, size_in_json_array};
use crate::ops::{ClaimSummary, Query, View};
use crate::store::Presence;

/// How many changes an agent gets on a page, unless it asks for another number.
const DEFAULT_LIMIT: usize = 20;
/// No change takes fewer bytes of a page than this, since each has a version and a time.
const MIN_CHANGE_BYTES: usize = 80;
/// On a page for an agent, a value is cut short after this many bytes.
const MAX_VALUE_BYTES: usize = 2000;

/// Asks for the changes to a strand, which may be a deleted one.
#[derive(Args, Deserialize, JsonSchema)]
pub struct History {
    /// Strand id; for a deleted strand, give the whole id
    pub id: String,
    /// Only this change, with nothing cut short
    #[arg(long)]
    pub version: Option<String>,
    /// How many of the latest changes; default 20
    #[arg(long, value_name = "N", help = "Only the last N changes")]
    pub limit: Option<NonZeroUsize>,
    /// next_cursor of the last page, for earlier changes
    #[arg(skip)]
    pub cursor: Option<String>,
    /// Whether to give every change in full. It is off for an agent, whose context the reply must fit.
    #[arg(skip = true)]
    #[serde(skip)]
    pub is_unabridged: bool,
}

/// One page of a strand's history.
#[derive(Serialize, JsonSchema)]
pub struct Changes {
    /// The strand's whole id.
    pub id: StrandId,
    /// Oldest first.
    pub changes: Vec<Change>,
    /// Who holds the strand now, if anyone does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<ClaimSummary>,
    /// What to pass as `cursor` for earlier changes, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

impl Query for History {
    type Output = Changes;

    fn answer(self, view: &View<'_>) -> Result<Changes> {
        let id = resolve_live_or_deleted(view, &self.id)?;
        let document = view.document(&id)?;
        let versions = document.versions();
        let claim = ClaimSummary::of(view, &id)?;

        if let Some(given) = &self.version {
            let version = versions[index_of_version(given, &versions)?];
            let changes = document.changes(&[version]).collect::<Result<_, _>>()?;
            return Ok(Changes { id, changes, claim, next_cursor: None });
        }

        // A cursor is the version of the oldest change that has been given so far.
        let remaining = match &self.cursor {
            Some(cursor) => &versions[..index_of_version(cursor, &versions)?],
            None => &versions[..],
        };
        let changes = self.latest_changes(view, &document, remaining)?;

        let next_cursor = match changes.first() {
            Some(oldest) if changes.len() < remaining.len() => Some(oldest.version.clone()),
            _ => None,
        };
        Ok(Changes { id, changes, claim, next_cursor })
    }
}

impl History {
    /// As many of the last `versions` as fit on a page, oldest first. A page has one at least, however large it is.
    fn latest_changes(&self, view: &View<'_>, document: &Document, versions: &[ChangeId]) -> Result<Vec<Change>> {
        let limit = match self.limit {
            Some(limit) => limit.get(),
            None if self.is_unabridged => usize::MAX,
            None => DEFAULT_LIMIT,
        };

        let last = |count: usize| &versions[versions.len().saturating_sub(count)..];
        if self.is_unabridged {
            return Ok(document.changes(last(limit)).collect::<Result<_, _>>()?);
        }

        // Changes are made oldest first, so each one that is added may push earlier ones off the page. Those that could
        // never fit are not made at all.
        let latest = last(limit.min(MAX_PAGE_BYTES / MIN_CHANGE_BYTES));
        let mut page = VecDeque::new();
        let mut page_bytes = 0;
        for change in document.changes(latest) {
            let abridged = AbridgedChange::of(change?)?;
            page_bytes += abridged.bytes;
            page.push_back(abridged);
            while page_bytes > MAX_PAGE_BYTES && page.len() > 1 {
                page_bytes -= page.pop_front().map_or(0, |oldest| oldest.bytes);
            }
        }

        if page.iter().any(|abridged| abridged.is_cut_short) {
            view.warn(["long values are cut short: give `version` for one change in full".to_owned()]);
        }
        Ok(page.into_iter().map(|abridged| abridged.change).collect())
    }
}

/// Resolves an id argument as any other command does, except that the whole id of a deleted strand is accepted too.
fn resolve_live_or_deleted(view: &View<'_>, given: &str) -> Result<StrandId> {
    if let Some(id) = view.find_whole_id(given)?
        && view.store.presence(&id)? == Presence::Deleted
    {
        return Ok(id);
    }
    Ok(view.resolve(given)?.id)
}

/// A change as an agent's page has it.
struct AbridgedChange {
    change: Change,
    /// How much of the page it takes.
    bytes: usize,
    is_cut_short: bool,
}

impl AbridgedChange {
    /// Replaces each long `before` or `after` value with the start of its text.
    fn of(mut change: Change) -> Result<Self> {
        let mut is_cut_short = false;
        for before_and_after in change.fields.values_mut().filter_map(Value::as_object_mut) {
            for value in before_and_after.values_mut() {
                let text = match &*value {
                    Value::String(text) => text.clone(),
                    other => other.to_string(),
                };
                if text.len() > MAX_VALUE_BYTES {
                    *value = Value::String(shortened(&text, MAX_VALUE_BYTES));
                    is_cut_short = true;
                }
            }
        }
        Ok(Self { bytes: size_in_json_array(&change)?, change, is_cut_short })
    }
}
