//! The [`Daemon`] is `braid node run`. It renews offers, stays connected to relays, and has requests run.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::File;
use std::sync::Arc;
use std::time::{self, Duration};

use braid_base::error::{Result, UserError};
use braid_core::Time;
use braid_log::WarningSink;
use jiff::SignedDuration;
use tokio_util::sync::CancellationToken;

use super::mail::Mailer;
use super::requests;
use super::worker::{CallWorker, Timeouts, WorkerHandle, WorkerKey};
use crate::model::capability::Capability;
use crate::model::limits::OFFER_LIFETIME;
use crate::model::request::{Outcome, Request, Status};
use crate::store::{Node, StoreResult, Tx};

/// How old an offer gets before it is renewed.
const RENEWAL_AGE: SignedDuration = SignedDuration::from_hours(1);
/// How often offers and connections are looked after.
const MAINTENANCE_INTERVAL: Duration = Duration::from_secs(10);
/// How long a stopping daemon waits for the calls that are running.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);

/// The lock that keeps out a second daemon.
const EXCLUSION_LOCK: &str = "daemon";
/// The lock that shows other processes that a daemon is running.
///
/// They test it by taking it for a moment. If it also served to keep out a second daemon, such a test could make a
/// starting daemon think that another was running.
const PRESENCE_LOCK: &str = "running";

/// Why a daemon cannot take a node over.
#[derive(Debug, thiserror::Error)]
enum StartError {
    #[error("this node is running already")]
    AlreadyRunning,
    #[error("another braid process is holding this node's lock")]
    PresenceLockHeld,
}

impl From<StartError> for UserError {
    fn from(error: StartError) -> Self {
        let hint = match error {
            StartError::AlreadyRunning => "one `braid node run` is enough",
            StartError::PresenceLockHeld => "resume or end any braid process that is suspended",
        };
        Self::new(error.to_string()).hint(hint)
    }
}

/// The one process that answers a node's requests. It logs its warnings with `tracing`.
pub struct Daemon {
    node: Node,
    mailer: Mailer,
    timeouts: Timeouts,
    workers: HashMap<WorkerKey, WorkerHandle>,
    /// Cancelled on SIGTERM or Ctrl-C.
    stop: CancellationToken,
    _exclusion_lock: File,
    _presence_lock: File,
}

impl Node {
    /// Whether a daemon is answering this node's requests. A daemon holds the presence lock for as long as it runs.
    pub fn is_running(&self) -> bool {
        match self.open_lock_file(PRESENCE_LOCK) {
            Ok(file) => file.try_lock_shared().is_err(),
            Err(_) => false,
        }
    }
}

impl Daemon {
    /// Takes the daemon's locks, and catches up with what has happened since a daemon last ran.
    ///
    /// It ends the calls that an earlier daemon left running, renews old offers, and exchanges messages with relays.
    pub fn new(node: Node, timeouts: Timeouts) -> Result<Self> {
        let exclusion_lock = node.open_lock_file(EXCLUSION_LOCK)?;
        exclusion_lock.try_lock().map_err(|_| StartError::AlreadyRunning)?;
        let presence_lock = node.lock(PRESENCE_LOCK)?.ok_or(StartError::PresenceLockHeld)?;

        let stop = braid_system::runtime::stop_token()?;
        let log_warning: WarningSink = Arc::new(|warning| tracing::warn!("{warning}"));
        let daemon = Self {
            mailer: Mailer::new(node.clone(), log_warning)?,
            node,
            timeouts,
            workers: HashMap::new(),
            stop,
            _exclusion_lock: exclusion_lock,
            _presence_lock: presence_lock,
        };

        daemon.node.write(abandon_running_calls)?;
        daemon.maintain()?;
        daemon.mailer.send_and_receive()?;
        Ok(daemon)
    }

    /// Answers requests until SIGTERM or Ctrl-C.
    ///
    /// Running calls then get a moment to finish. Any that do not are ended as `unknown`, and the answers are sent.
    pub fn run(mut self) -> Result<()> {
        self.serve_until_stopped()?;

        self.wait_for_running_calls()?;
        self.node.write(abandon_running_calls)?;
        self.mailer.send_and_receive()?;
        Ok(())
    }

