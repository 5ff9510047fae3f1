//! What every other crate of braid needs. It does no I/O.
//!
//! - [`error::UserError`] is a failure as a user sees it: a message, and a hint at the next step.
//! - [`advice`] words that step for a shell or for a page.
//! - [`text`] decodes text that a person saved, and makes users' text safe to show.
//! - [`parallel`] spreads bulk work over the cores.

pub mod advice;
pub mod error;
pub mod parallel;
pub mod text;
