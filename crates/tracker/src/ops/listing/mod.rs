//! The listings: [`Ready`], [`List`], [`Search`], [`Find`] and [`Blocked`], and the [`Filters`] that they share.
//!
//! A [`Listing`] says only which strands it means. The command line then streams them all, and an agent gets them a
//! [page](super::page) at a time.

mod filters;
mod requests;

pub use filters::{Filters, warn_of_mistyped_filters};
pub use requests::{Blocked, Find, List, Listing, Ready, Search};
