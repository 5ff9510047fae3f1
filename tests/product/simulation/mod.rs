//! Five replicas and a relay, all real but for the sockets, under seeded schedules of writes, claims and faults.
//!
//! Whenever a write or a claim is confirmed, a replica that knows only the relay must have it, and no two claims may be
//! confirmed for one slot. At the end, when the faults are over, all the exports must be the same and must hold every
//! write.
//!
//! `BRAID_SCHEDULES=10000 cargo test --release --test product simulation` runs more than the usual number of schedules.

mod claims;
mod network;
mod process;
mod schedule;
mod writes;

use std::collections::BTreeSet;

use rayon::prelude::*;

use schedule::{Event, Schedule};

const USUAL_SCHEDULE_COUNT: u64 = 200;

#[test]
fn replicas_agree_and_lose_no_write_whatever_goes_wrong() {
    let schedule_count = match std::env::var("BRAID_SCHEDULES") {
        Ok(count) => count.parse().unwrap(),
        Err(_) => USUAL_SCHEDULE_COUNT,
    };

    let seeds = (0..schedule_count).into_par_iter();
    let events: BTreeSet<Event> = seeds.flat_map_iter(|seed| Schedule::new(seed).run()).collect();

    // A schedule that passes proves nothing about a fault that never happened.
    assert_eq!(events, BTreeSet::from(Event::ALL));
}
