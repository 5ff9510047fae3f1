//! The two ways to look for a strand by its text.
//!
//! `braid search` looks for a substring of [`searchable_text`]. `braid find` works on *terms*: a term is a word with
//! its letter case, accents and English ending taken off, so that `Cafés` and `cafe` have the same one. The store keeps
//! each strand's [`StrandTerms`] in a full-text index, and looks up a [`WordQuery`] there. [`TitleTerms`] tells whether
//! two titles are likely to be about one thing.

mod query;
mod strand_terms;
mod substring;
mod terms;
mod titles;

pub use query::WordQuery;
pub use strand_terms::StrandTerms;
pub use substring::{fold_case, searchable_text};
pub use titles::TitleTerms;
