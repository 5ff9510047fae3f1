//! Tests of this implementation that the black-box conformance suite cannot hold:
//! they look inside the store, kill processes, or pin our exact bytes.

mod architecture;
mod clients;
mod contention;
mod convergence;
mod cramped_disks;
mod doctor;
mod durability;
mod formats;
mod generators;
mod malformed;
mod manual;
mod official_suite;
mod reference_servers;
mod relay;
mod scale;
mod simulation;
mod snapshots;
mod soak;
mod store_files;
mod support;
mod terminal;
mod traps;
mod waits;
mod web;
