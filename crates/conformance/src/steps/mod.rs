//! A function for each sentence that a scenario may use. `spec/steps.md` describes them all.
//!
//! Cucumber finds a step by the attribute on its function. After the world, the function's parameters are the groups
//! of the regular expression, in order, each parsed with `FromStr`. One named `step` is the whole step, which has the
//! doc string and the table.
//!
//! A step that names a machine makes it the current one.

mod arguments;

// For every profile.
mod actions;
mod effects;
mod failures;
mod results;
mod setup;
mod texts;
mod tools;

// For sync.
mod links;
mod relays;
mod remotes;
mod replicas;

// For sharing.
mod calls;
mod letters;
mod logins;
mod nodes;
mod sharing_setup;
mod upstreams;
mod web;

// For coordination.
mod background;
mod http;
mod plans;
