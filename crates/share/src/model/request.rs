//! A [`Request`] is one call, from its sending to its [`Outcome`]. A node keeps those that it sent and received.

use std::fmt;

use braid_core::Time;
use braid_log::wire::Hex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::limits::REQUEST_LIFETIME;
use super::signed::{AccountId, NodeId};

const ID_PREFIX: &str = "req-";
const ID_BYTES: usize = 10;

/// How a request ended, or that it has not.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(description = "")]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "a doc comment on a variant would change the JSON schema")]
pub enum Status {
    // It has not ended.
    Pending,
    // The tool ran, and reported no error.
    Done,
    // The owner denied it, or has turned the capability off.
    Denied,
    // The caller has no live offer of the capability.
    NotOffered,
    // The caller has used up their rate limit.
    LimitReached,
    // The arguments are too large, or do not fit the pinned schema.
    InvalidArguments,
    // The owner has not finished setting the capability up.
    NotReady,
    // The server no longer lists the tool as it was pinned.
    PinMismatch,
    // It was not run in time.
    Expired,
    // The tool or its server failed.
    Failed,
    // The owner's node stopped during the call, or sent a status that this release does not know.
    #[serde(other)]
    Unknown,
}

impl fmt::Display for Status {
    /// Writes the same word as the JSON has.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Where a pending request stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "a doc comment on a variant would change the JSON schema")]
pub enum Stage {
    // This node is the caller, and is waiting for the answer. The other stages are those of the owner's node.
    Sent,
    // It has passed the checks on arrival, and the daemon has not looked at it.
    Arrived,
    // It is waiting for the owner to approve or deny it.
    AwaitingApproval,
    // The owner has approved it, and the daemon has not started it.
    Approved,
    // The daemon is calling the server.
    Running,
}

impl Stage {
    /// Whether the request has arrived, and is neither approved nor running.
    pub fn is_undecided(self) -> bool {
        matches!(self, Self::Arrived | Self::AwaitingApproval)
    }
}

/// The record of one call. Its arguments and its result are stored apart from it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub id: String,
    /// The other node. `None` if this node called its own capability, or one that nobody offers.
    pub peer: Option<NodeId>,
    /// Whether the call is to one of this node's capabilities.
    pub is_received: bool,
    #[serde(rename = "account")]
    pub caller_account: AccountId,
    #[serde(rename = "from")]
    pub caller_name: String,
    /// The name of the person who offers the capability.
    #[serde(rename = "to")]
    pub owner_name: String,
    #[serde(rename = "capability")]
    pub capability_id: String,
    pub tool: String,
    /// The key of the server that is to run it. It is empty in a request to another node.
    #[serde(rename = "server")]
    pub server_key: String,
    /// The owner's name for that server. It is empty if that is not known.
    #[serde(default)]
    pub server_name: String,
    #[serde(rename = "at")]
    pub sent_at: Time,
    /// `None` once it has ended.
    pub stage: Option<Stage>,
    pub status: Status,
    /// Why it did not succeed.
    pub reason: Option<String>,
    /// How the server failed. This may name a command or a URL, so it is only for the owner.
    pub server_failure: Option<String>,
    /// When the call went to the server.
    pub ran_at: Option<Time>,
    pub ended_at: Option<Time>,
}

impl Request {
    /// A request at the stage `Sent`, with no peer, and with its names left empty.
    pub fn new(id: String, caller_account: AccountId, capability_id: String, sent_at: Time) -> Self {
        Self {
            id,
            peer: None,
            is_received: false,
            caller_account,
            caller_name: String::new(),
            owner_name: String::new(),
            capability_id,
            tool: String::new(),
            server_key: String::new(),
            server_name: String::new(),
            sent_at,
            stage: Some(Stage::Sent),
            status: Status::Pending,
            reason: None,
            server_failure: None,
            ran_at: None,
            ended_at: None,
        }
    }

    /// Makes a request's id from random bytes.
    pub fn id_from(random_bytes: [u8; ID_BYTES]) -> String {
        format!("{ID_PREFIX}{}", Hex(random_bytes))
    }

    /// Whether the text has the form of a request's id.
    pub fn is_valid_id(text: &str) -> bool {
        text.strip_prefix(ID_PREFIX).and_then(Hex::<ID_BYTES>::parse).is_some()
    }

    /// Whether it has not been recorded as ended.
    pub fn is_open(&self) -> bool {
        self.stage.is_some()
    }

    pub fn is_running(&self) -> bool {
        self.stage == Some(Stage::Running)
    }

    /// Whether the daemon is to take the request's next step. It is not while the owner is deciding or the tool runs.
    pub fn awaits_daemon(&self) -> bool {
        matches!(self.stage, Some(Stage::Arrived | Stage::Approved))
    }

    /// Whether it is still waiting, and is dated too long before or after `now` to be run.
    pub fn has_expired(&self, now: &Time) -> bool {
        let is_waiting = self.is_open() && !self.is_running();
        let distance_from_now = (now.instant() - self.sent_at.instant()).abs();
        is_waiting && distance_from_now > REQUEST_LIFETIME
    }

    /// Whether the daemon has something to do for it: to take its next step, or to answer that it has expired.
    pub fn needs_work(&self, now: &Time) -> bool {
        self.awaits_daemon() || self.has_expired(now)
    }

    /// Marks this copy of the request as expired if its time is up, so that it can be shown that way.
    ///
    /// The stored request may still be pending, since an expiry is recorded only later, if at all.
    pub fn with_expiry_applied(mut self, now: &Time) -> Self {
        if self.has_expired(now) {
            self.stage = None;
            self.status = Status::Expired;
        }
        self
    }
}

/// How a request ended. The caller sees all of it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Outcome {
    pub status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

impl Outcome {
    /// The outcome of a request that was refused or failed, and has no result.
    pub fn failure(status: Status, reason: impl Into<String>) -> Self {
        Self { status, result: None, reason: Some(reason.into()) }
    }
}
