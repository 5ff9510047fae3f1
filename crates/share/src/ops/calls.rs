//! Calling what others offer; and seeing, approving and denying what they ask.

use std::collections::HashMap;
use std::time::{Duration, Instant as Clock};

use braid_base::error::{FailureKind, Result, UserError};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use super::pick;
use crate::directory::{Offered, Peer};
use crate::limits::{self, ARGUMENTS};
pub use crate::request::Stage;
use crate::request::{Request, Status};
use crate::store::Tx;
use crate::{Limit, Mailer, Mode, Node, gate};
use braid_core::Time;
use braid_core::limits::NAME;

#[derive(Clone, PartialEq, Serialize, JsonSchema)]
pub struct OfferView {
    pub capability: String,
    pub name: String,
    pub from: String,
    pub description: String,
    pub input_schema: Option<Value>,
    pub mode: Mode,
    pub limit: Limit,
    /// Its name in `braid mcp --shared`.
    pub tool: String,
}

impl OfferView {
    /// How long to wait for an answer unless told. One that needs a person will seldom come soon.
    pub fn patience(offer: Option<&Self>) -> Duration {
        Duration::from_secs(if offer.is_some_and(|offer| offer.mode == Mode::Ask) { 10 } else { 30 })
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Called {
    pub request: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Direction {
    Sent,
    Received,
}

#[derive(Serialize, JsonSchema)]
pub struct RequestView {
    pub id: String,
    pub direction: Direction,
    pub from: String,
    pub to: String,
    pub capability: String,
    pub tool: String,
    /// Null once they are no longer kept.
    pub arguments: Option<Value>,
    pub at: Time,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<Stage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
}

impl RequestView {
    pub fn is_from_another_person(&self) -> bool {
        self.direction == Direction::Received && self.from != self.to
    }

    /// Its status, and for a pending one where it stands.
    pub fn status_with_stage(&self) -> String {
        let stage = match self.stage {
            None | Some(Stage::Sent) => "",
            Some(Stage::Arrived) => " (arrived)",
            Some(Stage::AwaitingApproval) => " (awaiting approval)",
            Some(Stage::Approved) => " (approved)",
            Some(Stage::Running) => " (running)",
        };
        format!("{}{stage}", self.status)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct AuditEntry {
    pub request: String,
    pub from: String,
    pub capability: String,
    pub tool: String,
    pub at: Time,
    pub status: Status,
    /// Whether the call went to the server.
    pub ran: bool,
    pub ended_at: Option<Time>,
}

/// A call that has been recorded, and queued for the node that offers it.
pub struct StartedCall {
    /// The id of its request.
    pub request_id: String,
    /// How long to wait for the answer, unless the user has said.
    pub default_wait: Duration,
}

impl Node {
    /// Makes a request of the capability with this id or name.
    pub fn start_call(&self, given: &str, arguments: Map<String, Value>) -> Result<StartedCall> {
        let (request_id, default_wait) = self.call(given, arguments)?;
        Ok(StartedCall { request_id, default_wait })
    }

    pub fn offers(&self) -> Result<Vec<OfferView>> {
        self.read(|tx| tx.offers())
    }

    /// Makes a request, and returns its id and how long its answer is worth waiting for.
    // SHIM: use Node::start_call instead
    pub fn call(&self, given: &str, arguments: Map<String, Value>) -> Result<(String, Duration)> {
        let (given, arguments) = (given.trim(), Value::Object(arguments));
        NAME.check_not_blank("the capability", given)?;
        limits::check_json(ARGUMENTS, "the JSON of the arguments", &arguments)?;
        self.write(|tx| {
            let is_named = |offer: &OfferView, name: &str| offer.name == name || offer.tool == name;
            let offer = match pick("offer", given, tx.offers()?, |offer| offer.capability.clone(), is_named) {
                Err(error) if error.kind == FailureKind::NotFound => None,
                offer => Some(offer?),
            };
            let (owner, patience) = (tx.owner()?, OfferView::patience(offer.as_ref()));
            let mut request = Request::new(Request::new_id(), owner.account, given.to_owned(), tx.now.clone());
            let id = request.id.clone();
            request.from = owner.name;
            match (offer, tx.capability(given)) {
                (Some(offer), _) => {
                    let offered = tx.get::<Offered>(&offer.capability)?;
                    request.peer = offered.map(|offered| offered.offer.signer);
                    (request.capability, request.tool, request.to) = (offer.capability, offer.name, offer.from);
                    tx.add_request(&request, Some(&arguments))?;
                    let peer = request.peer.map(|peer| tx.get::<Peer>(peer)).transpose()?.flatten();
                    peer.iter().try_for_each(|peer| gate::send(tx, peer, &request))?;
                }
                (None, Ok(own)) => gate::admit(tx, Request { capability: own.id, ..request }, &arguments)?,
                (None, Err(_)) => {
                    tx.add_request(&request, Some(&arguments))?;
                    let why = "nobody offers you that now; `braid offers` lists what is on offer";
                    gate::end(tx, request, Status::NotOffered.because(why))?;
                }
            }
            Ok((id, patience))
        })
    }

    /// Those of the last week, oldest first.
    pub fn requests(&self) -> Result<Vec<RequestView>> {
        self.read(|tx| tx.recent_requests()?.into_iter().map(|request| tx.request_view(request)).collect())
    }

    /// The received requests that have not ended: the oldest few of each caller's, so that none hides another's.
    pub fn open_requests(&self, most_each: usize) -> Result<Vec<RequestView>> {
        self.read(|tx| {
            let (mut open, mut counts) = (tx.open_requests()?, HashMap::<_, usize>::new());
            open.retain(|request| {
                !request.has_expired(&tx.now)
                    && *counts.entry(request.account).and_modify(|count| *count += 1).or_default() < most_each
            });
            open.into_iter().map(|request| tx.request_view(request)).collect()
        })
    }

    pub fn count_undecided_requests(&self) -> Result<usize> {
        let awaits =
            |request: &&Request, now| request.stage.is_some_and(Stage::is_undecided) && !request.has_expired(now);
        let now = Time::at(braid_system::clock::now())?;
        Ok(self.read(|tx| tx.open_requests())?.iter().filter(|request| awaits(request, &now)).count())
    }

    pub fn request(&self, id: &str) -> Result<RequestView> {
        self.read(|tx| {
            let view = tx.request_view(tx.named_request(id)?)?;
            Ok(RequestView { result: tx.result(&view.id)?, ..view })
        })
    }

    /// Returns the request's whole id. The daemon runs it, after the checks have been made again.
    pub fn approve(&self, id: &str) -> Result<String> {
        self.write(|tx| {
            let request = Request { stage: Some(Stage::Approved), ..tx.undecided(id)? };
            tx.save_request(&request).map(|()| request.id)
        })
    }

    pub fn deny(&self, id: &str) -> Result<String> {
        self.write(|tx| {
            let request = tx.undecided(id)?;
            gate::end(tx, request.clone(), Status::Denied.because("its owner denied it")).map(|()| request.id)
        })
    }

    pub fn audit(&self, most: usize) -> Result<Vec<AuditEntry>> {
        self.read(|tx| {
            let entry = |request: Request| {
                let Request { id, from, capability, tool, at, status, ran_at, ended_at, .. } = tx.as_of_now(request);
                AuditEntry { request: id, from, capability, tool, at, status, ran: ran_at.is_some(), ended_at }
            };
            Ok(tx.received_requests(most)?.into_iter().map(entry).collect())
        })
    }
}

impl Mailer {
    /// Waits for a request to end, for so long at most.
    pub fn wait_for_outcome(&self, id: &str, patience: Duration, cancelled: &CancellationToken) -> Result<Called> {
        let (node, deadline) = (&self.node, Clock::now() + patience);
        let (id, mut version) = (node.read(|tx| tx.named_request(id))?.id, node.store_version()?);
        self.start_delivery()?;
        let is_pending =
            |tx: &Tx<'_>| Ok(tx.request(&id)?.is_some_and(|request| tx.as_of_now(request).stage.is_some()));
        while node.read(is_pending)? && Clock::now() < deadline && !cancelled.is_cancelled() {
            version = node.wait_for_write(version)?;
        }
        let RequestView { id, status, result, reason, .. } = node.request(&id)?;
        Ok(Called { request: id, status, result, reason })
    }
}

impl Tx<'_> {
    fn offers(&self) -> Result<Vec<OfferView>> {
        let mut views = Vec::new();
        for offered in self.all::<Offered>()? {
            let Some(person) = self.offerer(&offered)? else { continue };
            let Offered { manifest, offer, alias } = offered;
            views.push(OfferView {
                capability: manifest.id.clone(),
                name: manifest.name.clone(),
                from: person.name,
                description: manifest.description.clone(),
                input_schema: manifest.input_schema.clone(),
                mode: offer.mode,
                limit: offer.limit,
                tool: alias.unwrap_or_default(),
            });
        }
        views.sort_by(|one, other| one.tool.cmp(&other.tool));
        Ok(views)
    }

    fn named_request(&self, given: &str) -> Result<Request> {
        match self.request(given.trim())? {
            Some(request) => Ok(request),
            None => {
                pick("request", given, self.requests_like(given.trim())?, |request| request.id.clone(), |_, _| false)
            }
        }
    }

    fn undecided(&self, given: &str) -> Result<Request> {
        let request = self.as_of_now(self.named_request(given)?);
        let why = match request.stage {
            _ if !request.is_received => "is one that you sent".to_owned(),
            Some(Stage::Running) => "is running already".to_owned(),
            Some(_) => return Ok(request),
            None => format!("has ended, as {}", request.status),
        };
        Err(UserError::new(format!("{} {why}", request.id)))
    }

    /// A request expires whether or not any process is there to say so.
    fn as_of_now(&self, request: Request) -> Request {
        if request.has_expired(&self.now) {
            Request { stage: None, status: Status::Expired, ..request }
        } else {
            request
        }
    }

    fn request_view(&self, request: Request) -> Result<RequestView> {
        let Request { id, is_received, from, to, capability, tool, at, status, stage, reason, .. } =
            self.as_of_now(request);
        let (direction, arguments) =
            (if is_received { Direction::Received } else { Direction::Sent }, self.arguments(&id)?);
        Ok(RequestView {
            id,
            direction,
            from,
            to,
            capability,
            tool,
            arguments,
            at,
            status,
            stage,
            reason,
            result: None,
        })
    }
}
