//! The rules that relate strands to each other, and to who works on them.
//!
//! | Module | The question that it answers |
//! |---|---|
//! | [`edges`] | Does this edge block? Is this an open child? Can this edge be in a cycle? |
//! | [`readiness`] | Is this strand ready, blocked or asleep? |
//! | [`claim`] | Who holds this strand, given its claim records? |
//! | [`claimable`] | May this author claim this strand, and if not, why? |
//! | [`graph`] | Which edges form cycles? |
//! | [`deadlock`] | Which strands wait on each other for ever? |
//!
//! Each rule is a pure function. A rule that has to look at more than one strand asks for them through the traits in
//! [`relations`], which a store implements. A store may also put a rule into SQL for speed, and
//! `tests/product/convergence/index_rules.rs` checks that braid's SQL gives the same answers as these functions.

mod ancestors;
pub mod claim;
pub mod claimable;
pub mod deadlock;
pub mod edges;
pub mod graph;
pub mod readiness;
pub mod relations;
pub mod snapshot;
