//! The step vocabulary: start states, actions, results and side effects, and what sync and sharing add to each.

mod actions;
mod calls;
mod effects;
mod faults;
mod letters;
mod logins;
mod nodes;
mod coordination;
mod effects;
mod faults;
pub mod http;
mod relays;
mod replicas;
mod results;
mod setup;
mod tools;
mod upstreams;
