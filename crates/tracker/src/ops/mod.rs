//! The operations that every door shares. Each is a request type, a result type, and the rule between them.
//!
//! - A [`Query`] reads through a [`View`], and a [`Mutation`] writes through an [`Edit`].
//! - A [`Session`] is an open skein. It runs each request in a transaction of its own.
//! - The [`catalog`] lists the operations that agents may call.
//!
//! An operation that needs more than one transaction, such as `claim`, `wait` or `sync`, has a `run` method instead.
//!
//! A request derives its JSON form, its schema and its command-line flags from one definition. So the doc comment of
//! a request's field is both its `--help` and its description in a tool's schema.

pub mod catalog;
pub mod claim;
mod claim_summary;
mod context;
pub mod deps;
pub mod doctor;
pub mod edit;
mod export;
pub mod graph;
pub mod history;
mod holder;
pub mod import;
pub mod init;
pub mod labels;
pub mod lifecycle;
pub mod listing;
pub mod log;
pub mod memory;
mod online;
mod operation;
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

pub use claim_summary::ClaimSummary;
pub use context::{Edit, View};
pub use online::SessionMode;
pub use operation::{Mutation, Query};
pub use session::{PendingWrite, Saved, Session, SessionOpener, SyncStatus, WithWarnings, rotation_notice};
