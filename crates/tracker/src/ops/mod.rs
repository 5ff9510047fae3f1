//! Each operation, written once: a request type, a result type, and the rule between them.
//!
//! A request derives its JSON form, its schema and its command-line flags from one
//! definition, so a field's doc comment is both its `--help` and its tool description.
//! A [`Session`] runs requests; [`catalog`] lists those that agents may call.

pub mod catalog;
pub mod claim;
mod context;
pub mod deps;
pub mod doctor;
pub mod edit;
mod export;
pub mod graph;
pub mod history;
mod holder;
pub mod import;
pub mod lifecycle;
pub mod listing;
mod online;
pub mod page;
pub mod plan;
pub mod prime;
pub mod recover;
mod resolve;
mod review;
pub mod rotate;
mod session;
pub mod settings;
pub mod stats;
pub mod status;
pub mod stores;
pub mod sync;
pub mod tree;
mod values;
pub mod wait;
pub mod why;

use braid_base::error::Result;
pub use context::{Edit, View};
pub use online::SessionMode;
use schemars::JsonSchema;
use serde::Serialize;
pub use session::{Saved, Session, SessionOpener, SyncStatus, WithWarnings, rotation_notice};

/// An operation that changes nothing.
pub trait Query {
    type Output: Serialize + JsonSchema;

    fn answer(self, view: &View<'_>) -> Result<Self::Output>;
}

/// An operation that runs in one transaction: an error undoes all that it did.
pub trait Mutation {
    type Output: Serialize + JsonSchema;

    fn apply(self, edit: &mut Edit<'_, '_>) -> Result<Self::Output>;
}
