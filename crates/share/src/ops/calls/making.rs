//! The caller's side: seeing what is on offer, making a request, and waiting for its answer.

use std::time::{self, Duration};

use braid_base::error::Result;
use braid_core::limits::NAME;
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use super::explaining::{lapse_reason, reason_for_pending, reason_if_node_stopped};
use super::views::{Called, OfferView, RequestView};
use crate::model::capability::Capability;
use crate::model::limits;
use crate::model::offer::OfferedTool;
use crate::model::people::Peer;
use crate::model::request::{Outcome, Request, Status};
use crate::model::terms::Mode;
use crate::ops::lookup::{Findable, find_among, find_request};
use crate::services::mail::Mailer;
use crate::services::requests;
use crate::store::{Node, StoreResult, Tx};

/// How long an answer is worth waiting for.
const DEFAULT_WAIT: Duration = Duration::from_secs(30);
/// The wait for a call that a person has to approve. It is shorter, since the answer will seldom come soon.
const DEFAULT_WAIT_FOR_APPROVAL: Duration = Duration::from_secs(10);

/// A call that has been recorded, and queued for the node that offers it.
pub struct StartedCall {
    /// The id of its request.
    pub request_id: String,
    /// How long to wait for the answer, unless the user has said.
    pub default_wait: Duration,
    /// Says that the node which is to run it has stopped, if that is known.
    pub stopped_notice: Option<String>,
}

impl Findable for OfferView {
    fn full_id(&self) -> String {
        self.capability.clone()
    }

    fn has_name(&self, name: &str) -> bool {
        self.name == name || self.tool == name
    }
}

impl Node {
    /// What other nodes now offer this one, in order of alias.
    pub fn offers(&self) -> Result<Vec<OfferView>> {
        Ok(self.read(live_offers)?)
    }

    /// Starts a call to the capability whose id or name is `given`. It does not wait for the answer.
    ///
    /// The offers of other nodes are searched first, and then this node's own capabilities. If neither has a match, the
    /// request is still recorded, and ends at once as `not_offered`.
    pub fn start_call(&self, given: &str, arguments: Map<String, Value>) -> Result<StartedCall> {
        let given = given.trim();
        let arguments = Value::Object(arguments);
        NAME.check_not_blank("the capability", given)?;
        limits::check_arguments(&arguments)?;

        self.write(|tx| {
            let offer = find_among(live_offers(tx)?, given)?;
            let needs_approval = offer.as_ref().is_some_and(|offer| offer.mode == Mode::Ask);
            let default_wait = if needs_approval { DEFAULT_WAIT_FOR_APPROVAL } else { DEFAULT_WAIT };

            let owner = tx.owner()?;
            let request_id = Request::id_from(rand::random());
            let mut request = Request::new(request_id.clone(), owner.account, given.to_owned(), tx.now.clone());
            request.caller_name = owner.name;

            if let Some(offer) = offer {
                send_to_offering_node(tx, request, offer, &arguments)?;
            } else if let Some(own_capability) = find_among(tx.all::<Capability>()?, given)? {
                request.capability_id = own_capability.id;
                // A call to this node's own capability is checked and stored as if it had just arrived from a peer.
                requests::admit(tx, request, &arguments)?;
            } else {
                record_as_not_offered(tx, request, &arguments)?;
            }

            let request = find_request(tx, &request_id)?;
            let stopped_notice = if request.is_open() { reason_if_node_stopped(tx, &request)? } else { None };
            Ok(StartedCall { request_id, default_wait, stopped_notice })
        })
    }
}

impl Mailer {
    /// Waits until a request ends, the time is up or the wait is cancelled. Returns the request as it then stands.
    pub fn wait_for_outcome(&self, id: &str, timeout: Duration, cancelled: &CancellationToken) -> Result<Called> {
        let node = &self.node;
        let deadline = time::Instant::now() + timeout;
        let full_id = node.read(|tx| find_request(tx, id))?.id;

        let mut version = node.store_version()?;
        self.start_delivery()?;
        loop {
            let has_ended = !node.read(|tx| is_pending(tx, &full_id))?;
            if has_ended || time::Instant::now() >= deadline || cancelled.is_cancelled() {
                break;
            }
            version = node.wait_for_write(version)?;
        }

        let RequestView { id, status, result, mut reason, .. } = node.request(&full_id)?;
        if status == Status::Pending {
            reason = Some(node.read(|tx| reason_for_pending(tx, &find_request(tx, &id)?))?);
        }
        Ok(Called { request: id, status, result, reason })
    }
}

/// The offers that are made to this account, have not lapsed, and come from the owner's or a contact's node.
fn live_offers(tx: &Tx<'_>) -> StoreResult<Vec<OfferView>> {
    let own_account = tx.own_account()?;

    let mut views = Vec::new();
    for tool in tx.all::<OfferedTool>()? {
        if tool.is_live_for(own_account, &tx.now)
            && let Some(person) = tx.person_of_peer(tool.node())?
        {
            views.push(OfferView::of(tool, person));
        }
    }
    views.sort_by(|first, second| first.tool.cmp(&second.tool));
    Ok(views)
}

/// Addresses a new request to the node that makes the offer, stores it, and queues it.
fn send_to_offering_node(tx: &Tx<'_>, mut request: Request, offer: OfferView, arguments: &Value) -> StoreResult<()> {
    let offered_tool = tx.get::<OfferedTool>(&offer.capability)?;
    request.peer = offered_tool.map(|tool| tool.node());
    request.capability_id = offer.capability;
    request.tool = offer.name;
    request.server_name = offer.server;
    request.owner_name = offer.from;
    tx.add_request(&request, Some(arguments))?;

    if let Some(node) = request.peer
        && let Some(peer) = tx.get::<Peer>(node)?
    {
        requests::send(tx, &peer, &request)?;
    }
    Ok(())
}

/// Stores a request that no node can answer, and ends it at once as `not_offered`.
fn record_as_not_offered(tx: &Tx<'_>, request: Request, arguments: &Value) -> StoreResult<()> {
    tx.add_request(&request, Some(arguments))?;

    let mut reason = "nobody offers you that now; `braid offers` lists what is on offer".to_owned();
    // No live offer matches, so one that does has lapsed.
    for tool in tx.all::<OfferedTool>()? {
        let names = [Some(&tool.manifest.id), Some(&tool.manifest.name), tool.alias.as_ref()];
        if names.contains(&Some(&request.capability_id))
            && let Some(person) = tx.person_of_peer(tool.node())?
        {
            reason = lapse_reason(&person.name, &tool);
        }
    }
    requests::end(tx, request, Outcome::failure(Status::NotOffered, reason))
}

/// Whether a request has neither ended nor expired.
fn is_pending(tx: &Tx<'_>, request_id: &str) -> StoreResult<bool> {
    let request = tx.request(request_id)?;
    Ok(request.is_some_and(|request| request.is_open() && !request.has_expired(&tx.now)))
}
