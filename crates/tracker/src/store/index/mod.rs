//! The index: tables that are derived from the strands' documents, so that a read never has to open one.
//!
//! `schema.sql` lays the tables out. [`update`] and [`claims`] write their rows, and the rest add queries to the
//! [`Reader`](super::Reader): [`listing`] scans many strands, [`overview`] counts them, `graph` finds those to draw, and
//! [`relations`] answers what the rules in [`braid_core::rules`] ask.
//!
//! The log and the full-text index came later, and [`late_tables`] says how they are kept right beside earlier releases.
//!
//! Those rules are the definitions. Where a query states one again in SQL for speed, its comment names the rule, and
//! `tests/product/convergence/index_rules.rs` checks that the two agree.
//!
//! SQLite keeps the tables of a `CROSS JOIN` in the order written. Here that makes it start from the few rows that a
//! query is about, and not from all the strands.

pub mod claims;
mod graph;
pub mod late_tables;
pub mod listing;
pub mod log;
pub mod overview;
pub mod relations;
mod similar;
pub mod update;
mod words;
