//! Listings cut into pages that fit an agent's context.
//!
//! A cursor holds the position of the last record given, so writes between two
//! pages neither repeat nor skip the strands that they did not move.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use braid_base::error::{Result, UserError};
use braid_core::{Strand, StrandId};
use braid_system::sqlite::parse_json;
use data_encoding::BASE64URL_NOPAD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::listing::{Blocked, Listing, warn_of_mistyped_filters};
use super::{Query, View};
use crate::store::Selection;

/// The most that any reply carries. Hosts drop the connection at 10 MiB, and a
/// tool's result travels twice: as structure and as text.
pub const MAX_REPLY_BYTES: usize = 4 << 20;
/// Keeps a page under 40,000 characters, with room for its cursor and a host's spacing.
pub const MAX_PAGE_BYTES: usize = 36_000;
const DEFAULT_LIMIT: usize = 50;
const CHECK_LENGTH: usize = 3;

/// A record, already in JSON.
#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Record(#[schemars(with = "Strand")] Box<RawValue>);

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Detail {
    #[default]
    Brief,
    Full,
}

impl Detail {
    pub fn render_record(self, json: &str) -> Result<Record> {
        Ok(Record(match self {
            Self::Brief => to_raw_value(&parse_json::<Strand>(json)?.into_brief())?,
            Self::Full => parse_json(json)?,
        }))
    }
}

#[derive(Deserialize, JsonSchema)]
pub struct Paging {
    /// Page size; default 50
    limit: Option<NonZeroUsize>,
    /// next_cursor of the last page
    cursor: Option<String>,
    /// brief (default) omits prose, comments, edges
    detail: Option<Detail>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Paged<L> {
    #[serde(flatten)]
    listing: L,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub struct Extent {
    count: usize,
    total: usize,
    detail: Detail,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct StrandPage {
    strands: Vec<Record>,
    #[serde(flatten)]
    extent: Extent,
}

impl<L: Listing> Query for Paged<L> {
    type Output = StrandPage;

    fn answer(self, view: &View<'_>) -> Result<StrandPage> {
        let (strands, extent) = self.paging.page(view, self.listing, Detail::render_record)?;
        Ok(StrandPage { strands, extent })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct PagedBlocked(Paging);

#[derive(Serialize, JsonSchema)]
pub struct BlockedPage {
    blocked: Vec<BlockedStrand>,
    #[serde(flatten)]
    extent: Extent,
}

#[derive(Serialize, JsonSchema)]
pub struct BlockedStrand {
    issue: Record,
    blocked_by: Vec<StrandId>,
}

impl BlockedStrand {
    pub fn from_record(view: &View<'_>, detail: Detail, json: &str) -> Result<Self> {
        Ok(Self {
            issue: detail.render_record(json)?,
            blocked_by: view.store.blockers(&parse_json::<Strand>(json)?.id)?,
        })
    }
}

impl Query for PagedBlocked {
    type Output = BlockedPage;

    fn answer(self, view: &View<'_>) -> Result<BlockedPage> {
        let (blocked, extent) =
            self.0.page(view, Blocked {}, |detail, json| BlockedStrand::from_record(view, detail, json))?;
        Ok(BlockedPage { blocked, extent })
    }
}

impl Paging {
    fn page<T: Serialize>(
        self,
        view: &View<'_>,
        listing: impl Listing,
        item: impl Fn(Detail, &str) -> Result<T>,
    ) -> Result<(Vec<T>, Extent)> {
        let (selection, detail) = (listing.selection(view)?, self.detail.unwrap_or_default());
        let limit = self.limit.map_or(DEFAULT_LIMIT, usize::from);
        let cut = PageRequest { cursor: self.cursor.as_deref(), max_items: limit, max_bytes: MAX_PAGE_BYTES };
        let (items, next_cursor): (Vec<T>, _) = cut.fetch(view, &selection, |json| sized(item(detail, json)?))?;
        let is_whole = self.cursor.is_none() && next_cursor.is_none();
        let total = if is_whole { items.len() } else { view.store.count_strands(&selection)? };
        if total == 0 {
            warn_of_mistyped_filters(view, &selection);
        }
        let extent = Extent { count: items.len(), total, detail, next_cursor };
        Ok((items, extent))
    }
}

/// An item with the room that it takes in a JSON array.
pub fn sized<T: Serialize>(item: T) -> Result<(usize, T)> {
    Ok((serde_json::to_vec(&item)?.len() + 1, item))
}

/// Where a page starts, and the most items and bytes that it holds.
pub struct PageRequest<'a> {
    pub cursor: Option<&'a str>,
    pub max_items: usize,
    pub max_bytes: usize,
}

impl PageRequest<'_> {
    /// The items that fit, one at least, and a cursor if there are more.
    pub fn fetch<T, C: Default + Extend<T>>(
        &self,
        view: &View<'_>,
        selection: &Selection,
        item: impl Fn(&str) -> Result<(usize, T)>,
    ) -> Result<(C, Option<String>)> {
        let after = self.cursor.map(|cursor| position_in(cursor, selection)).transpose()?.unwrap_or_default();
        let (mut items, mut count, mut used, mut last, mut next) = (C::default(), 0, 0, Vec::new(), None);
        view.store.scan_records(selection, &after, |position, json| {
            let (size, item) = item(json)?;
            used += size;
            if count == self.max_items || (used > self.max_bytes && count > 0) {
                next = Some(cursor_at(&last, selection));
                return Ok(ControlFlow::Break(()));
            }
            items.extend([item]);
            count += 1;
            position.clone_into(&mut last);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok((items, next))
    }
}

/// The check catches a cursor that was mangled, or that comes from another order.
fn cursor_at(position: &[u8], selection: &Selection) -> String {
    let check = blake3::hash(&[selection.order().as_bytes(), position].concat());
    BASE64URL_NOPAD.encode(&[&check.as_bytes()[..CHECK_LENGTH], position].concat())
}

fn position_in(cursor: &str, selection: &Selection) -> Result<Vec<u8>> {
    let bytes = BASE64URL_NOPAD.decode(cursor.as_bytes()).unwrap_or_default();
    let position = bytes.get(CHECK_LENGTH..).filter(|position| cursor_at(position, selection) == cursor);
    position.map(<[u8]>::to_vec).ok_or_else(|| {
        UserError::new("the `cursor` is not one that this listing gave out")
            .hint("pass next_cursor unchanged, or leave it out to start again")
    })
}
