//! The checks on a call, made when it arrives and again just before it runs, and its way from stage to stage.

use braid_base::error::Result;
use braid_core::limits::{NAME, TITLE};
use serde_json::Value;

use super::capability::{Capability, Pin};
use super::directory::{self, Peer, Person};
use super::letter::{Body, PeerMessage};
use super::limits::{self, ARGUMENTS, DAY, RESULT};
use super::request::{Outcome, Request, Stage, Status};
use super::server::Server;
use super::store::Tx;
use super::terms::Mode;

/// The most that is kept of a refused request's arguments, so that a flood of them fills no disk.
const KEPT_OF_REFUSED: usize = 4 << 10;

const NOT_OFFERED: &str = "no such capability is on offer to you";

/// A request that may go on.
pub struct Cleared {
    pub server: Server,
    pub pin: Pin,
    pub needs_approval: bool,
}

/// Every check but the one of the pin against the server.
pub fn judge(tx: &Tx<'_>, request: &Request, arguments: &Value) -> Result<Result<Cleared, Outcome>> {
    let refuse = |status: Status, reason: &str| Ok(Err(status.because(reason)));
    if request.has_expired(&tx.now) {
        return refuse(Status::Expired, "it was not run within 24 hours");
    }
    let Some(capability) = offered(tx, request)? else {
        return refuse(Status::NotOffered, NOT_OFFERED);
    };
    let (server, terms) = (tx.server_of(&capability)?, &capability.terms);
    let needs_approval = match terms.mode {
        Mode::Off => return refuse(Status::Denied, "its owner has turned it off"),
        mode => mode == Mode::Ask && request.stage != Some(Stage::Approved),
    };
    if tx.calls_counted(request, tx.now.instant() - terms.limit.window())? >= terms.limit.calls {
        return refuse(Status::LimitReached, &format!("your limit is {}", terms.limit));
    }
    let usable = capability.pin.clone().and_then(|pin| Some((pin.validator().ok()?, pin)));
    let Some((validator, pin)) = usable.filter(|_| server.needs().is_empty()) else {
        return refuse(Status::NotReady, "its owner has yet to finish setting it up");
    };
    if let Err(error) = limits::check_json(ARGUMENTS, "the JSON of the arguments", arguments) {
        return refuse(Status::InvalidArguments, &error.message);
    }
    if let Err(fault) = validator.validate(arguments) {
        return refuse(Status::InvalidArguments, &format!("arguments{}: {}", fault.instance_path(), fault.masked()));
    }
    Ok(Ok(Cleared { server, pin, needs_approval }))
}

/// The capability that a request names, if its caller is in the audience of a live offer.
fn offered(tx: &Tx<'_>, request: &Request) -> Result<Option<Capability>> {
    let is_live =
        |capability: &Capability| capability.expires_at.as_ref().is_some_and(|end| end.instant() > tx.now.instant());
    Ok(published_to_caller(tx, request)?.filter(is_live))
}

/// As [`offered`], but the offer may have lapsed, as it does while the node is stopped.
fn published_to_caller(tx: &Tx<'_>, request: &Request) -> Result<Option<Capability>> {
    let Some(caller) = caller(tx, request)? else { return Ok(None) };
    let capability = tx.get::<Capability>(&request.capability)?;
    Ok(capability.filter(|capability| capability.is_published() && caller.is_in(&capability.terms.audience)))
}

/// Ends each waiting request whose caller has lost access, so that it cannot run if access is given again.
pub fn end_requests_without_access(tx: &Tx<'_>) -> Result<()> {
    for request in tx.open_requests()? {
        let is_waiting = !request.is_running() && !request.has_expired(&tx.now);
        if is_waiting && published_to_caller(tx, &request)?.is_none() {
            end(tx, request, Status::NotOffered.because(NOT_OFFERED))?;
        }
    }
    Ok(())
}

fn caller(tx: &Tx<'_>, request: &Request) -> Result<Option<Person>> {
    let person = match request.peer {
        Some(peer) => tx.get::<Peer>(peer)?.and_then(|peer| peer.person),
        None => Some(tx.owner()?),
    };
    Ok(person.filter(|person| person.account == request.account))
}

