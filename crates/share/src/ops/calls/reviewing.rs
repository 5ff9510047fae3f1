//! Shows the requests that a node has sent and received, and lets its owner approve or deny those that are waiting.

use std::collections::HashMap;

use braid_base::error::{Result, UserError};

use super::views::{AuditEntry, RequestView};
use crate::model::request::{Outcome, Request, Stage, Status};
use crate::model::signed::AccountId;
use crate::ops::lookup::find_request;
use crate::services::requests;
use crate::store::{Node, StoreResult, Tx};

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

    /// How many received requests are pending, and neither approved nor running.
    pub fn count_undecided_requests(&self) -> Result<usize> {
        let pending = self.read(pending_received_requests)?;
        Ok(pending.iter().filter(|request| request.stage.is_some_and(Stage::is_undecided)).count())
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

    /// Ends a request as `denied`, and returns its whole id.
    pub fn deny(&self, id: &str) -> Result<String> {
        self.write(|tx| {
            let request = find_request_to_decide(tx, id)?;
            let full_id = request.id.clone();
            requests::end(tx, request, Outcome::failure(Status::Denied, "its owner denied it"))?;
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
