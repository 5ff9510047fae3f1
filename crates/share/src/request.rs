//! One call, from its sending to its end. A node keeps those that it sent and those that it received.

use braid_core::Time;
use braid_log::wire::Hex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::limits::DAY;
use super::signed::Id;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Pending,
    Done,
    Denied,
    NotOffered,
    LimitReached,
    InvalidArguments,
    NotReady,
    PinMismatch,
    Expired,
    Failed,
    #[serde(other)]
    Unknown,
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// Where a pending request stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Sent,
    Arrived,
    AwaitingApproval,
    Approved,
    Running,
}

impl Stage {
    pub fn is_undecided(self) -> bool {
        matches!(self, Self::Arrived | Self::AwaitingApproval)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Request {
    pub id: String,
    /// The other node. A node that calls its own capability has none.
    pub peer: Option<Id>,
    pub is_received: bool,
    /// The caller's account, and the names of the two people.
    pub account: Id,
    pub from: String,
    pub to: String,
    pub capability: String,
    pub tool: String,
    /// The key of the server that is to run it.
    pub server: String,
    pub at: Time,
    /// `None` once it has ended.
    pub stage: Option<Stage>,
    pub status: Status,
    pub reason: Option<String>,
    pub ran_at: Option<Time>,
    pub ended_at: Option<Time>,
}

impl Request {
    pub fn new(id: String, account: Id, capability: String, at: Time) -> Self {
        let (from, to, tool, server) = Default::default();
        let (peer, reason, ran_at, ended_at) = Default::default();
        let (is_received, stage, status) = (false, Some(Stage::Sent), Status::Pending);
        Self {
            id,
            peer,
            is_received,
            account,
            from,
            to,
            capability,
            tool,
            server,
            at,
            stage,
            status,
            reason,
            ran_at,
            ended_at,
        }
    }

    pub fn is_id(text: &str) -> bool {
        text.strip_prefix("req-").and_then(Hex::<10>::parse).is_some()
    }

    pub fn new_id() -> String {
        format!("req-{}", Hex::<10>(rand::random()))
    }

    /// Whether its next step is the daemon's.
    pub fn is_due(&self) -> bool {
        matches!(self.stage, Some(Stage::Arrived | Stage::Approved))
    }

    pub fn is_running(&self) -> bool {
        self.stage == Some(Stage::Running)
    }

    pub fn has_expired(&self, now: &Time) -> bool {
        self.stage.is_some_and(|stage| stage != Stage::Running) && (now.instant() - self.at.instant()).abs() > DAY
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

impl Status {
    pub(super) fn because(self, reason: impl Into<String>) -> Outcome {
        Outcome { status: self, result: None, reason: Some(reason.into()) }
    }
}
