//! The step vocabulary: start states, actions, results and side effects, and what sync adds to each.

mod actions;
mod effects;
mod faults;
mod relays;
mod replicas;
mod results;
mod setup;
mod tools;
