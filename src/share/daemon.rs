//! `braid node run`: renews offers, and runs the calls that pass the gate.
//!
//! Each person has a [`Lane`] to each server: a thread with its own connection, which takes
//! their requests in order. So nobody sees another's state, or waits behind another's calls.

use std::collections::HashMap;
use std::fs::File;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant as Clock};

use futures_util::{FutureExt, future::OptionFuture};
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::capability::{Capability, Pin};
use super::limits::{self, DAY, RESULT};
use super::request::{Outcome, Request, Stage, Status};
use super::server::Server;
use super::signed::Id;
use super::store::Tx;
use super::upstream::{Fault, Upstream};
use super::{Node, Post, gate};
use crate::error::{Error, Result};
use crate::skein::{Instant, Time};
use crate::sync::Report;
use crate::system;

const RENEW_AFTER: Instant = Instant::from_hours(1);
const UPKEEP: Duration = Duration::from_secs(10);
/// How long a stopping node waits for the calls that are running.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Timeouts {
    pub call: Duration,
    pub idle: Duration,
}

pub struct Daemon {
    post: Post,
    timeouts: Timeouts,
    report: Report,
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
    /// Takes the node over, and catches up with what has happened since it last ran.
    pub fn start(node: Node, timeouts: Timeouts, report: Report) -> Result<Self> {
        // The first lock is for keeping others out. A look at the second, which holds it for a moment, cannot do that.
        let (only, lock) = (node.lock_file("daemon")?, node.lock_file("running")?);
        only.try_lock()
            .map_err(|_| Error::new("this node is running already").hint("one `braid node run` is enough"))?;
        lock.lock()?;
        let stopping = system::stop_token()?;
        let post = Post::new(node, report.clone())?;
        let daemon = Self { post, timeouts, report, lanes: HashMap::new(), stopping, _locks: [only, lock] };
        daemon.abandon_running()?;
        daemon.keep_up()?;
        daemon.post.settle()?;
        Ok(daemon)
    }

