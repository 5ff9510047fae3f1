//! Tells sessions that a log has grown. It passes on no entries: each session reads
//! the database at its client's pace, so a slow reader costs no memory.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use braid_log::wire::LogAddress;

#[derive(Default)]
pub struct Hub {
    readers: Mutex<HashMap<LogAddress, HashMap<usize, Arc<Due>>>>,
    trust: Mutex<CancellationToken>,
}

/// The logs that one session has yet to read, in turn.
#[derive(Default)]
pub struct Due {
    logs: Mutex<(VecDeque<LogAddress>, HashSet<LogAddress>)>,
    added: Notify,
}

impl Hub {
    pub fn follow(&self, log: LogAddress, reader: &Arc<Due>) {
        self.readers.lock().entry(log).or_default().insert(Arc::as_ptr(reader).addr(), reader.clone());
    }

    pub fn leave(&self, log: LogAddress, reader: &Arc<Due>) {
        let mut readers = self.readers.lock();
        let of_log = readers.entry(log).or_default();
        of_log.remove(&Arc::as_ptr(reader).addr());
        if of_log.is_empty() {
            readers.remove(&log);
        }
    }

    pub fn grew(&self, log: LogAddress) {
        self.readers.lock().get(&log).into_iter().flat_map(HashMap::values).for_each(|reader| reader.add(log));
    }

    /// For when word of some appends may have been missed.
    pub fn any_may_have_grown(&self) {
        self.readers.lock().iter().for_each(|(log, readers)| readers.values().for_each(|reader| reader.add(*log)));
    }

    /// Fires when what a session has seen of the database can no longer be trusted.
    pub fn trust(&self) -> CancellationToken {
        self.trust.lock().clone()
    }

    /// The database may come back from a backup, so every client must open its logs again.
    pub fn lost_database(&self) {
        std::mem::take(&mut *self.trust.lock()).cancel();
    }
}

impl Due {
    pub fn add(&self, log: LogAddress) {
        let (queue, queued) = &mut *self.logs.lock();
        if queued.insert(log) {
            queue.push_back(log);
            self.added.notify_one();
        }
    }

    pub fn take(&self) -> Option<LogAddress> {
        let (queue, queued) = &mut *self.logs.lock();
        queue.pop_front().inspect(|log| _ = queued.remove(log))
    }

    pub async fn any(&self) {
        while self.logs.lock().0.is_empty() {
            self.added.notified().await;
        }
    }
}
