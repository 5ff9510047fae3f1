//! Tests of this implementation that the black-box conformance suite cannot hold: they look inside the store, kill
//! processes, or check our exact bytes.
//!
//! Each module covers one subject, and [`support`] has what they share. A test that needs root or another program is
//! marked `#[ignore]` with the reason, and `.ci/run` runs those too.

mod ageing;
mod agents;
mod architecture;
mod contention;
mod convergence;
mod corrupt_updates;
mod doctor;
mod durability;
mod formats;
mod generators;
mod git;
mod held_locks;
mod large_inputs;
mod loro_pitfalls;
mod manual;
mod migration;
mod official_suite;
mod reference_servers;
mod relay;
mod sdk_clients;
mod setup;
mod simulation;
mod snapshots;
mod soak;
mod store_files;
mod support;
mod terminal;
mod trackers;
mod unwritable_disks;
mod web;
