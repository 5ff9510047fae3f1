//! The index.

pub mod claims;
pub mod listing;
pub mod overview;
pub mod relations;
pub mod update;
