//! A strand's past. [`History`] lists its changes. [`Restore`] goes back to one, and [`Undo`] takes one back.

mod changes;
mod field;
mod restore;
mod reversion;
mod undo;
mod version;

pub use changes::{Changes, History};
pub use field::Field;
pub use restore::Restore;
pub use reversion::{Effect, Reversion};
pub use undo::Undo;
