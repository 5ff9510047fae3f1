//! The rules that relate strands to each other and to who works on them.

pub mod claim;
pub mod deadlock;
pub mod graph;
