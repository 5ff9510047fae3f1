//! What a node does when a message arrives, and when a relay has lost some that it sent.

use braid_core::Time;
use braid_core::limits::NAME;
use serde_json::Value;

use crate::model::limits::{self, MAX_RESULT_SIZE, REQUEST_LIFETIME};
use crate::model::message::{Body, PeerMessage};
use crate::model::people::Peer;
use crate::model::request::{Outcome, Request, Stage, Status};
use crate::services::{directory, requests};
use crate::store::{StoreResult, Tx};

/// Acts on a message whose signature has been checked. A message that comes a second time has no effect.
pub fn receive_message(tx: &Tx<'_>, sender: Peer, message: PeerMessage) -> StoreResult<()> {
    match message.body {
        Body::State(state) => {
            directory::apply_peer_state(tx, sender, message.account, *state)?;
            // The state may have removed a contact or a node that has requests waiting here.
            requests::end_those_without_access(tx)
        }
        Body::Request { id, capability, arguments, at } => {
            let mut request = Request::new(id, message.account, capability, at);
            request.peer = Some(sender.id);
            receive_request(tx, request, &Value::Object(arguments))
        }
        Body::Answer { id, outcome } => receive_answer(tx, &sender, &id, outcome),
    }
}

/// Checks and stores a peer's request. It is ignored if it is malformed, or if its id has been seen before.
fn receive_request(tx: &Tx<'_>, mut request: Request, arguments: &Value) -> StoreResult<()> {
    let is_well_formed = Request::is_valid_id(&request.id) && request.capability_id.len() <= NAME.max;
    if !is_well_formed || tx.request(&request.id)?.is_some() {
        return Ok(());
    }

    // A request expires a fixed time after `sent_at`, so a sender whose clock is ahead would make it last longer. A
    // future date is therefore moved back to now. One that is over a whole lifetime ahead is left as it is, so that the
    // request is answered `expired`.
    if is_less_than_a_lifetime_ahead(&request.sent_at, &tx.now) {
        request.sent_at = tx.now.clone();
    }
    requests::admit(tx, request, arguments)
}

/// Whether `time` is `now` or later, by less than [`REQUEST_LIFETIME`].
fn is_less_than_a_lifetime_ahead(time: &Time, now: &Time) -> bool {
    now.instant() <= time.instant() && time.instant() < now.instant() + REQUEST_LIFETIME
}

/// Ends the request that is answered, if this node sent it to this peer and is still waiting.
fn receive_answer(tx: &Tx<'_>, sender: &Peer, request_id: &str, outcome: Outcome) -> StoreResult<()> {
    let Some(request) = tx.request(request_id)? else {
        return Ok(());
    };
    let outcome = failure_if_result_is_too_large(outcome);

    let is_awaited = request.stage == Some(Stage::Sent) && request.peer == Some(sender.id);
    if !is_awaited || outcome.status == Status::Pending {
        return Ok(());
    }
    requests::end(tx, request, outcome)
}

/// Replaces an outcome with a failure if its result is too large or too deeply nested.
///
/// The node that ran the call should have done this already, but this node does not rely on that.
fn failure_if_result_is_too_large(outcome: Outcome) -> Outcome {
    match &outcome.result {
        Some(result) if limits::check_json(MAX_RESULT_SIZE, "the result", result).is_err() => {
            Outcome::failure(Status::Failed, format!("the result is over the limit of {}", MAX_RESULT_SIZE.description))
        }
        _ => outcome,
    }
}

/// Queues again all that a peer may have missed: this node's state, and its recent requests and answers.
pub fn resend_to_peer(tx: &Tx<'_>, mut peer: Peer) -> StoreResult<()> {
    // `announce` queues a state only if its hash differs from `sent_state_hash`. Clearing the hash forces a new one.
    peer.sent_state_hash = None;
    tx.put(&peer)?;
    directory::announce(tx)?;
    requests::resend_recent(tx, &peer)
}
