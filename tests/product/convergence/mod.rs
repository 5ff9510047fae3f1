//! Property tests of real stores: replicas that exchange updates end up the same, and an index says what the rules say.

mod exchange;
mod index_rules;
mod model;
mod replica;