    /// Runs until SIGTERM or Ctrl-C.
    pub fn run(mut self) -> Result<()> {
        let node = self.post.node.clone();
        let (mut version, mut seen, mut kept_up) = (node.version()?, None, Clock::now());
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
            version = node.pause(version)?;
        }
        let (deadline, is_running) = (Clock::now() + GRACE, |request: &Request| request.stage == Some(Stage::Running));
        while Clock::now() < deadline && node.read(|tx| tx.open_requests())?.iter().any(is_running) {
            version = node.pause(version)?;
        }
        self.abandon_running()?;
        self.post.settle()
    }

    /// A call that was running may have had its effect, so it is never tried again.
    fn abandon_running(&self) -> Result<()> {
        self.post.node.write(|tx| {
            let mut running = tx.open_requests()?.into_iter().filter(|request| request.stage == Some(Stage::Running));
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
        self.post.attend()?;
        let (open, now) = self.post.node.read(|tx| Ok((tx.open_requests()?, tx.now.clone())))?;
        for request in open.into_iter().filter(|request| is_due(request, &now)) {
            let key = (request.server, request.account);
            if !self.lanes.contains_key(&key) {
                let lane = Lane {
                    node: self.post.node.clone(),
                    key: key.clone(),
                    timeouts: self.timeouts,
                    report: self.report.clone(),
                    upstream: None,
                };
                let (bell, stopping, runtime) = (Arc::new(Notify::new()), self.stopping.clone(), system::runtime()?);
                let rung = bell.clone();
                std::thread::Builder::new().spawn(move || runtime.block_on(lane.run(&rung, &stopping)))?;
                self.lanes.insert(key.clone(), bell);
            }
            self.lanes[&key].notify_one();
        }
        Ok(())
    }
}

fn is_due(request: &Request, now: &Time) -> bool {
    matches!(request.stage, Some(Stage::Arrived | Stage::Approved)) || request.has_expired(now)
}

struct Lane {
    node: Node,
    /// The server, and the caller's account.
    key: (String, Id),
    timeouts: Timeouts,
    report: Report,
    upstream: Option<Upstream>,
}

impl Lane {
    async fn run(mut self, bell: &Notify, stopping: &CancellationToken) {
        while !stopping.is_cancelled() {
            let next = self.node.read(|tx| {
                let is_own = |request: &Request| (&request.server, request.account) == (&self.key.0, self.key.1);
                Ok(tx.open_requests()?.into_iter().find(|request| is_own(request) && is_due(request, &tx.now)))
            });
            let outcome = match next {
                Ok(Some(request)) => self.serve(request).await,
                Ok(None) => {
                    if timeout(self.timeouts.idle, bell.notified()).await.is_err() {
                        OptionFuture::from(self.upstream.take().map(Upstream::close)).await;
                        bell.notified().await;
                    }
                    Ok(())
                }
                Err(error) => Err(error),
            };
            if let Err(error) = outcome {
                (self.report)(error.message);
                sleep(Duration::from_secs(1)).await;
            }
        }
    }

    async fn serve(&mut self, request: Request) -> Result<()> {
        let (verdict, arguments) = self.node.read(|tx| {
            let arguments = tx.arguments(&request.id)?.unwrap_or_default();
            Ok((gate::judge(tx, &request, &arguments)?, arguments))
        })?;
        let outcome = match verdict {
            Err(refusal) => refusal,
            Ok(cleared) => {
                let (patience, tool) = (self.timeouts.call, cleared.pin.tool());
                let attempt = AssertUnwindSafe(self.attempt(&request, &cleared.server, tool, arguments)).catch_unwind();
                let attempt =
                    attempt.map(|outcome| outcome.unwrap_or_else(|_| Err(Error::new("internal error").into())));
                match timeout(patience, attempt).await.unwrap_or(Err(Fault::Silent(patience))) {
                    Ok(None) => return Ok(()),
                    Ok(Some(result)) => outcome_of(result),
                    Err(fault) => self.outcome_of_fault(&request, &fault),
                }
            }
        };
        // A result that cannot be saved just now must not be lost, nor the call made again.
        let end = |tx: &Tx<'_>| tx.request(&request.id)?.map_or(Ok(()), |now| gate::end(tx, now, outcome.clone()));
        while let Err(error) = self.node.write(end) {
            (self.report)(error.message);
            sleep(UPKEEP).await;
        }
        Ok(())
    }

    /// `None` if the request has ended, or awaits approval, without a call.
    async fn attempt(
        &mut self,
        request: &Request,
        server: &Server,
        tool: &str,
        arguments: Value,
    ) -> Result<Option<Value>, Fault> {
        // The connection is out of the lane while it is in use, so that a fault or a timeout ends it.
        let (mut upstream, listed) = self.listing(server, &request.from).await?;
        let result = match self.node.write(|tx| gate::advance(tx, &request.id, &arguments, &listed))? {
            true => Some(upstream.call(tool, arguments).await?),
            false => None,
        };
        self.upstream = Some(upstream);
        Ok(result)
    }

    /// A connection that has died while idle is made again. Listing is the one step that may be repeated.
    async fn listing(&mut self, server: &Server, person: &str) -> Result<(Upstream, Vec<Pin>), Fault> {
        if let Some(mut upstream) = self.upstream.take().filter(|upstream| upstream.is_for(server, person))
            && let Ok(listed) = upstream.list().await
        {
            return Ok((upstream, listed));
        }
        let mut upstream = Upstream::connect(&self.node, server, person).await?;
        upstream.list().await.map(|listed| (upstream, listed))
    }

    /// The details may name a command or a URL, so only the owner hears them.
    fn outcome_of_fault(&self, request: &Request, fault: &Fault) -> Outcome {
        let error = fault.explained(&request.capability);
        let hint = error.hint.map(|hint| format!("; {hint}")).unwrap_or_default();
        (self.report)(format!("{} by {}: {}{hint}", request.tool, request.from, error.message));
        match fault {
            Fault::SignIn(_) => Status::NotReady.because("its owner has to sign in to its server"),
            Fault::Silent(_) => Status::Failed.because(format!("{}; the call may have taken effect", error.message)),
            Fault::Refused(why) => Status::Failed.because(format!("the server refused: {why}")),
            Fault::Broken(_) => Status::Failed.because("the server failed; its owner has the details"),
        }
    }
}

fn outcome_of(result: Value) -> Outcome {
    match limits::check_json(RESULT, "the tool ran, but its result", &result) {
        Err(error) => Status::Failed.because(error.message),
        Ok(()) if result["isError"] == true => {
            Outcome { result: Some(result), ..Status::Failed.because("the tool reported an error") }
        }
        Ok(()) => Outcome { status: Status::Done, result: Some(result), reason: None },
    }
}
