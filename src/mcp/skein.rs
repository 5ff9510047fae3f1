//! [`ServedSkein`], the skein behind a server, and the order in which requests get to use its store.

use std::sync::Arc;

use braid_base::error::Result;
use braid_core::DocId;
use braid_tracker::config::AgentOrigin;
use braid_tracker::ops::catalog::Tier;
use braid_tracker::ops::{Session, SessionOpener};
use braid_tracker::store::{LONG_WAIT, Store, WaitIndicator};
use tokio::sync::Mutex;

use super::blocking::run_blocking;
use super::subscriptions::Subscriptions;

/// How many times in each [`LONG_WAIT`] a waiting query checks whether the running call has stalled.
const CHECKS_PER_LONG_WAIT: u32 = 10;

/// An open skein, shared by all of a server's clients.
pub(super) struct ServedSkein {
    /// The lock is fair, so pipelined calls run in the order in which they came.
    session: Arc<Mutex<Session>>,
    /// Shows when the call that has `session` is waiting for another process or for the relay.
    wait_indicator: WaitIndicator,
    /// Opens another session, so that a query need not wait behind a stalled call.
    opener: SessionOpener,
    /// The clients that want to know when the skein changes.
    pub subscriptions: Arc<Subscriptions>,
    /// The secret that must stay out of every reply, and out of every call to another person's tool.
    pub doc_id: DocId,
}

impl ServedSkein {
    /// Takes over a session, and opens a second connection to its store for the subscriptions.
    pub(super) fn new(session: Session) -> Result<Self> {
        let second_connection = Store::open(&session.config.store_folder)?;
        let subscriptions = Subscriptions::new(second_connection, session.sync_handle().cloned());
        Ok(Self {
            wait_indicator: session.wait_indicator().clone(),
            opener: session.opener(),
            subscriptions: Arc::new(subscriptions),
            doc_id: session.config.doc_id.value.clone(),
            session: Arc::new(Mutex::new(session)),
        })
    }

    /// Runs `work` for the client `origin` on a blocking thread, once the calls before it have finished.
    ///
    /// There is one exception. If the running call has waited [`LONG_WAIT`] for another process or for the relay, a
    /// query does not wait for it, and runs on a new session of its own.
    pub(super) async fn run_in_turn<T: Send + 'static>(
        &self,
        tier: Tier,
        origin: AgentOrigin,
        work: impl FnOnce(&mut Session) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let work = move |session: &mut Session| {
            session.config.set_agent_origin(origin);
            work(session)
        };
        let may_go_ahead = tier == Tier::Query;
        tokio::select! {
            // Try the lock first, so that a query goes ahead only if the shared session is busy.
            biased;
            mut session = self.session.clone().lock_owned() => {
                run_blocking(move || work(&mut session)).await
            }
            () = self.until_stalled(), if may_go_ahead => {
                let opener = self.opener.clone();
                run_blocking(move || work(&mut opener.open()?)).await
            }
        }
    }

    /// Returns once the call that has the session has waited long for another process or for the relay.
    async fn until_stalled(&self) {
        while !self.wait_indicator.is_long() {
            tokio::time::sleep(LONG_WAIT / CHECKS_PER_LONG_WAIT).await;
        }
    }
}
