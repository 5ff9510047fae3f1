//! [`Show`] reads one strand.

use braid_base::error::Result;
use braid_core::{EdgeType, Status, Strand, StrandId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ops::{ClaimSummary, Query, View};
use crate::store::LinkedStrand;

/// The most children, and the most dependents, that are named.
const MAX_LINKS: usize = 100;

/// Reads the whole record of one strand.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Show {
    /// Strand id, or a unique part of one
    pub id: String,
    /// Add `claim`: who holds it, and until when
    #[serde(default)]
    pub with_claims: bool,
    /// Add its `children` and `dependents`
    #[serde(default)]
    pub with_links: bool,
}

/// A strand's record, with its claim and the strands that point at it, if those were asked for.
///
/// The record's schema allows no other keys, and a program may hold a result to it. So nothing is added unasked.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Shown {
    /// The record. In JSON, its fields are beside `claim`.
    #[serde(flatten)]
    #[schemars(description = "")]
    pub strand: Strand,
    /// Who holds it, and until when.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub claim: Option<ClaimSummary>,
    /// The strands that have it as a parent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<Link>,
    /// The strands that have any other edge to it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub dependents: Vec<Link>,
}

/// A strand that has an edge to the one that is shown.
#[derive(Serialize, JsonSchema)]
pub struct Link {
    /// Its id.
    pub id: StrandId,
    /// Its title.
    pub title: String,
    /// Its status.
    pub status: Status,
    /// The type of the edge.
    pub dep_type: EdgeType,
}

impl Query for Show {
    type Output = Shown;

    fn answer(self, view: &View<'_>) -> Result<Shown> {
        let strand = view.resolve(&self.id)?;
        let id = strand.id.clone();
        let mut shown = Shown { strand, claim: None, children: Vec::new(), dependents: Vec::new() };

        if self.with_claims {
            shown.claim = ClaimSummary::of(view, &id)?;
        } else if let Some(lease) = view.anothers_lease(&id)? {
            // The assignee may be the caller's own author, so the record alone could pass for the caller's work.
            view.warn([format!("{id} is held by {}", ClaimSummary::from_lease(view, lease))]);
        }

        if self.with_links {
            let is_child = |linked: &LinkedStrand| linked.edge_type == EdgeType::PARENT_CHILD;
            let (children, dependents) = view.store.dependents(&id)?.into_iter().partition(is_child);
            shown.children = first_links(view, "children", children)?;
            shown.dependents = first_links(view, "dependents", dependents)?;
        }
        Ok(shown)
    }
}

fn first_links(view: &View<'_>, list_name: &str, mut linked: Vec<LinkedStrand>) -> Result<Vec<Link>> {
    view.keep_first(MAX_LINKS, list_name, &mut linked);

    let mut links = Vec::new();
    for LinkedStrand { id, edge_type, .. } in linked {
        if let Some(Strand { title, status, .. }) = view.store.strand(&id)? {
            links.push(Link { id, title, status, dep_type: edge_type });
        }
    }
    Ok(links)
}
