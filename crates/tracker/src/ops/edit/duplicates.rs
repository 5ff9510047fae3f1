//! Warns that a new strand may be filed already.

use braid_base::error::Result;
use braid_base::text::excerpt;
use braid_core::Strand;
use braid_core::search::TitleTerms;

use crate::ops::View;

const MAX_QUOTED_BYTES: usize = 100;

/// Names the strand that is most like `new`, if one is like enough. One that is not closed comes first among equals.
pub(super) fn warn_of_likely_duplicate(view: &View<'_>, new: &Strand) -> Result<()> {
    let terms = TitleTerms::of(&new.title);

    let mut alike = Vec::new();
    for other in view.store.strands_sharing_title_terms(&terms)? {
        // Whoever gave the new strand an edge to the other knows of it.
        let is_linked = new.dependencies.values().any(|edge| edge.depends_on_id == other.id);
        if !is_linked
            && !other.is_or_was_memory()
            && let Some(likeness) = terms.likeness(&TitleTerms::of(&other.title))
        {
            alike.push((likeness, other));
        }
    }

    let likeliest = alike.into_iter().max_by(|(one_likeness, one), (other_likeness, other)| {
        one_likeness.total_cmp(other_likeness).then(other.is_closed().cmp(&one.is_closed()))
    });
    if let Some((_, Strand { id, status, title, .. })) = likeliest {
        let title = excerpt(&title, MAX_QUOTED_BYTES);
        view.warn([format!("{} may be a duplicate of {id} ({status}), {title:?}; if so, close the new one", new.id)]);
    }
    Ok(())
}
