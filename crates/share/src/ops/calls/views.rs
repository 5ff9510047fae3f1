//! How offers and requests are shown.

use braid_core::Time;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::model::offer::OfferedTool;
use crate::model::people::Person;
use crate::model::request::{Request, Stage, Status};
use crate::model::terms::{Mode, RateLimit};
use crate::store::{StoreResult, Tx};

/// A tool that another node offers to this one.
#[derive(Clone, PartialEq, Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct OfferView {
    /// The capability's id.
    #[schemars(description = "")]
    pub capability: String,
    /// The name that its owner gave it.
    #[schemars(description = "")]
    pub name: String,
    /// The name of the person who offers it.
    #[schemars(description = "")]
    pub from: String,
    /// That person's name for its server. It is empty if their node gives none.
    #[schemars(description = "")]
    pub server: String,
    /// What its manifest says that it does.
    #[schemars(description = "")]
    pub description: String,
    /// The JSON schema of its arguments, unless it was published from a descriptor.
    #[schemars(description = "")]
    pub input_schema: Option<Value>,
    /// Whether its owner approves each call.
    #[schemars(description = "")]
    pub mode: Mode,
    /// How often this account may call it.
    #[schemars(description = "")]
    pub limit: RateLimit,
    /// Its name in `braid mcp --shared`.
    pub tool: String,
}

/// How a call stands after the wait for its answer.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Called {
    /// The request's id.
    #[schemars(description = "")]
    pub request: String,
    /// How it ended, or that it has not.
    #[schemars(description = "")]
    pub status: Status,
    /// What the tool returned.
    #[schemars(description = "")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
    /// Why it did not succeed, or has not yet.
    #[schemars(description = "")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// Which side of a request this node is on.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[schemars(description = "")]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "a doc comment on a variant would change the JSON schema")]
pub enum Direction {
    // This node called something that it does not offer itself.
    Sent,
    // The call is to one of this node's capabilities.
    Received,
}

/// One request.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct RequestView {
    /// Its id, which starts with `req-`.
    #[schemars(description = "")]
    pub id: String,
    /// Whether this node sent it or received it.
    #[schemars(description = "")]
    pub direction: Direction,
    /// The caller's name.
    #[schemars(description = "")]
    pub from: String,
    /// The name of the person who offers the capability.
    #[schemars(description = "")]
    pub to: String,
    /// The capability's id.
    #[schemars(description = "")]
    pub capability: String,
    /// The tool's name.
    #[schemars(description = "")]
    pub tool: String,
    /// The owner's name for the tool's server. It is empty if that is not known.
    #[schemars(description = "")]
    pub server: String,
    /// Null once they are no longer kept.
    pub arguments: Option<Value>,
    /// When it was sent.
    #[schemars(description = "")]
    pub at: Time,
    /// How it ended, or that it has not.
    #[schemars(description = "")]
    pub status: Status,
    /// Where it stands, while it is pending.
    #[schemars(description = "")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stage: Option<Stage>,
    /// Why it did not succeed.
    #[schemars(description = "")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// How the server failed, which only its owner is told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server_failure: Option<String>,
    /// What the tool returned. Lists leave this out.
    #[schemars(description = "")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Value>,
}

/// One received request, without its arguments or its result.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct AuditEntry {
    /// The request's id.
    #[schemars(description = "")]
    pub request: String,
    /// The caller's name.
    #[schemars(description = "")]
    pub from: String,
    /// The capability's id.
    #[schemars(description = "")]
    pub capability: String,
    /// The tool's name.
    #[schemars(description = "")]
    pub tool: String,
    /// The owner's name for the tool's server. It is empty if that is not known.
    #[schemars(description = "")]
    pub server: String,
    /// When it was sent.
    #[schemars(description = "")]
    pub at: Time,
    /// How it ended, or that it has not.
    #[schemars(description = "")]
    pub status: Status,
    /// Why it did not succeed, with any details that the caller was not given.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Whether the call went to the server.
    pub ran: bool,
    /// When its outcome was recorded.
    #[schemars(description = "")]
    pub ended_at: Option<Time>,
}

/// A tool with its server, as in `search (github)`, unless the server's name is unknown or the same.
pub fn tool_and_server(tool: &str, server: &str) -> String {
    if server.is_empty() || server == tool { tool.to_owned() } else { format!("{tool} ({server})") }
}

impl OfferView {
    pub(super) fn of(tool: OfferedTool, offered_by: Person) -> Self {
        let OfferedTool { manifest, offer, alias } = tool;
        Self {
            capability: manifest.id.clone(),
            name: manifest.name.clone(),
            from: offered_by.name,
            server: offer.server.clone().unwrap_or_default(),
            description: manifest.description.clone(),
            input_schema: manifest.input_schema.clone(),
            mode: offer.mode,
            limit: offer.limit,
            tool: alias.unwrap_or_default(),
        }
    }
}

impl RequestView {
    /// Shows a request with its arguments, and without its result.
    pub(super) fn of(tx: &Tx<'_>, request: Request) -> StoreResult<Self> {
        let request = request.with_expiry_applied(&tx.now);
        Ok(Self {
            arguments: tx.arguments(&request.id)?,
            id: request.id,
            direction: if request.is_received { Direction::Received } else { Direction::Sent },
            from: request.caller_name,
            to: request.owner_name,
            capability: request.capability_id,
            tool: request.tool,
            server: request.server_name,
            at: request.sent_at,
            status: request.status,
            stage: request.stage,
            reason: request.reason,
            server_failure: request.server_failure,
            result: None,
        })
    }

    /// Whether the request was received from someone other than this node's owner.
    ///
    /// In a received request, `from` is the caller's name and `to` is the owner's.
    pub fn is_from_another_person(&self) -> bool {
        self.direction == Direction::Received && self.from != self.to
    }

    /// The request's status. For a received request that is pending, the stage follows, as in `pending (running)`.
    pub fn status_with_stage(&self) -> String {
        let stage = match self.stage {
            None | Some(Stage::Sent) => return self.status.to_string(),
            Some(Stage::Arrived) => "arrived",
            Some(Stage::AwaitingApproval) => "awaiting approval",
            Some(Stage::Approved) => "approved",
            Some(Stage::Running) => "running",
        };
        format!("{} ({stage})", self.status)
    }
}

impl AuditEntry {
    pub(super) fn of(request: Request, now: &Time) -> Self {
        let request = request.with_expiry_applied(now);
        let reason = reason_for_owner(&request);
        Self {
            request: request.id,
            from: request.caller_name,
            capability: request.capability_id,
            tool: request.tool,
            server: request.server_name,
            at: request.sent_at,
            status: request.status,
            reason,
            ran: request.ran_at.is_some(),
            ended_at: request.ended_at,
        }
    }
}

/// Why a received request ended as it did. Its stored reason is worded for the caller, and leaves out details.
fn reason_for_owner(request: &Request) -> Option<String> {
    if request.status == Status::NotOffered {
        return Some("it had been withdrawn, or was not on offer to them".to_owned());
    }
    request.server_failure.clone().or(request.reason.clone())
}
