//! [`Doctor`] checks that a skein is set up soundly, and repairs what can be repaired without loss.
//!
//! Each check is a function that returns what it found to be right, or an error whose hint says how to put it right.
//! The results make a [`Diagnosis`].

mod diagnosis;
mod relay_checks;
mod run;
mod settings_checks;
mod store_checks;

pub use diagnosis::{Check, Diagnosis};
pub use run::Doctor;
