//! The step vocabulary: start states, actions, results and side effects, and what sync and sharing add to each.

mod actions;
mod calls;
mod coordination;
mod effects;
mod faults;
pub mod http;
mod letters;
mod logins;
mod nodes;
mod relays;
mod replicas;
mod results;
mod setup;
mod tools;
mod upstreams;
