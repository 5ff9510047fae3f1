//! What holds in every scenario: no doc id or secret leaks, stdout is protocol, and results fit their schemas.
//!
//! The last invariant, that a refusal changes nothing, spans two steps and lives in `world`.

use std::sync::LazyLock;

use data_encoding::HEXLOWER;
use jsonschema::Validator;
use memchr::memmem;
use serde_json::Value;

/// How every secret and token that the runner gives out begins, so that a leak of any is seen.
const SECRET_MARK: &str = "top-secret-";

pub fn secret() -> String {
    format!("{SECRET_MARK}{:016x}", rand::random::<u64>())
}

/// Every doc id that the scenario has made, the first being its own skein's.
#[derive(Clone, Debug, Default)]
pub struct Secrets(pub Vec<String>);

impl Secrets {
    /// Half of a doc id, in any letter case, counts as a leak.
    pub fn assert_absent(&self, place: &str, text: &str) {
        let text = text.to_ascii_lowercase();
        assert!(!text.contains(SECRET_MARK), "{place} holds a secret: {text}");
        for secret in self.0.iter().map(|id| id.to_ascii_lowercase()) {
            let (front, back) = secret.split_at(secret.len() / 2);
            let leaked = text.contains(front) || text.contains(back);
            assert!(!leaked, "{place} holds a doc id: {text}");
        }
    }

    /// Each half of each doc id, as it is written, as bytes, and in hex; and the start of every other secret.
    pub fn halves(&self) -> Vec<Vec<u8>> {
        let forms = self.0.iter().flat_map(|id| {
            let bytes = bech32::decode(id).map(|(_, bytes)| [HEXLOWER.encode(&bytes).into(), bytes]);
            bytes.into_iter().flatten().chain([id.clone().into()])
        });
        let halves = forms.flat_map(|form| <[_; 2]>::from(form.split_at(form.len() / 2)).map(Vec::from));
        halves.chain([SECRET_MARK.into()]).collect()
    }
}

/// Checks that no text, of ten bytes or more, is among someone's traces.
pub fn assert_unseen(who: &str, traces: &[Vec<u8>], texts: &[Vec<u8>]) {
    // A WebSocket client masks what it sends with a repeating 4-byte key, which this cancels.
    let unmasked = |bytes: &[u8]| -> Vec<u8> { bytes.windows(5).map(|w| w[0] ^ w[4]).collect() };
    let traces: Vec<_> = traces.iter().map(|trace| unmasked(trace)).collect();
    for text in texts {
        let seen = traces.iter().any(|trace| memmem::find(trace, &unmasked(text)).is_some());
        assert!(!seen, "{who} has seen {}", text.escape_ascii());
    }
}

/// Parses a line of the server's stdout, which must be one JSON-RPC message.
pub fn protocol_message(line: &str) -> Value {
    let message: Value = serde_json::from_str(line).unwrap_or_default();
    let kinds = ["method", "result", "error"].map(|key| message.get(key));
    assert!(
        message["jsonrpc"] == "2.0" && kinds.iter().flatten().count() == 1,
        "stdout holds something other than a protocol message: {line}"
    );
    message
}

pub fn assert_fits_output_schema(tool: &Value, result: &Value) {
    if let Some(schema) = tool.get("outputSchema") {
        let validator = jsonschema::validator_for(schema).expect("a valid output schema");
        assert_valid(&validator, result, "its tool's output schema");
    }
}

/// Checks each strand record found in a result, at any depth.
pub fn assert_records_valid(value: &Value) {
    match value {
        // Apart from records, only the nodes of a tree and summaries of a few keys have titles.
        Value::Object(object) if value["title"].is_string() && object.len() > 4 && !object.contains_key("cycle") => {
            let mut record = object.clone();
            record.retain(|key, _| key != "sync" && key != "warnings");
            assert_record(&record.into());
        }
        Value::Object(object) => match object.get("jsonl") {
            Some(Value::String(jsonl)) => drop(exported_records(jsonl)),
            _ => object.values().for_each(assert_records_valid),
        },
        Value::Array(items) => items.iter().for_each(assert_records_valid),
        _ => {}
    }
}

/// Parses an export, each line of which must be a record.
pub fn exported_records(jsonl: &str) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|e| panic!("{e}: {line}"));
    jsonl.lines().map(parse).inspect(assert_record).collect()
}

fn assert_record(record: &Value) {
    static SCHEMA: LazyLock<Validator> = LazyLock::new(|| {
        let schema = serde_json::from_str(include_str!("../../../spec/strand.schema.json"));
        jsonschema::validator_for(&schema.unwrap()).unwrap()
    });
    assert_valid(&SCHEMA, record, "the strand schema");
}

fn assert_valid(validator: &Validator, value: &Value, name: &str) {
    if let Err(error) = validator.validate(value) {
        let place = error.instance_path();
        panic!("a value breaks {name} at \"{place}\": {error}\n{value}");
    }
}
