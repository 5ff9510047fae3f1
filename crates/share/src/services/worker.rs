//! A [`CallWorker`] runs one person's requests to one server, in order.
//!
//! Each worker has its own thread and its own connection to the server. So nobody sees the state that another's calls
//! have left, or waits behind them.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use braid_base::error::UserError;
use futures_util::FutureExt;
use serde_json::Value;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::authorization::{AllowedCall, Decision, authorize};
use super::requests::{self, NextStep};
use super::upstream::{Connection, UpstreamError};
use crate::model::limits::{self, MAX_RESULT_SIZE};
use crate::model::pin::Pin;
use crate::model::request::{Outcome, Request, Status};
use crate::model::signed::AccountId;
use crate::store::{Node, StoreError, StoreResult, Tx};

/// How long to pause after the store could not be read.
const READ_RETRY_DELAY: Duration = Duration::from_secs(1);
/// How long to pause after an outcome could not be saved.
const SAVE_RETRY_DELAY: Duration = Duration::from_secs(10);

/// How long the daemon gives a server.
#[derive(Clone, Copy)]
pub struct Timeouts {
    /// The most that one request may take, which includes connecting and listing the tools.
    pub call: Duration,
    /// How long a connection is kept open with no calls.
    pub idle: Duration,
}

/// Says which worker a request belongs to.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct WorkerKey {
    server_key: String,
    caller_account: AccountId,
}

impl WorkerKey {
    pub fn of(request: &Request) -> Self {
        Self { server_key: request.server_key.clone(), caller_account: request.caller_account }
    }

    fn matches(&self, request: &Request) -> bool {
        request.server_key == self.server_key && request.caller_account == self.caller_account
    }
}

/// The daemon's hold on a worker that is running.
pub struct WorkerHandle {
    new_work: Arc<Notify>,
}

impl WorkerHandle {
    /// Tells the worker to look in the store for requests.
    pub fn wake(&self) {
        self.new_work.notify_one();
    }
}

/// Runs the requests of one [`WorkerKey`].
pub struct CallWorker {
    node: Node,
    key: WorkerKey,
    timeouts: Timeouts,
    /// The connection to the server, between calls. Each call takes it out, and puts it back only if nothing failed. So
    /// a failure or a timeout drops the connection, which closes it.
    idle_connection: Option<Connection>,
}

impl CallWorker {
    pub fn new(node: Node, key: WorkerKey, timeouts: Timeouts) -> Self {
        Self { node, key, timeouts, idle_connection: None }
    }

    /// Starts the worker on a thread of its own. It takes no further request once `stop` is cancelled.
    pub fn spawn(self, stop: CancellationToken) -> io::Result<WorkerHandle> {
        let new_work = Arc::new(Notify::new());
        let handle = WorkerHandle { new_work: new_work.clone() };

        let runtime = braid_system::runtime::single_threaded()?;
        thread::Builder::new().spawn(move || runtime.block_on(self.run(&new_work, &stop)))?;
        Ok(handle)
    }

    /// Serves requests until `stop` is cancelled. A failure of the store is logged, and tried again after a pause.
    async fn run(mut self, new_work: &Notify, stop: &CancellationToken) {
        while !stop.is_cancelled() {
            if let Err(error) = self.serve_next_or_wait(new_work).await {
                log_store_error(error);
                sleep(READ_RETRY_DELAY).await;
            }
        }
    }

    async fn serve_next_or_wait(&mut self, new_work: &Notify) -> StoreResult<()> {
        match self.node.read(|tx| self.next_request(tx))? {
            Some(request) => self.serve(&request).await?,
            None => self.wait_for_work(new_work).await,
        }
        Ok(())
    }

    /// The oldest of this worker's requests that needs work.
    fn next_request(&self, tx: &Tx<'_>) -> StoreResult<Option<Request>> {
        let open_requests = tx.open_received_requests()?;
        Ok(open_requests.into_iter().find(|request| self.key.matches(request) && request.needs_work(&tx.now)))
    }

    /// Waits to be woken. If that takes longer than the idle timeout, the connection is closed in the meantime.
    async fn wait_for_work(&mut self, new_work: &Notify) {
        let was_woken = timeout(self.timeouts.idle, new_work.notified()).await.is_ok();
        if was_woken {
            return;
        }
        if let Some(connection) = self.idle_connection.take() {
            connection.close().await;
        }
        new_work.notified().await;
    }

    /// Takes a request as far as it can go: to its end, or to waiting for approval.
    async fn serve(&mut self, request: &Request) -> StoreResult<()> {
        let arguments = self.node.read(|tx| tx.arguments(&request.id))?.unwrap_or_default();

        let mut server_failure = None;
        // This early check saves starting a server for a request that would be refused anyway.
        let outcome = match self.node.read(|tx| authorize(tx, request, &arguments))? {
            Decision::Refused(outcome) => outcome,
            Decision::Allowed(allowed) => match self.try_call_within_timeout(request, &allowed, arguments).await {
                Ok(Some(result)) => outcome_of_result(result),
                // The tool was not called. The request has already ended, or is waiting for approval.
                Ok(None) => return Ok(()),
                Err(error) => {
                    log_upstream_error(request, &error);
                    if matches!(error, UpstreamError::Failed(_)) {
                        server_failure = Some(error.to_string());
                    }
                    outcome_of_error(&error)
                }
            },
        };

        self.save_outcome(&request.id, &outcome, server_failure).await;
        Ok(())
    }

