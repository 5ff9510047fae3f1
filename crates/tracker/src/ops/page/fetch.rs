//! Reads one [`Page`] of a selection, within the limits of a [`PageRequest`].

use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use braid_base::error::{Result, UserError};
use serde::Serialize;

use super::cursor;
use crate::ops::View;
use crate::store::Selection;

/// The most that any reply carries. Hosts drop the connection at 10 MiB, and a tool's result travels twice: as
/// structure and as text.
pub const MAX_REPLY_BYTES: usize = 4 << 20;

/// Keeps a page under 40,000 characters, with room for its cursor and for the spaces that a host adds.
pub const MAX_PAGE_BYTES: usize = 36_000;

/// Where a page starts, and how large it may be.
pub struct PageRequest<'a> {
    /// The cursor that came with the page before, or `None` for the first page.
    pub cursor: Option<&'a str>,
    /// The most items that it holds.
    pub max_items: usize,
    /// The most bytes that its items take together. A single item may be larger.
    pub max_bytes: usize,
}

/// One record in the form that a page holds it in.
pub struct PageItem<T> {
    /// The item itself.
    pub value: T,
    /// The room that it takes in the reply.
    pub bytes: usize,
}

/// Some of the strands of a selection, in order.
pub struct Page<T> {
    /// An item for each strand.
    pub items: Vec<T>,
    /// The cursor for the next page, or `None` if this is the last.
    pub next_cursor: Option<String>,
}

impl PageRequest<'_> {
    /// Reads the items that fit. `render` makes an item of a record's JSON.
    ///
    /// The first item is always taken, whatever its size, or a listing could never get past it.
    pub fn read_page<T>(
        &self,
        view: &View<'_>,
        selection: &Selection,
        render: impl Fn(&str) -> Result<PageItem<T>>,
    ) -> Result<Page<T>> {
        let start_after = match self.cursor {
            Some(text) => cursor::decode(text, selection)?,
            None => Vec::new(),
        };

        let mut page = Page { items: Vec::new(), next_cursor: None };
        let mut total_bytes = 0;
        let mut last_position = Vec::new();
        view.store.scan_records(selection, &start_after, |position, json| {
            let item = render(json)?;
            total_bytes += item.bytes;

            let is_too_large = total_bytes > self.max_bytes && !page.items.is_empty();
            if page.items.len() == self.max_items || is_too_large {
                page.next_cursor = Some(cursor::encode(&last_position, selection));
                return Ok(ControlFlow::Break(()));
            }

            page.items.push(item.value);
            position.clone_into(&mut last_position);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(page)
    }
}

/// The bytes that a value takes in a JSON array, with its comma.
pub fn size_in_json_array(value: &impl Serialize) -> Result<usize> {
    Ok(serde_json::to_vec(value)?.len() + 1)
}

/// Reads the value of a command's `--limit`.
pub fn parse_limit(text: &str) -> Result<NonZeroUsize> {
    text.parse().map_err(|_| {
        UserError::new("--limit must be a whole number, 1 or more").hint("leave it out, or give a large one")
    })
}
