//! The step vocabulary: start states, actions, results and side effects, and what sync and sharing add to each.

mod actions;
mod background;
mod calls;
mod effects;
mod faults;
mod http;
mod letters;
mod logins;
mod nodes;
mod plans;
mod relays;
mod replicas;
mod results;
mod setup;
mod tools;
mod upstreams;