    /// Runs [`CallWorker::try_call`], and turns a timeout or a panic into an error, so that the request still ends.
    async fn try_call_within_timeout(
        &mut self,
        request: &Request,
        allowed: &AllowedCall,
        arguments: Value,
    ) -> Result<Option<Value>, UpstreamError> {
        let time_limit = self.timeouts.call;
        let call = AssertUnwindSafe(self.try_call(request, allowed, arguments)).catch_unwind();

        match timeout(time_limit, call).await {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(_panic)) => Err(UpstreamError::Failed("internal error".to_owned())),
            Err(_elapsed) => Err(UpstreamError::TimedOut(time_limit)),
        }
    }

    /// Lists the server's tools, makes the last checks, and calls the tool.
    ///
    /// Returns the tool's result, or `None` if the checks ended the request or left it waiting for approval.
    async fn try_call(
        &mut self,
        request: &Request,
        allowed: &AllowedCall,
        arguments: Value,
    ) -> Result<Option<Value>, UpstreamError> {
        let (mut connection, listed_tools) = self.connect_and_list(allowed, &request.caller_name).await?;

        let next_step = self.node.write(|tx| requests::advance(tx, &request.id, &arguments, &listed_tools))?;
        let result = match next_step {
            NextStep::CallTool => Some(connection.call_tool(allowed.pin.tool(), arguments).await?),
            NextStep::Nothing => None,
        };

        self.idle_connection = Some(connection);
        Ok(result)
    }

    /// Gets the called tool's present definition, by listing the server's tools. It uses the idle connection, or a new
    /// one if that is missing, out of date or dead.
    ///
    /// Listing has no effect on the server, so it is the one step that may be tried twice.
    async fn connect_and_list(
        &mut self,
        allowed: &AllowedCall,
        caller_name: &str,
    ) -> Result<(Connection, Vec<Pin>), UpstreamError> {
        let server = &allowed.server;
        let tool_name = allowed.pin.tool();

        if let Some(mut connection) = self.idle_connection.take()
            && connection.was_made_for(server, caller_name)
            && let Ok(tools) = connection.list_tools_named(tool_name).await
        {
            return Ok((connection, tools));
        }

        let mut connection = Connection::open(&self.node, server, caller_name).await?;
        let tools = connection.list_tools_named(tool_name).await?;
        Ok((connection, tools))
    }

    /// Ends a request, and tries until that is saved. The result must not be lost, since the call cannot be repeated.
    async fn save_outcome(&self, request_id: &str, outcome: &Outcome, server_failure: Option<String>) {
        loop {
            let saved = self.node.write(|tx| match tx.request(request_id)? {
                Some(request) => {
                    let request = Request { server_failure: server_failure.clone(), ..request };
                    requests::end(tx, request, outcome.clone())
                }
                None => Ok(()),
            });
            match saved {
                Ok(()) => return,
                Err(error) => log_store_error(error),
            }
            sleep(SAVE_RETRY_DELAY).await;
        }
    }
}

/// What the caller is told when the tool has returned a result.
fn outcome_of_result(result: Value) -> Outcome {
    if let Err(error) = limits::check_json(MAX_RESULT_SIZE, "the tool ran, but its result", &result) {
        return Outcome::failure(Status::Failed, error.to_string());
    }
    if result["isError"] == true {
        let reason = "the tool reported an error".to_owned();
        return Outcome { status: Status::Failed, result: Some(result), reason: Some(reason) };
    }
    Outcome { status: Status::Done, result: Some(result), reason: None }
}

/// What the caller is told when the server has failed. It leaves out any details that may name a command or a URL.
fn outcome_of_error(error: &UpstreamError) -> Outcome {
    match error {
        UpstreamError::SignInRequired(_) => {
            Outcome::failure(Status::NotReady, "its owner has to sign in to its server")
        }
        UpstreamError::TimedOut(_) => {
            Outcome::failure(Status::Failed, format!("{error}; the call may have taken effect"))
        }
        UpstreamError::Refused(_) => Outcome::failure(Status::Failed, error.to_string()),
        UpstreamError::Failed(_) => Outcome::failure(Status::Failed, "the server failed; its owner has the details"),
    }
}

/// Gives the owner the details that [`outcome_of_error`] keeps from the caller.
fn log_upstream_error(request: &Request, error: &UpstreamError) {
    let details = error.for_owner(&request.capability_id).on_one_line();
    tracing::warn!("{} by {}: {details}", request.tool, request.caller_name);
}

fn log_store_error(error: StoreError) {
    tracing::warn!("{}", UserError::from(error).message);
}