/// Acts on a letter from a peer. Any letter may come twice.
pub fn receive(tx: &Tx<'_>, peer: Peer, letter: PeerMessage) -> Result<()> {
    match letter.body {
        Body::State(state) => {
            directory::hear(tx, peer, letter.account, *state)?;
            end_requests_without_access(tx)
        }
        Body::Request { id, capability, arguments, at } => {
            if !Request::is_id(&id) || capability.len() > NAME.max || tx.request(&id)?.is_some() {
                return Ok(());
            }
            // A date from a clock that is a little ahead must not make it last longer.
            let is_ahead = (tx.now.instant()..tx.now.instant() + DAY).contains(&at.instant());
            let request = Request::new(id, letter.account, capability, if is_ahead { tx.now.clone() } else { at });
            admit(tx, Request { peer: Some(peer.id), ..request }, &arguments.into())
        }
        Body::Answer { id, mut outcome } => {
            let is_awaited = |request: &Request| request.stage == Some(Stage::Sent) && request.peer == Some(peer.id);
            if outcome.result.as_ref().is_some_and(|result| limits::check_json(RESULT, "", result).is_err()) {
                outcome = Status::Failed.because(format!("the result is over the limit of {}", RESULT.description));
            }
            match tx.request(&id)?.filter(|request| is_awaited(request) && outcome.status != Status::Pending) {
                Some(request) => end(tx, request, outcome),
                None => Ok(()),
            }
        }
    }
}

/// Records a request that has just come, and answers it at once if it is refused.
pub fn admit(tx: &Tx<'_>, mut request: Request, arguments: &Value) -> Result<()> {
    (request.is_received, request.stage, request.to) = (true, Some(Stage::Arrived), tx.owner()?.name);
    request.from = match caller(tx, &request)? {
        Some(person) => person.name,
        None => tx.former_name(request.account)?,
    };
    if let Some(capability) = tx.get::<Capability>(&request.capability)? {
        (request.tool, request.server) = (capability.tool.unwrap_or(capability.name), capability.server);
    }
    let refusal = judge(tx, &request, arguments)?.err();
    let is_kept = refusal.is_none() || arguments.to_string().len() <= KEPT_OF_REFUSED;
    tx.add_request(&request, is_kept.then_some(arguments))?;
    refusal.map_or(Ok(()), |refusal| end(tx, request, refusal))
}

/// Moves a request on, given what its server lists now. Returns whether it is to be called, which happens once.
pub fn advance(tx: &Tx<'_>, id: &str, arguments: &Value, listed: &[Pin]) -> Result<bool> {
    let Some(mut request) = tx.request(id)?.filter(Request::is_due) else { return Ok(false) };
    let verdict = judge(tx, &request, arguments)?.and_then(|cleared| {
        let matches = Pin::among(listed, cleared.pin.tool()).is_some_and(|now| now.hash == cleared.pin.hash);
        matches
            .then_some(cleared)
            .ok_or_else(|| Status::PinMismatch.because("the tool has changed since it was shared"))
    });
    match verdict {
        Err(refusal) => return end(tx, request, refusal).map(|()| false),
        Ok(Cleared { needs_approval: true, .. }) => request.stage = Some(Stage::AwaitingApproval),
        Ok(_) => (request.stage, request.ran_at) = (Some(Stage::Running), Some(tx.now.clone())),
    }
    tx.save_request(&request)?;
    Ok(request.ran_at.is_some())
}

/// Ends a request that is still pending, and tells its caller.
pub fn end(tx: &Tx<'_>, mut request: Request, mut outcome: Outcome) -> Result<()> {
    if request.stage.take().is_none() {
        return Ok(());
    }
    if let Some(reason) = &mut outcome.reason {
        reason.truncate(reason.floor_char_boundary(TITLE.max));
    }
    (request.status, request.reason, request.ended_at) = (outcome.status, outcome.reason.clone(), Some(tx.now.clone()));
    tx.save_request(&request)?;
    outcome.result.iter().try_for_each(|result| tx.save_result(&request.id, result))?;
    match request.peer.filter(|_| request.is_received).map(|peer| tx.get::<Peer>(peer)).transpose()?.flatten() {
        Some(peer) => tx.post(&peer, Body::Answer { id: request.id, outcome }),
        None => Ok(()),
    }
}

/// Posts a request that this node is making.
pub fn send(tx: &Tx<'_>, peer: &Peer, request: &Request) -> Result<()> {
    let Some(Value::Object(arguments)) = tx.arguments(&request.id)? else { return Ok(()) };
    let Request { id, capability, at, .. } = request.clone();
    tx.post(peer, Body::Request { id, capability, arguments, at })
}

/// Posts again all that a relay may have lost on its way to a peer.
pub fn repeat(tx: &Tx<'_>, mut peer: Peer) -> Result<()> {
    peer.told = None;
    tx.put(&peer)?;
    directory::announce(tx)?;
    for request in
        tx.requests_since(tx.now.instant() - DAY)?.into_iter().filter(|request| request.peer == Some(peer.id))
    {
        match (request.is_received, request.stage) {
            (false, Some(_)) => send(tx, &peer, &request)?,
            (true, None) => {
                let outcome =
                    Outcome { status: request.status, result: tx.result(&request.id)?, reason: request.reason };
                tx.post(&peer, Body::Answer { id: request.id, outcome })?;
            }
            _ => {}
        }
    }
    Ok(())
}
