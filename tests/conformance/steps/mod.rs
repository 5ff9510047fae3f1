//! The step vocabulary: start states, actions, results and side effects, and what sync adds to each.

mod actions;
mod coordination;
mod effects;
mod faults;
pub mod http;
mod relays;
mod replicas;
mod results;
mod setup;
mod tools;
