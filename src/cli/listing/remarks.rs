//! What a table says of a strand after its title. Each remark is in square brackets.

use braid_base::error::Result;
use braid_base::text::excerpt;
use braid_core::{Status, Strand};
use braid_system::sqlite::parse_json;
use braid_tracker::ops::ClaimSummary;
use braid_tracker::store::{SortKey, StrandScope};

use super::records::{Records, StrandSummary};
use crate::cli::text;

/// The remarks on one strand of a listing: who has it, and whatever the listing selects or sorts by.
pub(super) fn remarks(records: &Records<'_>, strand: &StrandSummary, record: &str) -> Result<Vec<String>> {
    let Records { view, selection, .. } = records;
    let mut remarks = Vec::from_iter(strand.defer_until.as_ref().map(|time| format!("wakes {time}")));

    let is_about_activity = selection.uses_update_times() || selection.is_stuck;
    if strand.status == *Status::IN_PROGRESS
        && let Some(claim) = ClaimSummary::of(view, &strand.id)?
    {
        remarks.push(format!("held by {claim}"));
    } else if is_about_activity && !strand.assignee.is_empty() {
        remarks.push(format!("assigned to {}", strand.assignee));
    }
    if is_about_activity {
        remarks.push(format!("updated {}", parse_json::<Strand>(record)?.updated_at.to_the_minute()));
    }

    if selection.sort == Some(SortKey::Frees) {
        remarks.push(format!("frees {}", view.store.freed_by(&strand.id, view.now)?.len()));
    }
    if let Some(words) = &selection.words {
        let snippet = words.snippet(&parse_json(record)?);
        let repeats_title = excerpt(&strand.title, usize::MAX).starts_with(snippet.trim_end_matches('…'));
        remarks.extend((!repeats_title).then_some(snippet));
    }

    if matches!(selection.scope, StrandScope::Blocked(_)) || selection.is_stuck {
        let blockers = view.store.blockers(&strand.id)?;
        remarks.extend((!blockers.is_empty()).then(|| format!("blocked by {}", text::comma_separated(blockers))));
    }
    Ok(remarks)
}
