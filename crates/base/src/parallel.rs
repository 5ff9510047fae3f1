//! Bulk work on every core, with its results consumed in order on the calling thread.

use std::mem;

use rayon::prelude::*;

use crate::error::Result;

/// How many items are handed to the other threads at once.
const CHUNK_ITEMS: usize = 128;
/// A chunk ends early at this size, so that few large items are in memory at once.
const CHUNK_BYTES: usize = 4 << 20;

/// Calls `consume` with the result of `work` for each item, in order, and stops at its first error.
///
/// Other threads do the `work` for one chunk of items while this one consumes the chunk before.
pub fn map_in_order<T: Send, U: Send>(
    items: impl Iterator<Item = T>,
    work: impl Fn(T) -> U + Sync,
    consume: impl FnMut(U) -> Result<()>,
) -> Result<()> {
    map_sized_in_order(items, |_| 0, work, consume)
}

/// As [`map_in_order`], for items that may be large. `size_of` gives the size of one item in bytes, which is used to
/// limit the size of a chunk.
pub fn map_sized_in_order<T: Send, U: Send>(
    items: impl Iterator<Item = T>,
    size_of: impl Fn(&T) -> usize,
    work: impl Fn(T) -> U + Sync,
    mut consume: impl FnMut(U) -> Result<()>,
) -> Result<()> {
    let mut items = items.fuse();
    let mut results = Vec::new();
    loop {
        let previous_results = mem::take(&mut results);
        match next_chunk(&mut items, &size_of) {
            // A few items are not worth another thread, so a small job starts none.
            Chunk::Last(chunk) if previous_results.is_empty() || chunk.is_empty() => {
                previous_results.into_iter().try_for_each(&mut consume)?;
                return chunk.into_iter().map(work).try_for_each(consume);
            }
            Chunk::Full(chunk) | Chunk::Last(chunk) => rayon::in_place_scope(|scope| {
                scope.spawn(|_| results = chunk.into_par_iter().map(&work).collect());
                previous_results.into_iter().try_for_each(&mut consume)
            })?,
        }
    }
}

enum Chunk<T> {
    /// It reached a limit, and more items may follow.
    Full(Vec<T>),
    /// The items ran out. It may be empty.
    Last(Vec<T>),
}

/// Takes items until the chunk reaches `CHUNK_ITEMS` or `CHUNK_BYTES`, or the items run out.
fn next_chunk<T>(items: &mut impl Iterator<Item = T>, size_of: impl Fn(&T) -> usize) -> Chunk<T> {
    let mut chunk = Vec::new();
    let mut bytes = 0;
    while chunk.len() < CHUNK_ITEMS && bytes < CHUNK_BYTES {
        let Some(item) = items.next() else {
            return Chunk::Last(chunk);
        };
        bytes += size_of(&item);
        chunk.push(item);
    }
    Chunk::Full(chunk)
}
