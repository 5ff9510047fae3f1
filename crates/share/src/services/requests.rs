//! Moves a request through its stages, and queues the messages that go with each step.
//!
//! The caller's node does [`send`]. The owner's node does [`admit`], and then its daemon does [`advance`]. On both, the
//! last step is [`end`].

use braid_core::limits::TITLE;
use serde_json::Value;

use super::authorization::{self, Decision, authorize};
use crate::model::capability::Capability;
use crate::model::limits::REQUEST_LIFETIME;
use crate::model::message::Body;
use crate::model::people::{Contact, Peer};
use crate::model::pin::Pin;
use crate::model::request::{Outcome, Request, Stage, Status};
use crate::store::{StoreResult, Tx};

/// A refused request's arguments are kept only up to this size, so that a flood of such requests cannot fill the disk.
const MAX_KEPT_BYTES_OF_REFUSED_ARGUMENTS: usize = 4 << 10;

/// What the daemon is to do after [`advance`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NextStep {
    /// The request is now marked as running, and the tool is to be called.
    CallTool,
    /// The request has ended, is waiting for approval, or had already moved on.
    Nothing,
}

/// Queues a stored request for the peer that offers its capability. It does nothing if the arguments are gone.
pub fn send(tx: &Tx<'_>, peer: &Peer, request: &Request) -> StoreResult<()> {
    let Some(Value::Object(arguments)) = tx.arguments(&request.id)? else {
        return Ok(());
    };
    let body = Body::Request {
        id: request.id.clone(),
        capability: request.capability_id.clone(),
        arguments,
        at: request.sent_at.clone(),
    };
    tx.queue_message(peer, body)
}

/// Checks and stores a request that has just arrived.
///
/// If it is allowed, it waits in the store for the daemon. If it is refused, it is ended and answered at once.
pub fn admit(tx: &Tx<'_>, mut request: Request, arguments: &Value) -> StoreResult<()> {
    request.is_received = true;
    request.stage = Some(Stage::Arrived);
    request.owner_name = tx.owner()?.name;
    request.caller_name = caller_name(tx, &request)?;
    if let Some(capability) = tx.get::<Capability>(&request.capability_id)? {
        request.server_name = tx.name_of_server(&tx.server_of(&capability)?)?;
        request.tool = capability.tool.unwrap_or(capability.name);
        request.server_key = capability.server_key;
    }

    match authorize(tx, &request, arguments)? {
        Decision::Allowed(_) => tx.add_request(&request, Some(arguments)),
        Decision::Refused(outcome) => {
            let are_small = arguments.to_string().len() <= MAX_KEPT_BYTES_OF_REFUSED_ARGUMENTS;
            tx.add_request(&request, are_small.then_some(arguments))?;
            end(tx, request, outcome)
        }
    }
}

/// What to call the caller in the audit log, even if they are no longer a contact.
fn caller_name(tx: &Tx<'_>, request: &Request) -> StoreResult<String> {
    if let Some(caller) = authorization::known_caller(tx, request)? {
        return Ok(caller.name);
    }
    match tx.get::<Contact>(request.caller_account)? {
        Some(contact) => Ok(format!("{} (removed)", contact.name)),
        None => Ok("a node (removed)".to_owned()),
    }
}

/// Checks a request again, now also against the tools that its server lists, and moves it to its next stage.
///
/// A request is marked as running before its call is made, and never goes back. This is why a call never runs twice.
pub fn advance(tx: &Tx<'_>, request_id: &str, arguments: &Value, listed_tools: &[Pin]) -> StoreResult<NextStep> {
    let mut request = match tx.request(request_id)? {
        Some(request) if request.awaits_daemon() => request,
        _ => return Ok(NextStep::Nothing),
    };

    let allowed = match authorize(tx, &request, arguments)? {
        Decision::Allowed(allowed) => allowed,
        Decision::Refused(outcome) => {
            end(tx, request, outcome)?;
            return Ok(NextStep::Nothing);
        }
    };
    if let Some(drift) = allowed.pin.drift_in(listed_tools) {
        end(tx, request, Outcome::failure(Status::PinMismatch, drift.reason()))?;
        return Ok(NextStep::Nothing);
    }

    if allowed.needs_approval {
        request.stage = Some(Stage::AwaitingApproval);
        tx.save_request(&request)?;
        return Ok(NextStep::Nothing);
    }

    request.stage = Some(Stage::Running);
    request.ran_at = Some(tx.now.clone());
    tx.save_request(&request)?;
    Ok(NextStep::CallTool)
}

/// Records a request's outcome, and queues the answer if a peer sent it. One that has already ended is left as it is.
pub fn end(tx: &Tx<'_>, mut request: Request, mut outcome: Outcome) -> StoreResult<()> {
    if !request.is_open() {
        return Ok(());
    }
    // These may come from a server or a peer, and are stored for ever, so their length is limited.
    for text in [&mut outcome.reason, &mut request.server_failure].into_iter().flatten() {
        text.truncate(text.floor_char_boundary(TITLE.max));
    }

    request.stage = None;
    request.status = outcome.status;
    request.reason = outcome.reason.clone();
    request.ended_at = Some(tx.now.clone());
    tx.save_request(&request)?;
    if let Some(result) = &outcome.result {
        tx.save_result(&request.id, result)?;
    }

    if request.is_received
        && let Some(caller_node) = request.peer
        && let Some(peer) = tx.get::<Peer>(caller_node)?
    {
        tx.queue_message(&peer, Body::Answer { id: request.id, outcome })?;
    }
    Ok(())
}

/// Queues again the recent requests and answers that a peer may have missed.
pub fn resend_recent(tx: &Tx<'_>, peer: &Peer) -> StoreResult<()> {
    for request in tx.requests_changed_since(tx.now.instant() - REQUEST_LIFETIME)? {
        if request.peer != Some(peer.id) {
            continue;
        }
        let awaits_answer = !request.is_received && request.is_open();
        let was_answered_here = request.is_received && !request.is_open();

        if awaits_answer {
            send(tx, peer, &request)?;
        } else if was_answered_here {
            let outcome = Outcome { status: request.status, result: tx.result(&request.id)?, reason: request.reason };
            tx.queue_message(peer, Body::Answer { id: request.id, outcome })?;
        }
    }
    Ok(())
}

/// Ends each waiting request whose caller has lost access, so that it cannot run if access is given again later.
pub fn end_those_without_access(tx: &Tx<'_>) -> StoreResult<()> {
    for request in tx.open_received_requests()? {
        if request.is_running() || request.has_expired(&tx.now) {
            continue;
        }
        if authorization::capability_published_to_caller(tx, &request)?.is_none() {
            end(tx, request, authorization::not_offered())?;
        }
    }
    Ok(())
}
