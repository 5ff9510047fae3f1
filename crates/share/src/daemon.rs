//! `braid node run`: renews offers, and runs the calls that pass the gate.

use std::collections::HashMap;
use std::fs::File;
use std::sync::Arc;
use std::time::{Duration, Instant as Clock};

use braid_base::error::{Result, UserError};
use braid_core::{Instant, Time};
use braid_log::WarningSink;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::capability::Capability;
use super::lane::{CallWorker, Timeouts, wants_attention};
use super::limits::DAY;
use super::request::{Request, Status};
use super::signed::Id;
use super::{Mailer, Node, gate};

const RENEW_AFTER: Instant = Instant::from_hours(1);
const UPKEEP: Duration = Duration::from_secs(10);
/// How long a stopping node waits for the calls that are running.
const GRACE: Duration = Duration::from_secs(2);

pub struct Daemon {
    post: Mailer,
    timeouts: Timeouts,
    report: WarningSink,
    lanes: HashMap<(String, Id), Arc<Notify>>,
    stopping: CancellationToken,
    _locks: [File; 2],
}

impl Node {
    /// Whether some process is answering calls.
    pub fn is_running(&self) -> bool {
        self.lock_file("running").is_ok_and(|file| file.try_lock_shared().is_err())
    }
}

impl Daemon {
    // SHIM: use Daemon::new instead
    pub fn start(node: Node, timeouts: Timeouts, _: WarningSink) -> Result<Self> {
        Self::new(node, timeouts)
    }

    /// Takes the node over, and catches up with what has happened since it last ran.
    pub fn new(node: Node, timeouts: Timeouts) -> Result<Self> {
        let report: WarningSink = Arc::new(|warning| tracing::warn!("{warning}"));
        // The first lock is for keeping others out. A look at the second, which holds it for a moment, cannot do that.
        let only = node.lock_file("daemon")?;
        only.try_lock()
            .map_err(|_| UserError::new("this node is running already").hint("one `braid node run` is enough"))?;
        let lock = node.lock("running")?.ok_or_else(|| {
            UserError::new("another braid process is holding this node's lock")
                .hint("resume or end any that is stopped")
        })?;
        let stopping = braid_system::runtime::stop_token()?;
        let post = Mailer::new(node, report.clone())?;
        let daemon = Self { post, timeouts, report, lanes: HashMap::new(), stopping, _locks: [only, lock] };
        daemon.abandon_running()?;
        daemon.keep_up()?;
        daemon.post.send_and_receive()?;
        Ok(daemon)
    }

    /// Runs until SIGTERM or Ctrl-C.
    pub fn run(mut self) -> Result<()> {
        let node = self.post.node.clone();
        let (mut version, mut seen, mut kept_up) = (node.store_version()?, None, Clock::now());
        while !self.stopping.is_cancelled() {
            let is_due = kept_up.elapsed() >= UPKEEP;
            if is_due {
                kept_up = Clock::now();
            }
            if seen.replace(version) != Some(version) || is_due {
                // A full disk or a locked store may pass, and the next upkeep tries again.
                let upkeep = if is_due { self.keep_up() } else { Ok(()) };
                upkeep.and(self.dispatch()).unwrap_or_else(|error| (self.report)(error.message));
            }
            version = node.wait_for_write(version)?;
        }
        let deadline = Clock::now() + GRACE;
        while Clock::now() < deadline && node.read(|tx| tx.open_requests())?.iter().any(Request::is_running) {
            version = node.wait_for_write(version)?;
        }
        self.abandon_running()?;
        self.post.send_and_receive().map(drop)
    }

    /// A call that was running may have had its effect, so it is never tried again.
    fn abandon_running(&self) -> Result<()> {
        self.post.node.write(|tx| {
            let mut running = tx.open_requests()?.into_iter().filter(Request::is_running);
            let why = "the owner's node stopped during the call, which may or may not have taken effect";
            running.try_for_each(|request| gate::end(tx, request, Status::Unknown.because(why)))
        })
    }

    fn keep_up(&self) -> Result<()> {
        let is_old = |capability: &Capability, now: &Time| {
            let left = capability.expires_at.as_ref().map(|end| end.instant() - now.instant());
            left.is_some_and(|left| !(DAY - RENEW_AFTER..=DAY).contains(&left))
        };
        let node = &self.post.node;
        if node.read(|tx| Ok(tx.all()?.iter().any(|capability| is_old(capability, &tx.now))))? {
            node.change(|tx| {
                let mut published = tx.all::<Capability>()?.into_iter().filter(Capability::is_published);
                published.try_for_each(|mut capability| capability.offer(&tx.now).and_then(|()| tx.put(&capability)))
            })?;
        }
        self.post.attend_everywhere()
    }

    fn dispatch(&mut self) -> Result<()> {
        self.post.start_delivery()?;
        let (open, now) = self.post.node.read(|tx| Ok((tx.open_requests()?, tx.now.clone())))?;
        for request in open.into_iter().filter(|request| wants_attention(request, &now)) {
            let key = (request.server, request.account);
            if !self.lanes.contains_key(&key) {
                let lane = CallWorker::new(self.post.node.clone(), key.clone(), self.timeouts, self.report.clone());
                let (bell, stopping, runtime) =
                    (Arc::new(Notify::new()), self.stopping.clone(), braid_system::runtime::single_threaded()?);
                let rung = bell.clone();
                std::thread::Builder::new().spawn(move || runtime.block_on(lane.run(&rung, &stopping)))?;
                self.lanes.insert(key.clone(), bell);
            }
            self.lanes[&key].notify_one();
        }
        Ok(())
    }
}
