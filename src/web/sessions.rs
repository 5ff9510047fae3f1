//! [`SessionPool`] lends each request a session of its own, so that no page waits for another.

use braid_base::error::Result;
use braid_tracker::ops::{Session, SessionOpener};
use parking_lot::Mutex;

/// A browser makes no more requests than this at once.
const MAX_IDLE_SESSIONS: usize = 6;

/// Sessions on one skein. They share its connection to the relay.
pub(super) struct SessionPool {
    opener: SessionOpener,
    idle: Mutex<Vec<Session>>,
}

impl SessionPool {
    pub(super) fn new(first: Session) -> Self {
        Self { opener: first.opener(), idle: Mutex::new(vec![first]) }
    }

    /// Runs `work` with an idle session, or with a new one if all are in use.
    pub(super) fn lend<T>(&self, work: impl FnOnce(&mut Session) -> Result<T>) -> Result<T> {
        let idle_session = self.idle.lock().pop();
        let mut session = match idle_session {
            Some(session) => session,
            None => self.opener.open()?,
        };
        let result = work(&mut session);

        let mut idle = self.idle.lock();
        if idle.len() < MAX_IDLE_SESSIONS {
            idle.push(session);
        }
        result
    }
}
