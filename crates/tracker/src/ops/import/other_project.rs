//! Keeps one project's issues from overwriting another's.
//!
//! Every project on GitHub, Task Master or Backlog.md has an issue 1, and most files do not say which project they are
//! from. So each issue is compared with what the last import gave its id. A few may have been rewritten since, but
//! fewer than half.

use braid_base::error::{Result, UserError, list_first_few};
use braid_base::text::excerpt;
use braid_core::import::ImportBatch;
use braid_core::search::TitleTerms;
use braid_core::{Strand, StrandId};

use crate::ops::View;

const MAX_QUOTED_BYTES: usize = 80;

/// How an issue compares with the strand that has its id.
#[derive(PartialEq)]
enum Likeness {
    Same,
    /// It has another title and description, but was created at the same time.
    Rewritten,
    /// Nothing shows that it is the same.
    Unlike,
    /// It has another URL, so it cannot be the same.
    Elsewhere,
}

struct Difference {
    likeness: Likeness,
    id: StrandId,
    title_here: String,
    title_in_file: String,
}

/// Refuses a file whose issues are not those that an earlier import gave the same ids. If only a few differ, it warns.
pub(super) fn refuse_other_project(view: &View<'_>, batch: &ImportBatch) -> Result<()> {
    let mut same_count = 0;
    let mut differences = Vec::new();
    for record in batch.records() {
        let incoming: Strand = serde_json::from_str(record.export_line)?;
        let Some(existing) = view.store.strand(&incoming.id)? else {
            continue;
        };
        let mut likeness = compare(&existing, &incoming);
        if likeness != Likeness::Same {
            // It may be an edit here that has made them differ.
            likeness = compare(&view.document(&existing.id)?.as_last_imported()?, &incoming);
        }
        if likeness == Likeness::Same {
            same_count += 1;
        } else {
            differences.push(Difference {
                likeness,
                id: existing.id,
                title_here: existing.title,
                title_in_file: incoming.title,
            });
        }
    }

    let Some(first) = differences.first() else {
        return Ok(());
    };
    let has_any = |wanted: Likeness| differences.iter().any(|difference| difference.likeness == wanted);
    let are_few = differences.len() < same_count || (differences.len() == same_count && !has_any(Likeness::Unlike));
    if has_any(Likeness::Elsewhere) || !are_few {
        return Err(other_project_error(first));
    }

    let ids = list_first_few(differences.iter().map(|difference| &difference.id));
    view.warn([format!(
        "the file seems to have other issues than before under these ids, and each keeps the earlier one's comments: {ids}"
    )]);
    Ok(())
}

fn other_project_error(example: &Difference) -> UserError {
    let here = excerpt(&example.title_here, MAX_QUOTED_BYTES);
    let in_file = excerpt(&example.title_in_file, MAX_QUOTED_BYTES);
    let message =
        format!("the file seems to be another project's: {} is {here:?} here, and {in_file:?} there", example.id);
    UserError::new(message).hint(
        "give this project's ids a --prefix of their own, or use --overwrite if it is the same project \
         (`prefix` and `overwrite` over MCP)",
    )
}

fn compare(strand: &Strand, incoming: &Strand) -> Likeness {
    let is_issue_url = |strand: &Strand| strand.external_ref.contains("/issues/");
    if is_issue_url(strand) && is_issue_url(incoming) {
        let is_same_url = strand.external_ref.eq_ignore_ascii_case(&incoming.external_ref);
        return if is_same_url { Likeness::Same } else { Likeness::Elsewhere };
    }

    // An issue with no time of creation is dated in the first hours of 1970.
    let is_dated = |strand: &Strand| strand.created_at.instant().as_hours() >= 24;
    let are_dated = is_dated(strand) && is_dated(incoming);
    if are_dated && strand.created_at.instant() != incoming.created_at.instant() {
        return Likeness::Unlike;
    }

    let has_same_description = !strand.description.is_empty() && strand.description == incoming.description;
    let has_like_title = incoming.title.starts_with(&strand.title)
        || TitleTerms::of(&strand.title).likeness(&TitleTerms::of(&incoming.title)).is_some();
    if has_same_description || has_like_title {
        return Likeness::Same;
    }
    if are_dated { Likeness::Rewritten } else { Likeness::Unlike }
}
