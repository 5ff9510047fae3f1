//! Decides whether a received request may run. The checks are made when it arrives, and again just before it runs.

use jsonschema::Validator;
use serde_json::Value;

use crate::model::capability::Capability;
use crate::model::limits;
use crate::model::people::Person;
use crate::model::pin::Pin;
use crate::model::request::{Outcome, Request, Stage, Status};
use crate::model::server::Server;
use crate::model::terms::{Mode, RateLimit};
use crate::store::{StoreResult, Tx};

/// What [`authorize`] made of a request.
pub enum Decision {
    Allowed(Box<AllowedCall>),
    /// The request is to end with this outcome.
    Refused(Outcome),
}

/// What it takes to go on with a request that has passed the checks.
pub struct AllowedCall {
    pub server: Server,
    pub pin: Pin,
    /// Whether the owner still has to approve it.
    pub needs_approval: bool,
}

/// Makes every check that does not need the MCP server. The first check that fails decides the refusal.
///
/// One check is left for `requests::advance`: that the server still lists the tool as it was pinned.
pub fn authorize(tx: &Tx<'_>, request: &Request, arguments: &Value) -> StoreResult<Decision> {
    if request.has_expired(&tx.now) {
        return Ok(refusal(Status::Expired, "it was not run within 24 hours"));
    }

    let capability = match capability_published_to_caller(tx, request)? {
        Some(capability) if capability.has_live_offer(&tx.now) => capability,
        _ => return Ok(Decision::Refused(not_offered())),
    };
    let server = tx.server_of(&capability)?;
    let terms = capability.terms;

    if terms.mode == Mode::Off {
        return Ok(refusal(Status::Denied, "its owner has turned it off"));
    }
    if has_reached_limit(tx, request, terms.limit)? {
        return Ok(refusal(Status::LimitReached, format!("your limit is {}", terms.limit)));
    }

    let Some(pin) = capability.pin else {
        return Ok(not_ready());
    };
    let Ok(validator) = pin.validator() else {
        return Ok(not_ready());
    };
    if !server.missing_prerequisites().is_empty() {
        return Ok(not_ready());
    }

    if let Some(problem) = problem_with_arguments(arguments, &validator) {
        return Ok(refusal(Status::InvalidArguments, problem));
    }

    let needs_approval = terms.mode == Mode::Ask && request.stage != Some(Stage::Approved);
    Ok(Decision::Allowed(Box::new(AllowedCall { server, pin, needs_approval })))
}

/// The capability that a request names, if it is published and the caller is in its audience.
///
/// Its offer may have lapsed, as it does while the daemon is stopped.
pub fn capability_published_to_caller(tx: &Tx<'_>, request: &Request) -> StoreResult<Option<Capability>> {
    let Some(caller) = known_caller(tx, request)? else {
        return Ok(None);
    };
    let capability = tx.get::<Capability>(&request.capability_id)?;
    Ok(capability.filter(|capability| capability.is_published() && caller.is_in(&capability.terms.audience)))
}

/// Who made a request. `None` if its node is a stranger's, or does not belong to the account that the request names.
pub fn known_caller(tx: &Tx<'_>, request: &Request) -> StoreResult<Option<Person>> {
    let person = match request.peer {
        Some(peer) => tx.person_of_peer(peer)?,
        None => Some(tx.owner()?),
    };
    Ok(person.filter(|person| person.account == request.caller_account))
}

/// The outcome for a caller without access. It does not reveal whether the capability exists.
pub fn not_offered() -> Outcome {
    Outcome::failure(Status::NotOffered, "no such capability is on offer to you")
}

/// Whether the caller's other calls to the capability have used up the limit.
fn has_reached_limit(tx: &Tx<'_>, request: &Request, limit: RateLimit) -> StoreResult<bool> {
    let window_start = tx.now.instant() - limit.window();
    let mut calls = tx.count_calls_run_since(request, window_start)?;

    // For a request that is not stored yet, the caller's waiting calls count too, which limits how many can be queued.
    // When a stored request is checked again they do not count, or queued calls would block each other.
    let is_new = request.stage == Some(Stage::Arrived) && tx.request(&request.id)?.is_none();
    if is_new {
        calls += tx.count_calls_waiting(request)?;
    }
    Ok(calls >= limit.calls)
}

/// Why the arguments are not acceptable, if they are not. The text does not quote their values.
fn problem_with_arguments(arguments: &Value, validator: &Validator) -> Option<String> {
    if let Err(error) = limits::check_arguments(arguments) {
        return Some(error.to_string());
    }
    match validator.validate(arguments) {
        Ok(()) => None,
        Err(error) => Some(format!("arguments{}: {}", error.instance_path(), error.masked())),
    }
}

fn not_ready() -> Decision {
    refusal(Status::NotReady, "its owner has yet to finish setting it up")
}

fn refusal(status: Status, reason: impl Into<String>) -> Decision {
    Decision::Refused(Outcome::failure(status, reason))
}
