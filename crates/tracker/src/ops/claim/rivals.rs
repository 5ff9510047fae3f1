//! Keeps contenders that name no strand from all bidding for the same one, which only one in each round trip would get.
//!
//! This only saves time. The relay decides between bids in any case, so a file that cannot be made is no error.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use braid_base::error::Result;
use braid_core::Strand;
use braid_system::files::{age, private_file};
use rand::seq::SliceRandom;

use crate::store::{LONG_WAIT, Reader, Selection};

/// How many more strands a contender picks among for each rival that it has seen after the first.
const STRANDS_PER_RIVAL: usize = 4;
/// No contender looks further down the queue than this.
const MAX_CANDIDATES: usize = 256;
/// How many hex digits of a hash of the strand's id go in a reservation's name.
const ID_HASH_DIGITS: usize = 16;

/// What one contender knows of the others.
pub(super) struct Rivals {
    store_folder: PathBuf,
    /// How many entries reached the log while its bids were losing. Each may be a rival's.
    seen: usize,
    reservation: Option<Reservation>,
}

/// A locked file that tells other processes on this store that a strand is being bid for.
struct Reservation {
    path: PathBuf,
    _lock: File,
}

impl Rivals {
    pub fn new(store_folder: &Path) -> Self {
        Self { store_folder: store_folder.to_owned(), seen: 0, reservation: None }
    }

    /// Notes a lost bid, during which the log grew by this many entries.
    pub fn record_loss(&mut self, new_entries: usize) {
        self.seen = self.seen.saturating_add(new_entries);
    }

    /// Picks a strand to bid for, and reserves it. With no rivals, that is the first of `claimable`.
    ///
    /// It passes over strands that others on this store have reserved, unless there are no more. After a loss among
    /// several rivals it picks at random among the first few, but never one that is less urgent than the first.
    pub fn pick(&mut self, store: &Reader<'_>, claimable: &Selection) -> Result<Option<Strand>> {
        self.reservation = None;
        let spread = self.seen.saturating_sub(1).saturating_mul(STRANDS_PER_RIVAL).clamp(1, MAX_CANDIDATES);

        let mut wanted = spread;
        loop {
            let mut candidates = store.first_strands(claimable, wanted)?;
            shuffle_most_urgent(&mut candidates, spread);
            for (index, candidate) in candidates.iter().enumerate() {
                if self.reserve_if_free(&candidate.id) {
                    return Ok(Some(candidates.swap_remove(index)));
                }
            }

            if candidates.len() < wanted || wanted >= MAX_CANDIDATES {
                return Ok(candidates.into_iter().next());
            }
            wanted *= 2;
        }
    }

    /// Returns whether no other process on this store is bidding for the strand. If none is, it tries to reserve it.
    ///
    /// Another's reservation counts for `LONG_WAIT` at most, since a process that is suspended keeps its locks.
    fn reserve_if_free(&mut self, id: &str) -> bool {
        let id_hash = blake3::hash(id.as_bytes()).to_hex();
        let path = self.store_folder.join(format!("bid-{}", &id_hash[..ID_HASH_DIGITS]));
        let Ok(file) = private_file(&path) else {
            return true;
        };
        match file.try_lock() {
            Ok(()) => {
                self.reservation = Some(Reservation { path, _lock: file });
                true
            }
            Err(TryLockError::WouldBlock) => age(file.metadata()).is_some_and(|age| age > LONG_WAIT),
            Err(TryLockError::Error(_)) => true,
        }
    }
}

/// Shuffles those of the first `count` strands that have the first one's priority.
fn shuffle_most_urgent(queue: &mut [Strand], count: usize) {
    let most_urgent = queue.iter().take(count).take_while(|strand| strand.priority == queue[0].priority).count();
    queue[..most_urgent].shuffle(&mut rand::rng());
}

impl Drop for Reservation {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}
