//! A [`MessageBody`] reads the MCP messages in an HTTP response, which is one JSON value or a stream of events.

use hyper::header::{CONTENT_TYPE, HeaderMap};
use serde_json::Value;

use super::messages::parse_message;
use crate::checks::secrets::Secrets;
use crate::system::http_client::{Response, next_chunk};
use crate::system::wait::with_deadline;

/// A successful response whose body is still to be read. What is read is checked for leaks.
#[derive(Debug)]
pub struct MessageBody {
    response: Response,
    /// Bytes that have arrived and have not been parsed.
    buffer: Vec<u8>,
    secrets: Secrets,
}

impl MessageBody {
    /// Wraps a response of which only the head has been read.
    pub fn new(response: Response, secrets: Secrets) -> Self {
        Self { response, buffer: Vec::new(), secrets }
    }

    /// The response's headers.
    pub fn headers(&self) -> &HeaderMap {
        self.response.headers()
    }

    /// If the body is a stream of events, returns the next message that satisfies `is_wanted`, and discards those
    /// before it. Any other body holds one message, which is returned without that test.
    pub async fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let is_stream = self.headers()[CONTENT_TYPE].as_bytes().starts_with(b"text/event-stream");
        if is_stream {
            with_deadline("a message", self.find_event(is_wanted)).await
        } else {
            with_deadline("a message", self.read_whole_message()).await
        }
    }

    async fn read_whole_message(&mut self) -> Value {
        while let Some(chunk) = next_chunk(&mut self.response).await {
            self.buffer.extend(chunk);
        }
        parse_message(&self.take_text(self.buffer.len()))
    }

    async fn find_event(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let line = self.read_line().await;
            let data = line.strip_prefix("data:").unwrap_or_default();
            if data.trim().is_empty() {
                continue;
            }

            let message = parse_message(data);
            if is_wanted(&message) {
                return message;
            }
        }
    }

    async fn read_line(&mut self) -> String {
        loop {
            if let Some(line_break) = memchr::memchr(b'\n', &self.buffer) {
                return self.take_text(line_break + 1);
            }
            let Some(chunk) = next_chunk(&mut self.response).await else {
                panic!("the stream ended");
            };
            self.buffer.extend(chunk);
        }
    }

    /// Takes the first `length` bytes out of the buffer.
    fn take_text(&mut self, length: usize) -> String {
        let bytes = self.buffer.drain(..length).collect();
        let text = String::from_utf8(bytes).expect("a body in UTF-8");
        self.secrets.assert_absent("a response", &text);
        text
    }
}
