//! Shows the requests that a node has sent and received, and lets its owner approve or deny those that are waiting.

use std::collections::HashMap;
use std::time::Duration;

use braid_base::error::{Result, UserError};
use braid_core::limits::TITLE;
use tokio_util::sync::CancellationToken;

use super::views::{AuditEntry, RequestView};
use crate::model::capability::Capability;
use crate::model::pin::Drift;
use crate::model::request::{Outcome, Request, Stage, Status};
use crate::model::signed::AccountId;
use crate::model::terms::Mode;
use crate::ops::lookup::{find_capability, find_request};
use crate::services::authorization::{Decision, authorize};
use crate::services::mail::Mailer;
use crate::services::requests;
use crate::store::{Node, StoreResult, Tx};

/// How long to wait after an approval, so as to say how the call ended.
const APPROVAL_WAIT: Duration = Duration::from_secs(10);

impl Node {
    /// The requests of the last week, oldest first, without their results.
    pub fn requests(&self) -> Result<Vec<RequestView>> {
        self.read(|tx| {
            let mut views = Vec::new();
            for request in tx.recent_requests()? {
                views.push(RequestView::of(tx, request)?);
            }
            Ok(views)
        })
    }

    /// The received requests that are still pending, oldest first.
    ///
    /// At most `max_per_caller` are returned for each caller, so that one busy caller cannot crowd out the others.
    pub fn open_requests(&self, max_per_caller: usize) -> Result<Vec<RequestView>> {
        self.read(|tx| {
            let mut counts: HashMap<AccountId, usize> = HashMap::new();
            let mut views = Vec::new();
            for request in pending_received_requests(tx)? {
                let count = counts.entry(request.caller_account).or_default();
                *count += 1;
                if *count <= max_per_caller {
                    views.push(RequestView::of(tx, request)?);
                }
            }
            Ok(views)
        })
    }

    /// How many received requests cannot run until the owner approves them.
    pub fn count_awaiting_approval(&self) -> Result<usize> {
        self.read(|tx| {
            let mut count = 0;
            for request in pending_received_requests(tx)? {
                let capability = tx.get::<Capability>(&request.capability_id)?;
                let is_mode_ask = capability.is_some_and(|capability| capability.terms.mode == Mode::Ask);
                let awaits_approval = match request.stage {
                    Some(Stage::AwaitingApproval) => true,
                    Some(Stage::Arrived) => is_mode_ask,
                    _ => false,
                };
                count += usize::from(awaits_approval);
            }
            Ok(count)
        })
    }

    /// One request, with its result.
    pub fn request(&self, id: &str) -> Result<RequestView> {
        self.read(|tx| {
            let mut view = RequestView::of(tx, find_request(tx, id)?)?;
            view.result = tx.result(&view.id)?;
            Ok(view)
        })
    }

    /// Approves a request, and returns its whole id. The daemon checks the request again before running it.
    pub fn approve(&self, id: &str) -> Result<String> {
        self.write(|tx| {
            let mut request = find_request_to_decide(tx, id)?;
            request.stage = Some(Stage::Approved);
            tx.save_request(&request)?;
            Ok(request.id)
        })
    }

    /// Why a waiting request would be refused if it were approved now. `None` if nothing is known to stand in its way.
    pub fn obstacle_to_request(&self, id: &str) -> Result<Option<String>> {
        self.read(|tx| {
            let request = find_request_to_decide(tx, id)?;
            let arguments = tx.arguments(&request.id)?.unwrap_or_default();

            let refusal = match authorize(tx, &request, &arguments)? {
                Decision::Refused(refusal) => refusal,
                Decision::Allowed(_) => {
                    let drift = tx.known_drift(&find_capability(tx, &request.capability_id)?)?;
                    return Ok(drift.map(Drift::reason));
                }
            };
            Ok(match refusal.status {
                // A loss of access ends a request at once. So the offer has only lapsed, and the daemon will renew it.
                Status::NotOffered => None,
                Status::Denied => Some("the tool's mode is off".to_owned()),
                Status::LimitReached => Some(format!("{} has used up the limit", request.caller_name)),
                Status::NotReady => Some("the tool's server is not fully set up".to_owned()),
                _ => refusal.reason,
            })
        })
    }

    /// Ends a request as `denied`, and returns its whole id. The caller is told the `reason`.
    pub fn deny(&self, id: &str, reason: Option<&str>) -> Result<String> {
        let mut message = "its owner denied it".to_owned();
        if let Some(reason) = reason.map(str::trim).filter(|reason| !reason.is_empty()) {
            message = format!("{message}: {reason}");
            TITLE.check("the reason", message.len())?;
        }

        self.write(|tx| {
            let request = find_request_to_decide(tx, id)?;
            let full_id = request.id.clone();
            requests::end(tx, request, Outcome::failure(Status::Denied, message))?;
            Ok(full_id)
        })
    }

    /// The last `count` requests that this node received, oldest first.
    pub fn audit(&self, count: usize) -> Result<Vec<AuditEntry>> {
        self.read(|tx| {
            let received = tx.last_received_requests(count)?;
            Ok(received.into_iter().map(|request| AuditEntry::of(request, &tx.now)).collect())
        })
    }
}

impl Mailer {
    /// Waits a while for a request that has just been decided to end, and returns it as it then stands.
    pub fn wait_after_decision(&self, id: &str) -> Result<RequestView> {
        // Only the daemon runs an approved call, so without it there is nothing to wait for.
        let timeout = if self.node.is_running() { APPROVAL_WAIT } else { Duration::ZERO };
        self.wait_for_outcome(id, timeout, &CancellationToken::new())?;
        self.node.request(id)
    }
}

/// The received requests that have neither ended nor expired, oldest first.
fn pending_received_requests(tx: &Tx<'_>) -> StoreResult<Vec<Request>> {
    let mut requests = tx.open_received_requests()?;
    requests.retain(|request| !request.has_expired(&tx.now));
    Ok(requests)
}

/// A request that the owner can still approve or deny: one that was received, and has neither started nor ended.
fn find_request_to_decide(tx: &Tx<'_>, given: &str) -> Result<Request> {
    let request = find_request(tx, given)?.with_expiry_applied(&tx.now);
    let id = &request.id;

    if !request.is_received {
        return Err(UserError::new(format!("{id} is a request that you sent")));
    }
    if request.is_running() {
        return Err(UserError::new(format!("{id} is running already")));
    }
    if !request.is_open() {
        return Err(UserError::new(format!("{id} has ended, as {}", request.status)));
    }
    Ok(request)
}
