//! Bulk work on every core, with its results consumed in order on the calling thread.

use std::collections::VecDeque;
use std::sync::mpsc;

use crate::error::Result;

/// A job with fewer items and bytes than these is not worth another thread, and so starts none.
const SMALL_JOB: Size = Size { items: 128, bytes: 4 << 20 };
/// How much is handed to another thread at once.
const CHUNK: Size = Size { items: 32, bytes: 512 << 10 };
/// How far the other threads may get ahead, for each of them. It keeps few large items in memory at once.
const LEAD_PER_THREAD: Size = Size { items: 128, bytes: 2 << 20 };

#[derive(Clone, Copy, Default)]
struct Size {
    items: usize,
    bytes: usize,
}

impl Size {
    fn is_below(self, limit: Self) -> bool {
        self.items < limit.items && self.bytes < limit.bytes
    }
}

/// Calls `consume` with the result of `work` for each item, in order, and stops at its first error.
///
/// Other threads do the `work` for later items while this one consumes the earlier ones.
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
    let (first_items, first_size) = take_up_to(SMALL_JOB, &mut items, &size_of);
    let mut items = first_items.into_iter().chain(items);
    // One of the pool's own threads must not wait for the others, since all of them might.
    if first_size.is_below(SMALL_JOB) || rayon::current_thread_index().is_some() {
        return items.map(work).try_for_each(consume);
    }

    let thread_count = rayon::current_num_threads();
    let max_lead = Size { items: LEAD_PER_THREAD.items * thread_count, bytes: LEAD_PER_THREAD.bytes * thread_count };
    let work = &work;

    rayon::in_place_scope(|scope| {
        // The size of each chunk that has been handed out, and where its results will come.
        let mut handed_out = VecDeque::new();
        let mut lead = Size::default();
        loop {
            // However large the chunks are, one is worked on while another is consumed.
            while lead.is_below(max_lead) || handed_out.len() < 2 {
                let (chunk, size) = take_up_to(CHUNK, &mut items, &size_of);
                if chunk.is_empty() {
                    break;
                }
                let (sender, receiver) = mpsc::channel::<Vec<U>>();
                // Sending fails only if `consume` has failed, and wants no more.
                scope.spawn(move |_| _ = sender.send(chunk.into_iter().map(work).collect()));
                handed_out.push_back((size, receiver));
                lead = Size { items: lead.items + size.items, bytes: lead.bytes + size.bytes };
            }

            let Some((size, receiver)) = handed_out.pop_front() else {
                return Ok(());
            };
            lead = Size { items: lead.items - size.items, bytes: lead.bytes - size.bytes };
            // No results come if `work` has panicked. The scope then passes that panic on.
            let Ok(results) = receiver.recv() else {
                return Ok(());
            };
            results.into_iter().try_for_each(&mut consume)?;
        }
    })
}

/// Takes items until they reach `limit`, or run out.
fn take_up_to<T>(limit: Size, items: &mut impl Iterator<Item = T>, size_of: impl Fn(&T) -> usize) -> (Vec<T>, Size) {
    let mut taken = Vec::new();
    let mut size = Size::default();
    while size.is_below(limit)
        && let Some(item) = items.next()
    {
        size.items += 1;
        size.bytes += size_of(&item);
        taken.push(item);
    }
    (taken, size)
}
