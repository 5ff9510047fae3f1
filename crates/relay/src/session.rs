//! The relay's side of one connection, as a state machine with no socket: frames in, frames out.

use std::collections::HashMap;
use std::sync::Arc;

use braid_log::wire::{self, Hello, Hex, LogAddress, RefusalCode, Refused, Reply, Request};

use crate::metrics::Metrics;
use crate::storage::{Job, ReplyFrame, Storage, is_full_page};
use crate::subscriptions::UnreadLogs;

/// The most logs that one connection may have open.
const MAX_OPEN_LOGS: usize = 1024;

/// How much a relay will store.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The size of the largest entry.
    pub max_entry_bytes: usize,
    /// The most that one log may hold.
    pub max_log_bytes: i64,
}

/// What all sessions share.
pub struct Relay {
    pub(crate) storage: Storage,
    pub(crate) metrics: Metrics,
    limits: Limits,
}

impl Relay {
    /// A relay on this database, with no sessions yet.
    pub fn new(storage: Storage, limits: Limits) -> Arc<Self> {
        Arc::new(Self { storage, metrics: Metrics::default(), limits })
    }
}

/// One client's connection. The error of any method is a refusal after which the connection must end.
pub struct Session {
    relay: Arc<Relay>,
    /// What the client must sign to open a log.
    challenge: Hex<32>,
    /// The logs that the client has opened, each with the number of the last entry that the client was sent.
    open_logs: HashMap<LogAddress, i64>,
    unread_logs: Arc<UnreadLogs>,
}

impl Session {
    /// A new session, and the frame that greets its client.
    pub fn start(relay: Arc<Relay>) -> (Self, Vec<u8>) {
        let challenge = Hex(rand::random());
        let hello = Hello { relay: relay.storage.id, challenge, max_entry_bytes: relay.limits.max_entry_bytes };
        let greeting = wire::encode_frame(&Reply::Hello(hello), &[]);

        let session = Self { relay, challenge, open_logs: HashMap::new(), unread_logs: Arc::default() };
        (session, greeting)
    }

    /// Carries out the request in a client's frame, and returns the frames that answer it.
    pub async fn answer(&mut self, frame: &[u8]) -> Result<Vec<Vec<u8>>, Refused> {
        let (request, body) =
            wire::decode_frame(frame).map_err(|error| Refused::new(RefusalCode::Malformed, error.to_string()))?;
        self.check_allowed(&request, body)?;

        let job = match request {
            Request::Open { log, after, chain, .. } => Job::Open { log, after, chain },
            Request::Append(append) => {
                Job::Append { append, body: body.to_vec(), max_log_bytes: self.relay.limits.max_log_bytes }
            }
            Request::Trim { log, through } => Job::Trim { log, through },
        };
        let replies = self.run(job).await?;

        for reply in &replies {
            self.record_outcome(&reply.header, body.len());
        }
        Ok(encode_all(replies))
    }

    /// Waits until [`Session::next_page`] may have something to return.
    pub(crate) async fn wait_for_entries(&self) {
        self.unread_logs.wait_until_not_empty().await;
    }

    /// The frames of the next *page*: a limited run of one log's entries that the client has not been sent. `None` if
    /// no log has grown.
    pub async fn next_page(&mut self) -> Result<Option<Vec<Vec<u8>>>, Refused> {
        let Some(log) = self.unread_logs.pop() else {
            return Ok(None);
        };
        let Some(&last_sent) = self.open_logs.get(&log) else {
            return Ok(None);
        };
        let page = self.run(Job::Read { log, after: last_sent }).await?;

        if let Some(ReplyFrame { header: Reply::Entry { seq, .. }, .. }) = page.last() {
            self.open_logs.insert(log, *seq);
        }
        // The log may have more entries, so it goes to the back of the queue for another turn.
        if is_full_page(&page) {
            self.unread_logs.push(log);
        }
        Ok(Some(encode_all(page)))
    }

    /// Refuses a request unless the client has proved that it holds the log's key. An `open` proves that by signing the
    /// challenge, and any other request needs the log to be open. It also refuses a request that is past a limit.
    fn check_allowed(&self, request: &Request, body: &[u8]) -> Result<(), Refused> {
        let (log, has_proved_key) = match *request {
            Request::Open { log, proof, .. } => (log, wire::is_valid_proof(proof, self.challenge, log)),
            Request::Append(append) => (append.log, self.open_logs.contains_key(&append.log)),
            Request::Trim { log, .. } => (log, self.open_logs.contains_key(&log)),
        };
        if !has_proved_key {
            return Err(Refused::new(RefusalCode::Unauthorised, "the log must be opened with a proof by its key"));
        }
        if self.open_logs.len() == MAX_OPEN_LOGS && !self.open_logs.contains_key(&log) {
            let message = format!("a connection may have {MAX_OPEN_LOGS} logs open");
            return Err(Refused::new(RefusalCode::TooManyLogs, message));
        }
        if body.len() > self.relay.limits.max_entry_bytes {
            return Err(self.too_large_refusal());
        }
        Ok(())
    }

    pub(crate) fn too_large_refusal(&self) -> Refused {
        Refused::new(RefusalCode::TooLarge, format!("an entry may have {} bytes", self.relay.limits.max_entry_bytes))
    }

    /// Runs a job on the database. `Storage::run` logs the cause of a failure, and the client is not told it.
    async fn run(&self, job: Job) -> Result<Vec<ReplyFrame>, Refused> {
        let outcome = self.relay.storage.run(job).await;
        outcome.map_err(|_| Refused::new(RefusalCode::Unavailable, "the relay's database is not available"))
    }

    /// Updates the subscriptions and the metrics for a request that the database has answered with `reply`.
    fn record_outcome(&mut self, reply: &Reply, request_body_bytes: usize) {
        let subscriptions = &self.relay.storage.subscriptions;
        match reply {
            Reply::Opened(opened) => {
                self.open_logs.insert(opened.log, opened.after);
                subscriptions.subscribe(opened.log, &self.unread_logs);
                // The log may already have entries that the client lacks.
                self.unread_logs.push(opened.log);
            }
            Reply::Appended { log, fresh: true, .. } => {
                self.relay.metrics.count_append(request_body_bytes);
                subscriptions.notify_grown(*log);
            }
            Reply::Refused(_) => self.relay.metrics.count_refusal(),
            _ => {}
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        for log in self.open_logs.keys() {
            self.relay.storage.subscriptions.unsubscribe(*log, &self.unread_logs);
        }
    }
}

fn encode_all(frames: Vec<ReplyFrame>) -> Vec<Vec<u8>> {
    frames.into_iter().map(|frame| wire::encode_frame(&frame.header, &frame.body)).collect()
}
