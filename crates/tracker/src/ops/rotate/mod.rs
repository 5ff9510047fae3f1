//! `braid rotate`: gives a skein a new doc id, or goes over to one that it was given elsewhere.
//!
//! A rotation has five steps, in an order that leaves a usable skein after a crash at any point:
//!
//! 1. Note the new doc id in a journal.
//! 2. Copy the skein to a new store.
//! 3. Upload that store.
//! 4. Seal the old log.
//! 5. Adopt the new skein: set aside the changes that were not copied, and put the new doc id in the settings.
//!
//! Each step can be repeated, so running the command again finishes it. `--adopt` is the last step alone.

mod adopt;
mod command;
mod journal;
mod seal;
mod successor;

pub use adopt::Rotated;
pub use command::Rotate;
