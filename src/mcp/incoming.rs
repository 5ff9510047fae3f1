//! Parses what a client sends, on either transport: one message, or a [`Batch`].
//!
//! This module does three things that the protocol requires and rmcp does not do:
//!
//! - It answers text that is not JSON, with a [`Refusal`].
//! - It answers an invalid request under that request's own id, also with a [`Refusal`].
//! - It accepts batches, which revision 2025-03-26 of MCP has.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use braid_base::error::{Result, UserError};
use braid_core::limits::Limit;
use braid_core::shape;
use regex::bytes::{Captures, Regex};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorData, ProtocolVersion, RequestId};
use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

/// The size of one message, or of a whole batch.
pub(super) const MAX_MESSAGE_SIZE: Limit = Limit { max: 16 << 20, description: "16 MiB" };

/// The most messages in a batch. There is a limit because all its replies are held in memory until the last is ready.
const MAX_BATCH_LENGTH: Limit = Limit { max: 1000, description: "1,000 messages" };

/// The only revision of MCP that has batches.
pub(super) const BATCH_REVISION: ProtocolVersion = ProtocolVersion::V_2025_03_26;

/// The error that answers a message which is too faulty to be given to the server.
pub(super) struct Refusal {
    /// `None` if the message has no id that can be read.
    id: Option<RequestId>,
    error: Box<ErrorData>,
}

impl Refusal {
    /// Refuses a message or a batch that is too large.
    pub(super) fn over_limit(id: Option<RequestId>, error: impl Into<UserError>) -> Self {
        Self::invalid_request(id, error.into().to_string())
    }

    fn invalid_request(id: Option<RequestId>, reason: impl Into<String>) -> Self {
        Self { id, error: Box::new(ErrorData::invalid_request(reason.into(), None)) }
    }

    fn not_json(error: serde_json::Error) -> Self {
        Self { id: None, error: Box::new(ErrorData::parse_error(format!("Parse error: {error}"), None)) }
    }

    /// The JSON-RPC response, for a client that speaks `revision`.
    pub(super) fn to_reply(&self, revision: Option<&ProtocolVersion>) -> Value {
        // JSON-RPC writes an unknown id as null. From revision 2025-11-25, MCP's schema has it left out instead.
        let omits_unknown_id = revision.is_some_and(|revision| *revision >= ProtocolVersion::V_2025_11_25);
        if self.id.is_none() && omits_unknown_id {
            return json!({ "jsonrpc": "2.0", "error": self.error });
        }
        json!({ "jsonrpc": "2.0", "id": self.id, "error": self.error })
    }
}

/// Replaces each escape that is only half of a surrogate pair with the escape for U+FFFD.
///
/// JavaScript writes such an escape for text that was cut inside a character, and serde_json would refuse it.
pub(super) fn replace_lone_surrogates(json: &[u8]) -> Cow<'_, [u8]> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        // Escaped backslashes and whole pairs are matched too, and then kept as they are. Otherwise a part of one could
        // be mistaken for a lone half.
        let escaped_backslash = r"\\\\";
        let whole_pair = r"\\ud[89ab]\w\w\\ud[c-f]\w\w";
        let lone_half = r"\\ud[89a-f]\w\w";
        let pattern = format!("(?i-u){escaped_backslash}|{whole_pair}|(?<lone_half>{lone_half})");
        Regex::new(&pattern).expect("the pattern is valid")
    });

    if !json.contains(&b'\\') {
        return Cow::Borrowed(json);
    }
    ESCAPE.replace_all(json, |escape: &Captures<'_>| match escape.name("lone_half") {
        Some(_) => br"\ufffd".to_vec(),
        // Group 0 is the whole match.
        None => escape[0].to_vec(),
    })
}

/// Whether the text is meant as a batch, which is a JSON array.
pub(super) fn is_batch(json: &[u8]) -> bool {
    json.trim_ascii_start().starts_with(b"[")
}

