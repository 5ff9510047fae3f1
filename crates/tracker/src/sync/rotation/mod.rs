//! What a rotation does to the two stores.
//!
//! `copy_skein` copies each strand as it stands to the new skein, without its history. Beside each it leaves a record
//! of which changes went into the copy. From those records, `find_missed_changes` can later tell any replica of the
//! old skein which of its own changes were left behind.

mod copy;
mod facts;
mod missed;
mod old_strand;

pub(crate) use copy::copy_skein;
pub(crate) use facts::descends_from;
pub use missed::MissedChanges;
pub(crate) use missed::find_missed_changes;
