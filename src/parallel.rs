//! Bulk work on every core, with its results taken in order on one.

use rayon::prelude::*;

use crate::error::Result;

const CHUNK: usize = 128;

/// Calls `take` with `work`'s result for each item, in order, on this thread. Other
/// threads do the `work` for one chunk while `take` goes through the chunk before.
pub fn pipeline<T: Send, U: Send>(
    mut items: impl Iterator<Item = T>,
    work: impl Fn(T) -> U + Sync,
    mut take: impl FnMut(U) -> Result<()>,
) -> Result<()> {
    let mut done = Vec::new();
    loop {
        let chunk: Vec<T> = items.by_ref().take(CHUNK).collect();
        let earlier = std::mem::take(&mut done);
        // The last few items are not worth another thread, and a small job starts none.
        if chunk.len() < CHUNK {
            return earlier.into_iter().chain(chunk.into_iter().map(work)).try_for_each(take);
        }
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| done = chunk.into_par_iter().map(&work).collect());
            earlier.into_iter().try_for_each(&mut take)
        })?;
    }
}
