//! The listings as agents call them: [`Paged`] for most, [`PagedBlocked`], which also names each strand's blockers,
//! and [`PagedFind`], which gives each a snippet.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use braid_base::error::Result;
use braid_core::{Strand, StrandId};
use braid_system::sqlite::parse_json;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::fetch::{MAX_PAGE_BYTES, Page, PageItem, PageRequest, size_in_json_array};
use crate::ops::listing::{Blocked, Find, Listing, warn_of_mistyped_filters};
use crate::ops::{ClaimSummary, Query, View};
use crate::store::Selection;

const DEFAULT_LIMIT: usize = 50;

/// A strand's record that is in JSON already, and so is written out without being parsed.
#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Record(#[schemars(with = "Strand")] Box<RawValue>);

/// How much of each record a listing gives. A brief record has no prose, comments or edges.
#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(description = "")]
#[allow(missing_docs, reason = "a documented variant would turn the schema's `enum` into a `oneOf`")]
pub enum Detail {
    #[default]
    Brief,
    Full,
}

impl Detail {
    /// The strand at this level of detail.
    pub fn apply_to(self, strand: Strand) -> Strand {
        match self {
            Self::Brief => strand.into_brief(),
            Self::Full => strand,
        }
    }

    /// The record at this level of detail, given the JSON that the store has.
    pub fn render_record(self, json: &str) -> Result<Record> {
        let raw_json = match self {
            Self::Brief => to_raw_value(&self.apply_to(parse_json(json)?))?,
            Self::Full => parse_json(json)?,
        };
        Ok(Record(raw_json))
    }
}

/// The arguments that every paged listing takes.
#[derive(Deserialize, JsonSchema)]
struct Paging {
    /// Page size
    limit: Option<NonZeroUsize>,
    /// next_cursor of the last page
    cursor: Option<String>,
    /// brief (default) omits prose, comments, edges
    detail: Option<Detail>,
}

/// What every page says about itself.
#[derive(Serialize, JsonSchema)]
struct PageSummary {
    /// The strands on this page.
    count: usize,
    /// The strands on all pages together.
    total: usize,
    detail: Detail,
    /// Who holds each of this page's strands that has a claim, by id.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    claims: BTreeMap<String, ClaimSummary>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
}

impl Paging {
    /// Reads one page of a listing. `render` makes an item of a record's JSON.
    fn read<T: Serialize>(
        self,
        view: &View<'_>,
        selection: &Selection,
        render: impl Fn(Detail, &str) -> Result<T>,
    ) -> Result<(Vec<T>, PageSummary)> {
        let detail = self.detail.unwrap_or_default();
        let request = PageRequest {
            cursor: self.cursor.as_deref(),
            max_items: self.limit.map_or(DEFAULT_LIMIT, usize::from),
            max_bytes: MAX_PAGE_BYTES,
        };

        let Page { items, next_cursor } = request.read_page(view, selection, |json| {
            let value = render(detail, json)?;
            let claim = ClaimSummary::of_record(view, json)?;
            let claim_bytes = if claim.is_some() { size_in_json_array(&claim)? } else { 0 };
            Ok(PageItem { bytes: size_in_json_array(&value)? + claim_bytes, value: (value, claim) })
        })?;
        let (items, claims): (Vec<_>, Vec<_>) = items.into_iter().unzip();
        let claims = claims.into_iter().flatten().collect();

        let is_only_page = self.cursor.is_none() && next_cursor.is_none();
        let total = if is_only_page { items.len() } else { view.store.count_strands(selection)? };
        if total == 0 {
            warn_of_mistyped_filters(view, selection);
        }

        let summary = PageSummary { count: items.len(), total, detail, claims, next_cursor };
        Ok((items, summary))
    }
}

/// Asks for one page of the [`Listing`] `L`.
#[derive(Deserialize, JsonSchema)]
pub struct Paged<L> {
    #[serde(flatten)]
    listing: L,
    #[serde(flatten)]
    paging: Paging,
}

/// The result of a [`Paged`] listing.
#[derive(Serialize, JsonSchema)]
pub struct StrandPage {
    strands: Vec<Record>,
    #[serde(flatten)]
    summary: PageSummary,
}

impl<L: Listing> Query for Paged<L> {
    type Output = StrandPage;

    fn answer(self, view: &View<'_>) -> Result<StrandPage> {
        let (strands, summary) = self.paging.read(view, &self.listing.selection(view)?, Detail::render_record)?;
        Ok(StrandPage { strands, summary })
    }
}

/// Asks for one page of the [`Blocked`] listing.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct PagedBlocked(Paged<Blocked>);

/// The result of a [`PagedBlocked`].
#[derive(Serialize, JsonSchema)]
pub struct BlockedPage {
    blocked: Vec<BlockedStrand>,
    #[serde(flatten)]
    summary: PageSummary,
}

/// A blocked strand, with the ids of its blockers.
#[derive(Serialize, JsonSchema)]
pub struct BlockedStrand {
    issue: Record,
    blocked_by: Vec<StrandId>,
}

impl BlockedStrand {
    /// Looks up the blockers of the strand whose stored record is `json`.
    pub fn from_record(view: &View<'_>, detail: Detail, json: &str) -> Result<Self> {
        let strand: Strand = parse_json(json)?;
        Ok(Self { issue: detail.render_record(json)?, blocked_by: view.store.blockers(&strand.id)? })
    }
}

impl Query for PagedBlocked {
    type Output = BlockedPage;

    fn answer(self, view: &View<'_>) -> Result<BlockedPage> {
        let Self(Paged { listing, paging }) = self;
        let render = |detail, json: &str| BlockedStrand::from_record(view, detail, json);
        let (blocked, summary) = paging.read(view, &listing.selection(view)?, render)?;
        Ok(BlockedPage { blocked, summary })
    }
}

/// Asks for one page of the [`Find`] listing.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct PagedFind(Paged<Find>);

/// The result of a [`PagedFind`].
#[derive(Serialize, JsonSchema)]
pub struct MatchPage {
    strands: Vec<Match>,
    #[serde(flatten)]
    summary: PageSummary,
}

/// A strand that has some of the words, with the line that shows them.
#[derive(Serialize, JsonSchema)]
struct Match {
    #[serde(flatten)]
    strand: Strand,
    snippet: String,
}

impl Query for PagedFind {
    type Output = MatchPage;

    fn answer(self, view: &View<'_>) -> Result<MatchPage> {
        let Self(Paged { listing, mut paging }) = self;
        paging.limit = paging.limit.or(Find::DEFAULT_LIMIT.and_then(NonZeroUsize::new));
        let selection = listing.selection(view)?;

        let (strands, summary) = paging.read(view, &selection, |detail, json| {
            let strand: Strand = parse_json(json)?;
            let snippet = selection.words.as_ref().map(|words| words.snippet(&strand)).unwrap_or_default();
            Ok(Match { strand: detail.apply_to(strand), snippet })
        })?;
        Ok(MatchPage { strands, summary })
    }
}
