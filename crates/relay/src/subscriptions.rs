//! Tells sessions that a log which they have open has grown.
//!
//! No entries pass through here. Each session reads the database at its client's pace, so a slow client costs no
//! memory.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use braid_log::wire::LogAddress;
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

/// Which sessions have which logs open.
#[derive(Default)]
pub(crate) struct Subscriptions {
    by_log: Mutex<HashMap<LogAddress, Subscribers>>,
    database_lost: Mutex<CancellationToken>,
}

/// The sessions that have one log open, each under its [`subscriber_key`].
type Subscribers = HashMap<usize, Arc<UnreadLogs>>;

/// A number that identifies a session: the address of its queue in memory.
fn subscriber_key(subscriber: &Arc<UnreadLogs>) -> usize {
    Arc::as_ptr(subscriber).addr()
}

impl Subscriptions {
    /// From now on, `log` is added to the subscriber's queue whenever it grows.
    pub(crate) fn subscribe(&self, log: LogAddress, subscriber: &Arc<UnreadLogs>) {
        let mut by_log = self.by_log.lock();
        let subscribers = by_log.entry(log).or_default();
        subscribers.insert(subscriber_key(subscriber), subscriber.clone());
    }

    pub(crate) fn unsubscribe(&self, log: LogAddress, subscriber: &Arc<UnreadLogs>) {
        let mut by_log = self.by_log.lock();
        let Some(subscribers) = by_log.get_mut(&log) else {
            return;
        };
        subscribers.remove(&subscriber_key(subscriber));
        if subscribers.is_empty() {
            by_log.remove(&log);
        }
    }

    /// Tells the sessions that have this log open that it has a new entry.
    pub(crate) fn notify_grown(&self, log: LogAddress) {
        let by_log = self.by_log.lock();
        let Some(subscribers) = by_log.get(&log) else {
            return;
        };
        for subscriber in subscribers.values() {
            subscriber.push(log);
        }
    }

    /// Makes every session check all its open logs for new entries. This is for when notifications of another relay's
    /// appends may have been missed.
    pub(crate) fn notify_all(&self) {
        for (log, subscribers) in self.by_log.lock().iter() {
            for subscriber in subscribers.values() {
                subscriber.push(*log);
            }
        }
    }

    /// A token that is cancelled the next time that the database is lost.
    pub(crate) fn database_lost_token(&self) -> CancellationToken {
        self.database_lost.lock().clone()
    }

    /// Ends every connection. The database may come back from a backup, so clients must open their logs again.
    pub(crate) fn notify_database_lost(&self) {
        let mut token = self.database_lost.lock();
        token.cancel();
        *token = CancellationToken::new();
    }
}

/// The logs that may have entries which one session has not sent yet. They take turns, so a busy log starves no other.
#[derive(Default)]
pub(crate) struct UnreadLogs {
    queue: Mutex<UniqueQueue>,
    pushed: Notify,
}

/// A queue that holds each log at most once.
#[derive(Default)]
struct UniqueQueue {
    order: VecDeque<LogAddress>,
    members: HashSet<LogAddress>,
}

impl UnreadLogs {
    /// Puts a log at the back of the queue, unless it is in the queue already.
    pub(crate) fn push(&self, log: LogAddress) {
        let mut queue = self.queue.lock();
        let is_new = queue.members.insert(log);
        if is_new {
            queue.order.push_back(log);
            self.pushed.notify_one();
        }
    }

    /// Takes the log that has waited longest.
    pub(crate) fn pop(&self) -> Option<LogAddress> {
        let mut queue = self.queue.lock();
        let log = queue.order.pop_front()?;
        queue.members.remove(&log);
        Some(log)
    }

    pub(crate) async fn wait_until_not_empty(&self) {
        while self.queue.lock().order.is_empty() {
            self.pushed.notified().await;
        }
    }
}
