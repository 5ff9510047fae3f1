//! The step vocabulary, in the order of a scenario: start state, action, result, side effects.

mod actions;
mod effects;
mod results;
mod setup;
mod tools;
