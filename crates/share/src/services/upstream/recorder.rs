//! Records tool definitions as a server sent them.
//!
//! rmcp drops the keys that it does not know when it parses a listing, and a pin must cover those too.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Records what a server sends while a request for its tools is under way. Clones share one recording.
#[derive(Clone, Default)]
pub struct ListingRecorder {
    /// The messages so far, one a line. `None` between listings.
    recording: Arc<Mutex<Option<Vec<u8>>>>,
}

impl ListingRecorder {
    /// Begins a new recording.
    pub fn start(&self) {
        *self.recording.lock() = Some(Vec::new());
    }

    /// Records any piece of a stream that has one message a line.
    pub fn record_bytes(&self, bytes: &[u8]) {
        if let Some(recording) = self.recording.lock().as_mut() {
            recording.extend(bytes);
        }
    }

    /// Records a whole message, which may span lines.
    pub fn record_message(&self, json: &[u8]) {
        // In JSON a line end is only ever white space, so a space can take its place.
        let mut line: Vec<u8> = json.iter().map(|&byte| if byte == b'\n' { b' ' } else { byte }).collect();
        line.push(b'\n');
        self.record_bytes(&line);
    }

    /// Records the message in a server-sent event, if it has one.
    pub fn record_event(&self, event: &sse_stream::Sse) {
        if let Some(data) = &event.data {
            self.record_message(data.as_bytes());
        }
    }

    /// Ends the recording, and returns the definitions from every page of tools in it.
    pub fn finish(&self) -> Vec<Value> {
        let recording = self.recording.lock().take().unwrap_or_default();
        recording.split(|&byte| byte == b'\n').filter_map(tools_in_message).flatten().collect()
    }
}

/// The definitions in one message. `None` if it is not a page of a listing.
fn tools_in_message(line: &[u8]) -> Option<Vec<Value>> {
    let json = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
    let mut message: Value = serde_json::from_slice(json).ok()?;
    match message.pointer_mut("/result/tools")?.take() {
        Value::Array(tools) => Some(tools),
        _ => None,
    }
}
