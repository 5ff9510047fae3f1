//! Bulk work on every core, with its results taken in order on one.

use rayon::prelude::*;

use crate::error::Result;

const CHUNK: usize = 128;
/// A chunk ends early at this size, so that few large items are in memory at once.
const CHUNK_BYTES: usize = 4 << 20;

/// Calls `take` with `work`'s result for each item, in order, on this thread. Other
/// threads do the `work` for one chunk while `take` goes through the chunk before.
pub fn pipeline<T: Send, U: Send>(
    items: impl Iterator<Item = T>,
    work: impl Fn(T) -> U + Sync,
    take: impl FnMut(U) -> Result<()>,
) -> Result<()> {
    sized_pipeline(items, |_| 0, work, take)
}

/// A [`pipeline`] for items that may be large. `size` gives the bytes of one.
pub fn sized_pipeline<T: Send, U: Send>(
    mut items: impl Iterator<Item = T>,
    size: impl Fn(&T) -> usize,
    work: impl Fn(T) -> U + Sync,
    mut take: impl FnMut(U) -> Result<()>,
) -> Result<()> {
    let mut done = Vec::new();
    loop {
        let earlier = std::mem::take(&mut done);
        let mut chunk = Vec::new();
        let mut bytes = 0;
        while chunk.len() < CHUNK && bytes < CHUNK_BYTES {
            let Some(item) = items.next() else {
                // The last few items are not worth another thread, and a small job starts none.
                return earlier.into_iter().chain(chunk.into_iter().map(work)).try_for_each(take);
            };
            bytes += size(&item);
            chunk.push(item);
        }
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| done = chunk.into_par_iter().map(&work).collect());
            earlier.into_iter().try_for_each(&mut take)
        })?;
    }
}
