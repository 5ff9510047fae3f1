//! Runs scenarios and reports on them.
//!
//! A [`Run`] takes [`Settings`], reads the suite, has cucumber run the chosen scenarios, and ends with a [`Report`].

mod error;
mod git_twins;
mod junit;
mod known_failures;
mod progress;
mod recorder;
mod report;
mod requirements;
mod run;
mod scenario;
mod settings;
mod suite;

pub use report::Report;
pub use run::Run;
pub use settings::{Launcher, Selection, SelfCheck, Settings};