/// Parses one message. Returns `None` for a faulty notification, because a notification is never answered.
pub(super) fn parse_message(json: &[u8]) -> Result<Option<ClientJsonRpcMessage>, Refusal> {
    let reason = match deserialize_message(json) {
        Ok(message) => return Ok(Some(message)),
        Err(error) => format!("Invalid request: {}", error.message),
    };

    // The message is faulty. What remains is to find out whether to answer it, and under which id.
    let valid_json: &RawValue = serde_json::from_slice(json).map_err(Refusal::not_json)?;
    let Ok(envelope) = serde_json::from_str::<Envelope>(valid_json.get()) else {
        return Err(Refusal::invalid_request(None, reason));
    };
    if envelope.is_notification() {
        return Ok(None);
    }
    Err(Refusal::invalid_request(envelope.into_request_id(), reason))
}

fn deserialize_message(json: &[u8]) -> Result<ClientJsonRpcMessage> {
    shape::check_value_count(json)?;
    Ok(serde_json::from_slice(json)?)
}

/// The top-level members of a JSON-RPC message. They can be read even if its parameters are faulty or too deeply
/// nested.
#[derive(Deserialize)]
struct Envelope {
    /// `Some(Value::Null)` for `"id": null`, and `None` if there is no id.
    #[serde(default, deserialize_with = "deserialize_keeping_null")]
    id: Option<Value>,
    method: Option<Value>,
    result: Option<IgnoredAny>,
    error: Option<IgnoredAny>,
}

/// Reads `null` as `Some(Value::Null)`. serde's default would read it as `None`, the same as a member that is absent.
fn deserialize_keeping_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

impl Envelope {
    fn is_notification(&self) -> bool {
        self.id.is_none() && self.method.as_ref().is_some_and(Value::is_string)
    }

    /// The id to answer under, if the message has a valid one.
    fn into_request_id(self) -> Option<RequestId> {
        // A response carries an id that the server chose. If a refusal used that id, the client would take it for the
        // answer to a request of its own.
        let is_response = self.result.is_some() || self.error.is_some();
        if is_response {
            return None;
        }
        serde_json::from_value(self.id?).ok()
    }
}

/// A batch, divided into the members that the server is to get and those that are refused.
#[derive(Default)]
pub(super) struct Batch {
    /// The valid members, in their order.
    pub messages: Vec<ClientJsonRpcMessage>,
    /// The ids of the requests among `messages`.
    pub request_ids: HashSet<RequestId>,
    /// The replies to the members that are not valid.
    pub error_replies: Vec<Value>,
}

impl Batch {
    /// Fails only if the batch as a whole is at fault. One faulty member does not keep the others from running.
    pub(super) fn parse(json: &[u8], revision: Option<&ProtocolVersion>) -> Result<Self, Refusal> {
        shape::check_value_count(json).map_err(|error| Refusal::over_limit(None, error))?;
        let members: Vec<&RawValue> = serde_json::from_slice(json).map_err(Refusal::not_json)?;

        if revision != Some(&BATCH_REVISION) {
            return Err(Refusal::invalid_request(None, format!("only revision {BATCH_REVISION} has batches")));
        }
        if members.is_empty() {
            return Err(Refusal::invalid_request(None, "the batch is empty"));
        }
        MAX_BATCH_LENGTH.check("the batch", members.len()).map_err(|error| Refusal::over_limit(None, error))?;

        let mut batch = Self::default();
        for member in members {
            if let Err(refusal) = batch.add_member(member) {
                batch.error_replies.push(refusal.to_reply(revision));
            }
        }
        Ok(batch)
    }

    /// Parses one member and adds it to the batch. A faulty notification is dropped, since it gets no answer.
    ///
    /// Fails if the member is invalid, is an `initialize` request, or repeats the id of an earlier request.
    fn add_member(&mut self, member: &RawValue) -> Result<(), Refusal> {
        let Some(message) = parse_message(member.get().as_bytes())? else {
            return Ok(());
        };

        if let ClientJsonRpcMessage::Request(request) = &message {
            let id = request.id.clone();
            if matches!(request.request, ClientRequest::InitializeRequest(_)) {
                return Err(Refusal::invalid_request(Some(id), "initialize must not be part of a batch"));
            }
            if self.request_ids.contains(&id) {
                return Err(Refusal::invalid_request(Some(id), "the batch has this id twice"));
            }
            self.request_ids.insert(id);
        }

        self.messages.push(message);
        Ok(())
    }
}
