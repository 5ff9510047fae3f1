//! Listings in pages that fit an agent's context.
//!
//! [`Paged`], [`PagedBlocked`] and [`PagedFind`] are the listings as tools have them. A [`PageRequest`] fetches one
//! [`Page`] of any selection, and gives a cursor for the next.

mod cursor;
mod fetch;
mod listings;

pub(crate) use cursor::foreign_cursor_error;
pub use fetch::{MAX_PAGE_BYTES, MAX_REPLY_BYTES, Page, PageItem, PageRequest, parse_limit, size_in_json_array};
pub use listings::{BlockedPage, BlockedStrand, Detail, Paged, PagedBlocked, PagedFind, Record, StrandPage};
