//! Five replicas and a relay, all real but for the sockets, under seeded schedules of writes, claims and faults.
//!
//! Whenever a write or a claim is confirmed, a replica that knows only the relay must have it, and no two claims may be
//! confirmed for one slot. At the end, when the faults are over, all the exports must be the same and must hold every
//! write.
//!
//! `BRAID_SCHEDULES=10000 cargo test --release --test product simulation` runs more than the usual number of schedules.
//!
//! The same schedules run with a git remote in place of the relay, and there kill processes in the middle of a push.
//! They run the real `git` and so are slower. `BRAID_GIT_SCHEDULES` says how many to run.

mod claims;
mod network;
mod process;
mod schedule;
mod server;
mod writes;

use std::collections::BTreeSet;

use rayon::prelude::*;

use schedule::{Event, Schedule};
use server::ServerKind;

#[test]
fn replicas_agree_and_lose_no_write_whatever_goes_wrong() {
    run_schedules(ServerKind::Relay, "BRAID_SCHEDULES", 200);
}

#[test]
fn so_do_replicas_that_sync_through_git() {
    run_schedules(ServerKind::Git, "BRAID_GIT_SCHEDULES", 12);
}

/// Runs as many schedules as a variable says, or else the usual number.
fn run_schedules(kind: ServerKind, variable: &str, usual_count: u64) {
    let schedule_count = std::env::var(variable).map_or(usual_count, |count| count.parse().unwrap());

    let seeds = (0..schedule_count).into_par_iter();
    let events: BTreeSet<Event> = seeds.flat_map_iter(|seed| Schedule::new(kind, seed).run()).collect();

    // A schedule that passes proves nothing about a fault that never happened.
    assert_eq!(events, Event::all_with(kind));
}
