//! A node for tests to work on, and ways to change it that no operation offers.

use std::path::PathBuf;

use braid_core::Time;
use jiff::SignedDuration;
use serde_json::{Map, json};
use tempfile::TempDir;

use crate::fixtures::{add_capability, identity};
use crate::model::capability::Capability;
use crate::model::pin::Pin;
use crate::services::requests::{self, NextStep};
use crate::{Node, Status};

/// The one tool that the tests share.
pub fn echo_pin() -> Pin {
    let definition =
        json!({"name": "echo", "description": "Says it back, ½ as loud", "inputSchema": {"type": "object"}});
    Pin::new(definition).unwrap()
}

/// A node with one capability, which is on offer to the node itself, twice an hour and with approval.
pub struct OfferingNode {
    pub node: Node,
    pub capability_id: String,
    parent_folder: TempDir,
}

impl OfferingNode {
    pub fn new() -> Self {
        let parent_folder = tempfile::tempdir().unwrap();
        let node = Node::create(&parent_folder.path().join("node"), identity(1)).unwrap();
        let capability_id = add_capability(&node, "echo", parent_folder.path());

        let offering = Self { node, capability_id, parent_folder };
        let expires_at = offering.node.read(|tx| tx.expiry_of_new_offer()).unwrap();
        offering.edit_capability(|capability| {
            capability.pin = Some(echo_pin());
            capability.terms.limit = "2/hour".parse().unwrap();
            capability.expires_at = Some(expires_at);
        });
        offering
    }

    /// The folder of the node's store.
    pub fn folder(&self) -> PathBuf {
        self.parent_folder.path().join("node")
    }

    pub fn edit_capability(&self, edit: impl FnOnce(&mut Capability)) {
        let stored = self.node.read(|tx| tx.get::<Capability>(&self.capability_id));
        let mut capability = stored.unwrap().unwrap();
        edit(&mut capability);
        self.node.write(|tx| tx.put(&capability)).unwrap();
    }

    /// Calls the capability with no arguments, and returns the request's id.
    pub fn call(&self) -> String {
        self.node.start_call(&self.capability_id, Map::new()).unwrap().request_id
    }

    pub fn status_of(&self, request_id: &str) -> Status {
        self.node.request(request_id).unwrap().status
    }

    pub fn status_of_new_call(&self) -> Status {
        self.status_of(&self.call())
    }

    /// Moves the times at which a request was sent and run into the past.
    pub fn age_request(&self, request_id: &str, minutes: i64) {
        let earlier = |time: &Time| Time::at(time.instant() - SignedDuration::from_mins(minutes)).unwrap();

        let mut request = self.node.read(|tx| tx.request(request_id)).unwrap().unwrap();
        request.sent_at = earlier(&request.sent_at);
        request.ran_at = request.ran_at.as_ref().map(earlier);
        self.node.write(|tx| tx.save_request(&request)).unwrap();
    }

    /// Takes the daemon's step for a request, as if the server listed the tool unchanged.
    pub fn advance(&self, request_id: &str) -> NextStep {
        self.advance_with_listing(request_id, &[echo_pin()])
    }

    pub fn advance_with_listing(&self, request_id: &str, listed_tools: &[Pin]) -> NextStep {
        self.node.write(|tx| requests::advance(tx, request_id, &json!({}), listed_tools)).unwrap()
    }
}
