//! Tool definitions as a server sent them. rmcp drops the keys that it does not know, and a pin must cover those too.

use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::Value;

/// Hears all that a server sends, and keeps it only while a listing is under way.
#[derive(Clone, Default)]
pub struct Tap(Arc<Mutex<Option<Vec<u8>>>>);

impl Tap {
    pub fn start(&self) {
        *self.0.lock() = Some(Vec::new());
    }

    /// A part of a stream of messages, one a line.
    pub fn hear(&self, bytes: &[u8]) {
        self.0.lock().iter_mut().for_each(|heard| heard.extend(bytes));
    }

    /// A whole message, which may span lines. In JSON a line end is only ever white space.
    pub fn hear_message(&self, json: &[u8]) {
        self.hear(&json.iter().map(|&byte| if byte == b'\n' { b' ' } else { byte }).chain([b'\n']).collect::<Vec<_>>());
    }

    pub fn hear_event(&self, event: &sse_stream::Sse) {
        event.data.iter().for_each(|data| self.hear_message(data.as_bytes()));
    }

    /// The tools of every page since the start.
    pub fn finish(&self) -> Vec<Value> {
        let heard = self.0.lock().take().unwrap_or_default();
        let tools = |line: &[u8]| {
            let mut message: Value =
                serde_json::from_slice(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line)).ok()?;
            serde_json::from_value::<Vec<_>>(message.pointer_mut("/result/tools")?.take()).ok()
        };
        heard.split(|&byte| byte == b'\n').filter_map(tools).flatten().collect()
    }
}
