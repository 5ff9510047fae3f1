//! Reads what a client sends, as JSON-RPC requires and rmcp does not: text that is not JSON gets an
//! answer, an invalid request is answered under its own id, and revision 2025-03-26 has batches.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::LazyLock;

use braid_core::limits::Limit;
use braid_core::shape;
use regex::bytes::{Captures, Regex};
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, ErrorData, ProtocolVersion, RequestId};
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};

/// The one revision with batches. The next one took them out again.
pub const BATCH_REVISION: ProtocolVersion = ProtocolVersion::V_2025_03_26;
/// All of a batch's replies are held until the last is ready.
const BATCH: Limit = Limit { max: 1000, description: "1,000 messages" };

/// Why the server never sees a message.
pub struct Refusal {
    /// `None` if it cannot be read.
    id: Option<RequestId>,
    error: Box<ErrorData>,
}

impl Refusal {
    pub fn invalid(id: Option<RequestId>, why: impl ToString) -> Self {
        Self { id, error: ErrorData::invalid_request(why.to_string(), None).into() }
    }

    fn not_json(why: &serde_json::Error) -> Self {
        Self { id: None, error: ErrorData::parse_error(format!("Parse error: {why}"), None).into() }
    }

    /// JSON-RPC writes an unknown id as null. From revision 2025-11-25, MCP's schema has it left out instead.
    pub fn reply(&self, revision: Option<&ProtocolVersion>) -> Value {
        let omits_unknown_id = revision.is_some_and(|revision| *revision >= ProtocolVersion::V_2025_11_25);
        if self.id.is_none() && omits_unknown_id {
            return json!({ "jsonrpc": "2.0", "error": self.error });
        }
        json!({ "jsonrpc": "2.0", "id": self.id, "error": self.error })
    }
}

/// Replaces half of a surrogate pair, as JavaScript writes text that was cut, with U+FFFD.
pub fn mend(json: &[u8]) -> Cow<'_, [u8]> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)").expect("a valid pattern")
    });
    if !json.contains(&b'\\') {
        return json.into();
    }
    ESCAPES.replace_all(json, |escape: &Captures<'_>| match escape.get(1) {
        Some(_lone_half) => br"\ufffd".to_vec(),
        None => escape[0].to_vec(),
    })
}

pub fn is_batch(json: &[u8]) -> bool {
    json.trim_ascii_start().starts_with(b"[")
}

/// Reads one message. `None` is a faulty notification, which is never answered.
pub fn read_message(json: &[u8]) -> Result<Option<ClientJsonRpcMessage>, Refusal> {
    /// What can be read of any request, however faulty or deeply nested the rest of it is.
    #[derive(serde::Deserialize)]
    struct Envelope {
        #[serde(default, deserialize_with = "present")]
        id: Option<Value>,
        method: Option<Value>,
        result: Option<IgnoredAny>,
        error: Option<IgnoredAny>,
    }

    /// Tells `"id": null` from no id.
    fn present<'de, D: serde::Deserializer<'de>>(value: D) -> Result<Option<Value>, D::Error> {
        serde::Deserialize::deserialize(value).map(Some)
    }

    let fault = match shape::check_value_count(json).map(|()| serde_json::from_slice(json)) {
        Ok(Ok(message)) => return Ok(Some(message)),
        Ok(Err(fault)) => fault.to_string(),
        Err(too_many) => too_many.message,
    };
    let raw: &RawValue = serde_json::from_slice(json).map_err(|why| Refusal::not_json(&why))?;
    let why = format!("Invalid request: {fault}");
    let Ok(envelope) = serde_json::from_str::<Envelope>(raw.get()) else { return Err(Refusal::invalid(None, why)) };
    if envelope.id.is_none() && envelope.method.as_ref().is_some_and(Value::is_string) {
        return Ok(None);
    }
    // The id in a response is one of ours, and the client would take it for one of its own.
    let is_response = envelope.result.is_some() || envelope.error.is_some();
    let id = envelope.id.filter(|_| !is_response).and_then(|id| serde_json::from_value(id).ok());
    Err(Refusal::invalid(id, why))
}

/// A batch, sorted into what the server is to get and what is answered already.
#[derive(Default)]
pub struct Batch {
    pub messages: Vec<ClientJsonRpcMessage>,
    /// The ids of the requests among them.
    pub requests: HashSet<RequestId>,
    pub refusals: Vec<Value>,
}

impl Batch {
    /// Fails if the batch as a whole is at fault. One faulty member does not keep the others from running.
    pub fn read(json: &[u8], revision: Option<&ProtocolVersion>) -> Result<Self, Refusal> {
        shape::check_value_count(json).map_err(|error| Refusal::invalid(None, error))?;
        let members: Vec<&RawValue> = serde_json::from_slice(json).map_err(|why| Refusal::not_json(&why))?;
        if revision != Some(&BATCH_REVISION) {
            return Err(Refusal::invalid(None, format!("only revision {BATCH_REVISION} has batches")));
        }
        if members.is_empty() {
            return Err(Refusal::invalid(None, "the batch is empty"));
        }
        BATCH.check("the batch", members.len()).map_err(|error| Refusal::invalid(None, error))?;

        let mut batch = Self::default();
        for member in members {
            if let Err(refusal) = batch.add(member) {
                batch.refusals.push(refusal.reply(revision));
            }
        }
        Ok(batch)
    }

    fn add(&mut self, member: &RawValue) -> Result<(), Refusal> {
        let Some(message) = read_message(member.get().as_bytes())? else { return Ok(()) };
        if let ClientJsonRpcMessage::Request(request) = &message {
            let id = request.id.clone();
            if matches!(request.request, ClientRequest::InitializeRequest(_)) {
                return Err(Refusal::invalid(Some(id), "initialize must not be part of a batch"));
            }
            if !self.requests.insert(id.clone()) {
                return Err(Refusal::invalid(Some(id), "the batch has this id twice"));
            }
        }
        self.messages.push(message);
        Ok(())
    }
}