    /// Dispatches requests after every write to the store, and after every round of maintenance.
    fn serve_until_stopped(&mut self) -> Result<()> {
        let mut version = self.node.store_version()?;
        let mut dispatched_version = None;
        let mut last_maintenance = time::Instant::now();

        while !self.stop.is_cancelled() {
            let mut maintenance_error = None;
            let mut dispatch_error = None;

            let is_maintenance_due = last_maintenance.elapsed() >= MAINTENANCE_INTERVAL;
            if is_maintenance_due {
                last_maintenance = time::Instant::now();
                maintenance_error = self.maintain().err();
            }
            if is_maintenance_due || dispatched_version != Some(version) {
                dispatched_version = Some(version);
                dispatch_error = self.dispatch().err();
            }

            // A full disk or a locked store may clear up, so the daemon goes on. The next maintenance tries again.
            if let Some(error) = maintenance_error.or(dispatch_error) {
                tracing::warn!("{}", error.message);
            }
            version = self.node.wait_for_write(version)?;
        }
        Ok(())
    }

    /// Renews every offer if any is due, and connects to the relays that the peers now use.
    fn maintain(&self) -> Result<()> {
        if self.node.read(is_any_offer_due_for_renewal)? {
            self.node.write_and_announce(renew_offers)?;
        }
        self.mailer.connect_to_all_relays()
    }

    /// Starts to send the queued messages, and wakes the worker of each request that needs work.
    ///
    /// A worker is started when its first request is seen.
    fn dispatch(&mut self) -> Result<()> {
        self.mailer.start_delivery()?;

        for request in self.node.read(requests_needing_work)? {
            let worker = match self.workers.entry(WorkerKey::of(&request)) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let worker = CallWorker::new(self.node.clone(), entry.key().clone(), self.timeouts);
                    entry.insert(worker.spawn(self.stop.clone())?)
                }
            };
            worker.wake();
        }
        Ok(())
    }

    /// Waits until no call is running, for [`SHUTDOWN_GRACE`] at most.
    fn wait_for_running_calls(&self) -> Result<()> {
        let deadline = time::Instant::now() + SHUTDOWN_GRACE;
        let mut version = self.node.store_version()?;

        while time::Instant::now() < deadline {
            let open_requests = self.node.read(|tx| tx.open_received_requests())?;
            if !open_requests.iter().any(Request::is_running) {
                break;
            }
            version = self.node.wait_for_write(version)?;
        }
        Ok(())
    }
}

fn requests_needing_work(tx: &Tx<'_>) -> StoreResult<Vec<Request>> {
    let mut requests = tx.open_received_requests()?;
    requests.retain(|request| request.needs_work(&tx.now));
    Ok(requests)
}

/// Ends each running call as `unknown`. Such a call may have had its effect, so it is never tried again.
fn abandon_running_calls(tx: &Tx<'_>) -> StoreResult<()> {
    let reason = "the owner's node stopped during the call, which may or may not have taken effect";
    for request in tx.open_received_requests()? {
        if request.is_running() {
            requests::end(tx, request, Outcome::failure(Status::Unknown, reason))?;
        }
    }
    Ok(())
}

fn is_any_offer_due_for_renewal(tx: &Tx<'_>) -> StoreResult<bool> {
    let capabilities = tx.all::<Capability>()?;
    Ok(capabilities.iter().any(|capability| is_due_for_renewal(capability, &tx.now)))
}

/// Whether the capability's offer is older than [`RENEWAL_AGE`].
///
/// An offer that seems to have been made in the future is due too. That happens when the clock has been set back.
fn is_due_for_renewal(capability: &Capability, now: &Time) -> bool {
    let Some(expires_at) = &capability.expires_at else {
        return false;
    };
    let made_at = expires_at.instant() - OFFER_LIFETIME;
    let age = now.instant() - made_at;
    age > RENEWAL_AGE || age.is_negative()
}

fn renew_offers(tx: &Tx<'_>) -> StoreResult<()> {
    for mut capability in tx.published_capabilities()? {
        capability.expires_at = Some(tx.expiry_of_new_offer()?);
        tx.put(&capability)?;
    }
    Ok(())
}
