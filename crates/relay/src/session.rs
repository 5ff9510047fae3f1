//! One client's conversation with the relay, with no socket: frames in, frames out.

use std::collections::HashMap;
use std::sync::Arc;

use super::hub::Due;
use super::metrics::Metrics;
use super::storage::{Frame, Job, Storage, fills_a_page};
use braid_log::wire::{self, Hello, Hex, LogAddress, RefusalCode, Refused, Reply, Request};

const MOST_LOGS: usize = 1024;

#[derive(Clone, Copy)]
pub struct Limits {
    pub entry_bytes: usize,
    pub log_bytes: i64,
}

/// What all sessions share.
pub struct Relay {
    pub(super) storage: Storage,
    pub(super) limits: Limits,
    pub(super) metrics: Metrics,
}

impl Relay {
    pub fn new(storage: Storage, limits: Limits) -> Arc<Self> {
        Arc::new(Self { storage, limits, metrics: Metrics::default() })
    }
}

/// Each method's error is a refusal that ends the connection.
pub struct Session {
    relay: Arc<Relay>,
    challenge: Hex<32>,
    /// The last entry sent from each log that the client has proved its key to.
    open: HashMap<LogAddress, i64>,
    due: Arc<Due>,
}

impl Session {
    /// A session, and the frame that greets its client.
    pub fn start(relay: Arc<Relay>) -> (Self, Vec<u8>) {
        let challenge = Hex(rand::random());
        let hello = Hello { relay: relay.storage.id, challenge, max_entry_bytes: relay.limits.entry_bytes };
        (Self { relay, challenge, open: HashMap::new(), due: Arc::default() }, wire::encode(&Reply::Hello(hello), &[]))
    }

    pub async fn answer(&mut self, frame: &[u8]) -> Result<Vec<Vec<u8>>, Refused> {
        let (request, body) =
            wire::decode(frame).map_err(|error| Refused::new(RefusalCode::Malformed, error.message))?;
        let frames = self.run(self.authorise(request, body)?).await?;
        let Relay { storage, metrics, .. } = &*self.relay;
        for (reply, _) in &frames {
            match reply {
                Reply::Opened(opened) => {
                    self.open.insert(opened.log, opened.after);
                    storage.hub.follow(opened.log, &self.due);
                    self.due.add(opened.log);
                }
                Reply::Appended { log, fresh: true, .. } => {
                    metrics.appends.add(1);
                    metrics.appended_bytes.add(body.len());
                    storage.hub.grew(*log);
                }
                Reply::Refused(_) => metrics.refusals.add(1),
                _ => {}
            }
        }
        Ok(encoded(frames))
    }

    /// Waits until [`Session::next_page`] may have something.
    pub async fn has_news(&self) {
        self.due.any().await;
    }

    /// Some entries that the client has not been sent, or `None` if no log has grown.
    pub async fn next_page(&mut self) -> Result<Option<Vec<Vec<u8>>>, Refused> {
        let Some((log, after)) = self.due.take().and_then(|log| Some((log, *self.open.get(&log)?))) else {
            return Ok(None);
        };
        let page = self.run(Job::Read { log, after }).await?;
        if let Some((Reply::Entry { seq, .. }, _)) = page.last() {
            self.open.insert(log, *seq);
        }
        if fills_a_page(&page) {
            self.due.add(log);
        }
        Ok(Some(encoded(page)))
    }

    fn authorise(&self, request: Request, body: &[u8]) -> Result<Job, Refused> {
        let Limits { entry_bytes, log_bytes } = self.relay.limits;
        let (log, is_proved) = match request {
            Request::Open { log, proof, .. } => (log, wire::verifies(proof, self.challenge, log)),
            Request::Append(wire::Append { log, .. }) | Request::Trim { log, .. } => {
                (log, self.open.contains_key(&log))
            }
        };
        if !is_proved {
            return Err(Refused::new(RefusalCode::Unauthorised, "the log must be opened with a proof by its key"));
        }
        if self.open.len() == MOST_LOGS && !self.open.contains_key(&log) {
            return Err(Refused::new(RefusalCode::TooManyLogs, format!("a connection may have {MOST_LOGS} logs open")));
        }
        if body.len() > entry_bytes {
            return Err(self.too_large());
        }
        Ok(match request {
            Request::Open { after, chain, .. } => Job::Open { log, after, chain },
            Request::Append(append) => Job::Append { append, body: body.to_vec(), quota: log_bytes },
            Request::Trim { through, .. } => Job::Trim { log, through },
        })
    }

    pub(super) fn too_large(&self) -> Refused {
        Refused::new(RefusalCode::TooLarge, format!("an entry may have {} bytes", self.relay.limits.entry_bytes))
    }

    async fn run(&self, job: Job) -> Result<Vec<Frame>, Refused> {
        let outcome = self.relay.storage.run(job).await;
        outcome.map_err(|_| Refused::new(RefusalCode::Unavailable, "the relay's database is not available"))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.open.keys().for_each(|log| self.relay.storage.hub.leave(*log, &self.due));
    }
}

fn encoded(frames: Vec<Frame>) -> Vec<Vec<u8>> {
    frames.into_iter().map(|(reply, body)| wire::encode(&reply, &body)).collect()
}
