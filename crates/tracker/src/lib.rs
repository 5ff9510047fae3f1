//! The issue tracker: configuration, store, sync and operations.

pub mod config;
pub mod ops;
pub mod store;
pub mod sync;
