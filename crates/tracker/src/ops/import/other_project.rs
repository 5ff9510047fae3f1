//! Keeps one project's issues from overwriting another's.
//!
//! Every project on GitHub, Task Master or Backlog.md has an issue 1, and most files do not say which project they are
//! from. So each issue is compared with the strand that has its id. A few may have been rewritten since the last import,
//! but not most of them.

use braid_base::error::{Result, UserError};
use braid_base::text::excerpt;
use braid_core::Strand;
use braid_core::history::Provenance;
use braid_core::import::ImportBatch;

use crate::ops::View;

const MAX_QUOTED_BYTES: usize = 80;

/// How an issue compares with the strand that has its id.
#[derive(PartialEq)]
enum Likeness {
    Same,
    /// It has another title and description, which a rewrite can explain.
    Unlike,
    /// It was created at another time, which only a reused id can explain.
    CreatedApart,
    /// It has another URL, which nothing can explain.
    Elsewhere,
}

/// Refuses a file whose issues are not those that an earlier import gave the same ids.
pub(super) fn refuse_other_project(view: &View<'_>, batch: &ImportBatch, is_prefix_given: bool) -> Result<()> {
    let mut same_count = 0;
    let mut differing = Vec::new();
    for record in batch.records() {
        let incoming: Strand = serde_json::from_str(record.export_line)?;
        if let Some(existing) = view.store.strand(&incoming.id)? {
            match compare(view, &existing, &incoming)? {
                Likeness::Same => same_count += 1,
                likeness => differing.push((likeness, existing.id, existing.title, incoming.title)),
            }
        }
    }

    // Naming the prefix of the earlier import is some sign that the project is the same.
    let is_only_rewritten = differing.iter().all(|(likeness, ..)| *likeness == Likeness::Unlike);
    same_count += usize::from(is_prefix_given && is_only_rewritten);

    let is_elsewhere = differing.iter().any(|(likeness, ..)| *likeness == Likeness::Elsewhere);
    match differing.first() {
        Some((_, id, title_here, title_in_file)) if is_elsewhere || differing.len() > same_count => {
            let here = excerpt(title_here, MAX_QUOTED_BYTES);
            let in_file = excerpt(title_in_file, MAX_QUOTED_BYTES);
            let message =
                format!("the file seems to be another project's: {id} is {here:?} here, and {in_file:?} there");
            Err(UserError::new(message).hint(
                "give this project's ids a --prefix of their own, or use --overwrite if it is the same project \
                 (`prefix` and `overwrite` over MCP)",
            ))
        }
        _ => Ok(()),
    }
}

fn compare(view: &View<'_>, existing: &Strand, incoming: &Strand) -> Result<Likeness> {
    let is_issue_url = |strand: &Strand| strand.external_ref.contains("/issues/");
    if is_issue_url(existing) && is_issue_url(incoming) {
        let is_same_url = existing.external_ref.eq_ignore_ascii_case(&incoming.external_ref);
        return Ok(if is_same_url { Likeness::Same } else { Likeness::Elsewhere });
    }

    // An issue with no time of creation is dated in the first hours of 1970.
    let is_dated = |strand: &Strand| strand.created_at.instant().as_hours() >= 24;
    if is_dated(existing) && is_dated(incoming) && existing.created_at.instant() != incoming.created_at.instant() {
        return Ok(Likeness::CreatedApart);
    }

    let is_same = existing.title == incoming.title
        || (!existing.description.is_empty() && existing.description == incoming.description)
        || Provenance::of(&view.document(&existing.id)?).has_had_title(&incoming.title);
    Ok(if is_same { Likeness::Same } else { Likeness::Unlike })
}
