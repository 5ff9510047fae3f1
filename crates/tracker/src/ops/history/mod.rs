//! A strand's past: [`History`] lists its changes, and [`Restore`] puts it back as one of them left it.

mod changes;
mod restore;
mod version;

pub use changes::{Changes, History};
pub use restore::{Field, Restore};
