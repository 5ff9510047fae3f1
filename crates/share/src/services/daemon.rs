//! The [`Daemon`] is `braid node run`. It renews offers, stays connected to relays, and has requests run.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::mem;
use std::sync::Arc;
use std::time::{self, Duration};

use braid_base::error::{Result, UserError};
use braid_core::Time;
use braid_log::WarningSink;
use tokio_util::sync::CancellationToken;

use super::mail::Mailer;
use super::requests;
use super::worker::{CallWorker, Timeouts, WorkerHandle, WorkerKey};
use crate::model::capability::Capability;
use crate::model::limits::{OFFER_LIFETIME, RENEWAL_AGE};
use crate::model::request::{Outcome, Request, Stage, Status};
use crate::store::{Node, PRESENCE_LOCK, StoreResult, Tx};

/// How often offers and connections are looked after.
const MAINTENANCE_INTERVAL: Duration = Duration::from_secs(10);
/// How long a stopping daemon waits for the calls that are running.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(2);

/// The lock that keeps out a second daemon.
const EXCLUSION_LOCK: &str = "daemon";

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
    /// The requests that await approval, and that the owner has been told of.
    reported_request_ids: HashSet<String>,
    /// Cancelled on SIGTERM or Ctrl-C.
    stop: CancellationToken,
    _exclusion_lock: File,
    /// `None` once the daemon takes no more requests.
    presence_lock: Option<File>,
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
            reported_request_ids: HashSet::new(),
            stop,
            _exclusion_lock: exclusion_lock,
            presence_lock: Some(presence_lock),
        };

        daemon.node.write_and_announce(abandon_running_calls)?;
        daemon.maintain()?;
        daemon.mailer.send_and_receive()?;
        Ok(daemon)
    }

    /// Answers requests until SIGTERM or Ctrl-C.
    ///
    /// Running calls then get a moment to finish. Any that do not are ended as `unknown`, and the answers are sent.
    /// `on_awaiting_approval` is called once with the id of each request that waits for the owner.
    pub fn run(mut self, on_awaiting_approval: impl Fn(&Node, &str)) -> Result<()> {
        self.serve_until_stopped(&on_awaiting_approval)?;

        self.wait_for_running_calls()?;
        // With the lock gone, the announcement tells callers that the node has stopped.
        self.presence_lock.take();
        self.node.write_and_announce(abandon_running_calls)?;
        self.mailer.send_and_receive()?;
        Ok(())
    }

    /// Dispatches requests after every write to the store, and after every round of maintenance.
    fn serve_until_stopped(&mut self, on_awaiting_approval: &dyn Fn(&Node, &str)) -> Result<()> {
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
                dispatch_error = self.dispatch(on_awaiting_approval).err();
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
    fn dispatch(&mut self, on_awaiting_approval: &dyn Fn(&Node, &str)) -> Result<()> {
        self.mailer.start_delivery()?;

        let (open_requests, now) = self.node.read(open_requests_and_time)?;
        self.report_awaited_approvals(&open_requests, on_awaiting_approval);

        for request in open_requests.iter().filter(|request| request.needs_work(&now)) {
            let worker = match self.workers.entry(WorkerKey::of(request)) {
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

    /// Reports each request that has come to await approval since the last time.
    fn report_awaited_approvals(&mut self, open_requests: &[Request], on_awaiting_approval: &dyn Fn(&Node, &str)) {
        let reported_before = mem::take(&mut self.reported_request_ids);
        for request in open_requests.iter().filter(|request| request.stage == Some(Stage::AwaitingApproval)) {
            if !reported_before.contains(&request.id) {
                on_awaiting_approval(&self.node, &request.id);
            }
            self.reported_request_ids.insert(request.id.clone());
        }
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

fn open_requests_and_time(tx: &Tx<'_>) -> StoreResult<(Vec<Request>, Time)> {
    Ok((tx.open_received_requests()?, tx.now.clone()))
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
