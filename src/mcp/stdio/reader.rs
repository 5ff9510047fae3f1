//! [`Reader`], which passes the client's messages from stdin to the server, and refuses the lines that are faulty.

use std::io;

use rmcp::model::{ClientJsonRpcMessage, ClientNotification, ClientRequest, GetMeta, ProtocolVersion, RequestId};
use serde::Deserialize;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio_util::io::SyncIoBridge;

use super::writer::{PendingBatch, WriterEvent};
use crate::mcp::incoming::{self, Batch, MAX_MESSAGE_SIZE, Refusal};

const BUFFER_BYTES: usize = 64 << 10;
const MAX_LINE_BYTES: usize = MAX_MESSAGE_SIZE.max + "\r\n".len();
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The task that reads stdin.
pub(super) struct Reader {
    to_server: mpsc::Sender<ClientJsonRpcMessage>,
    /// Weak, so that the writer ends when the server does, even if stdin stays open.
    to_writer: mpsc::WeakSender<WriterEvent>,
    /// The revision of MCP that the client has asked for, once it has. The server agrees to any that it knows.
    revision: Option<ProtocolVersion>,
}

impl Reader {
    /// A reader for a client that has sent nothing yet.
    pub(super) fn new(to_server: mpsc::Sender<ClientJsonRpcMessage>, to_writer: mpsc::WeakSender<WriterEvent>) -> Self {
        Self { to_server, to_writer, revision: None }
    }

    /// Handles each line, until stdin ends.
    pub(super) async fn run(mut self, stdin: impl AsyncRead + Unpin) -> io::Result<()> {
        let mut stdin = BufReader::with_capacity(BUFFER_BYTES, stdin);
        loop {
            let line = read_bounded_line(&mut stdin).await?;
            if line.is_empty() {
                return Ok(());
            }

            let text = without_line_end(&line);
            if let Err(error) = MAX_MESSAGE_SIZE.check("the message", text.len()) {
                let id = skip_line_and_find_id(line, &mut stdin).await?;
                self.refuse(Refusal::over_limit(id, error)).await;
                continue;
            }
            if let Err(refusal) = self.forward_line(text).await {
                self.refuse(refusal).await;
            }
        }
    }

    /// Parses a line, and passes its message or its batch to the server. A blank line is ignored.
    async fn forward_line(&mut self, line: &[u8]) -> Result<(), Refusal> {
        let line = line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line);
        let json = incoming::replace_lone_surrogates(line);
        if json.trim_ascii().is_empty() {
            return Ok(());
        }

        if incoming::is_batch(&json) {
            let batch = Batch::parse(&json, self.revision.as_ref())?;
            self.forward_batch(batch).await;
        } else if let Some(message) = incoming::parse_message(&json)? {
            self.forward_message(message).await;
        }
        Ok(())
    }

    /// Passes a batch to the server one message at a time. The writer puts the replies together again.
    async fn forward_batch(&mut self, batch: Batch) {
        let pending = PendingBatch { unanswered: batch.request_ids, replies: batch.error_replies };
        self.send_to_writer(WriterEvent::BatchStarted(pending)).await;

        for message in batch.messages {
            self.forward_message(message).await;
        }
    }

    /// Passes one message to the server. First it notes the client's revision of MCP, and tells the writer of any
    /// cancellation, so that no batch waits for a reply that will not come.
    async fn forward_message(&mut self, message: ClientJsonRpcMessage) {
        if let ClientJsonRpcMessage::Request(request) = &message {
            self.record_revision(&request.request);
        }
        if let Some(id) = cancelled_request_id(&message) {
            self.send_to_writer(WriterEvent::RequestCancelled(id.clone())).await;
        }

        // Sending fails only if the server has ended, and then the process is about to exit anyway.
        self.to_server.send(message).await.ok();
    }

    /// Remembers which revision of MCP the client speaks. That decides whether it may send batches, and how a refusal
    /// is written.
    ///
    /// A client names its revision in `initialize` or, from revision 2026-07-28, in the `_meta` of each request.
    fn record_revision(&mut self, request: &ClientRequest) {
        if let ClientRequest::InitializeRequest(initialize) = request {
            self.revision = Some(initialize.params.protocol_version.clone());
        } else if self.revision.is_none() {
            self.revision = request.get_meta().protocol_version();
        }
    }

    async fn refuse(&self, refusal: Refusal) {
        let reply = refusal.to_reply(self.revision.as_ref());
        self.send_to_writer(WriterEvent::Refusal(reply)).await;
    }

    /// Does nothing if the writer has ended.
    async fn send_to_writer(&self, event: WriterEvent) {
        if let Some(to_writer) = self.to_writer.upgrade() {
            to_writer.send(event).await.ok();
        }
    }
}

/// The request that a message cancels, if it is a cancellation.
fn cancelled_request_id(message: &ClientJsonRpcMessage) -> Option<&RequestId> {
    let ClientJsonRpcMessage::Notification(message) = message else {
        return None;
    };
    let ClientNotification::CancelledNotification(cancellation) = &message.notification else {
        return None;
    };
    cancellation.params.request_id.as_ref()
}

fn without_line_end(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// Reads a line with its line end, but no more than [`MAX_LINE_BYTES`] of it. Returns no bytes at the end of stdin.
async fn read_bounded_line(stdin: &mut (impl AsyncBufRead + Unpin)) -> io::Result<Vec<u8>> {
    let mut line = Vec::new();
    stdin.take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut line).await?;
    Ok(line)
}

/// Reads to the end of a line that is too long, and returns the id of the request on it, if it has one.
///
/// Some clients put the id last. So the whole line is streamed through a parser, and never held in memory.
async fn skip_line_and_find_id(
    start_of_line: Vec<u8>,
    stdin: &mut (impl AsyncBufRead + Unpin),
) -> io::Result<Option<RequestId>> {
    let (mut to_parser, parser_input) = tokio::io::duplex(BUFFER_BYTES);
    let parser_input = SyncIoBridge::new(parser_input);
    let parser = tokio::task::spawn_blocking(|| parse_request_id(parser_input));

    let mut chunk = start_of_line;
    while !chunk.is_empty() {
        // This fails if the parser has stopped at a syntax error. The rest of the line must still be skipped.
        to_parser.write_all(&chunk).await.ok();
        if chunk.ends_with(b"\n") {
            break;
        }
        chunk = read_bounded_line(stdin).await?;
    }
    // Closing the pipe tells the parser that its input has ended.
    drop(to_parser);

    Ok(parser.await.unwrap_or(None))
}

/// Reads the `id` of a JSON object, and skips its other members without keeping them.
fn parse_request_id(json: impl io::Read) -> Option<RequestId> {
    #[derive(Deserialize)]
    struct Request {
        id: RequestId,
    }

    let request: Request = serde_json::from_reader(io::BufReader::new(json)).ok()?;
    Some(request.id)
}
