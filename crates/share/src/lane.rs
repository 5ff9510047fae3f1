//! One person's calls to one server: a thread with its own connection, which takes their
//! requests in order. So nobody sees another's state, or waits behind another's calls.

use std::panic::AssertUnwindSafe;
use std::time::Duration;

use braid_base::error::{Result, UserError};
use braid_core::Time;
use braid_log::WarningSink;
use futures_util::FutureExt;
use futures_util::future::OptionFuture;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::capability::Pin;
use super::limits::{self, RESULT};
use super::request::{Outcome, Request, Status};
use super::server::Server;
use super::signed::Id;
use super::store::Tx;
use super::upstream::{Fault, Upstream};
use super::{Node, gate};

const RETRY: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
pub struct Timeouts {
    pub call: Duration,
    pub idle: Duration,
}

/// Whether it is to be run or refused now.
pub fn wants_attention(request: &Request, now: &Time) -> bool {
    request.is_due() || request.has_expired(now)
}

pub struct CallWorker {
    node: Node,
    /// The server, and the caller's account.
    key: (String, Id),
    timeouts: Timeouts,
    report: WarningSink,
    upstream: Option<Upstream>,
}

impl CallWorker {
    pub fn new(node: Node, key: (String, Id), timeouts: Timeouts, report: WarningSink) -> Self {
        Self { node, key, timeouts, report, upstream: None }
    }

    pub async fn run(mut self, bell: &Notify, stopping: &CancellationToken) {
        while !stopping.is_cancelled() {
            let next = self.node.read(|tx| {
                let is_own = |request: &Request| (&request.server, request.account) == (&self.key.0, self.key.1);
                Ok(tx.open_requests()?.into_iter().find(|request| is_own(request) && wants_attention(request, &tx.now)))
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
                    attempt.map(|outcome| outcome.unwrap_or_else(|_| Err(UserError::new("internal error").into())));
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
            sleep(RETRY).await;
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
        (self.report)(format!("{} by {}: {}", request.tool, request.from, error.on_one_line()));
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
