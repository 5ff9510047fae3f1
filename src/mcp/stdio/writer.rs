//! [`Writer`], which writes every line of stdout, and gathers the replies to a batch into one line.

use std::collections::HashSet;
use std::mem;

use braid_base::error::Result;
use rmcp::model::{RequestId, ServerJsonRpcMessage};
use serde::Serialize;
use serde_json::Value;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;

use crate::mcp::redactor::Redactor;

/// How much of a line is redacted and written at a time.
const CHUNK_BYTES: usize = 64 << 10;

/// What the server and the reader send to the writer.
pub(super) enum WriterEvent {
    /// A reply or a notification from the server.
    ServerMessage(Box<ServerJsonRpcMessage>),
    /// The reader's reply to a line that the server never saw.
    Refusal(Value),
    /// The reader is about to pass the members of this batch to the server.
    BatchStarted(PendingBatch),
    /// The client has cancelled a request. rmcp will not answer it, so no batch may wait for it.
    RequestCancelled(RequestId),
}

/// A batch whose line has not been written yet.
pub(super) struct PendingBatch {
    /// The requests that it still waits for.
    pub unanswered: HashSet<RequestId>,
    /// The replies so far.
    pub replies: Vec<Value>,
}

/// The task that writes stdout.
pub(super) struct Writer<W> {
    stdout: W,
    redactor: Redactor,
    batches: Vec<PendingBatch>,
}

impl<W: AsyncWrite + Unpin> Writer<W> {
    /// A writer that passes all of its output through `redactor`.
    pub(super) fn new(stdout: W, redactor: Redactor) -> Self {
        Self { stdout, redactor, batches: Vec::new() }
    }

    /// Handles each event, until the server has ended.
    pub(super) async fn run(mut self, mut events: mpsc::Receiver<WriterEvent>) -> Result<()> {
        while let Some(event) = events.recv().await {
            match event {
                WriterEvent::ServerMessage(message) => self.write_or_add_to_batch(message).await?,
                WriterEvent::Refusal(reply) => self.write_line(reply).await?,
                WriterEvent::BatchStarted(batch) => self.batches.push(batch),
                WriterEvent::RequestCancelled(id) => self.stop_waiting_for(&id),
            }
            self.write_complete_batches().await?;
        }

        // The server has ended, so a batch that still waits has all the replies that it will get.
        for batch in mem::take(&mut self.batches) {
            self.write_batch(batch).await?;
        }
        Ok(())
    }

    /// Adds a message to the batch that waits for it. If none does, writes it at once.
    async fn write_or_add_to_batch(&mut self, message: Box<ServerJsonRpcMessage>) -> Result<()> {
        if let Some(id) = answered_request_id(&message)
            && let Some(batch) = self.batch_waiting_for(id)
        {
            batch.unanswered.remove(id);
            batch.replies.push(serde_json::to_value(message)?);
            return Ok(());
        }
        self.write_line(message).await
    }

    fn stop_waiting_for(&mut self, id: &RequestId) {
        if let Some(batch) = self.batch_waiting_for(id) {
            batch.unanswered.remove(id);
        }
    }

    fn batch_waiting_for(&mut self, id: &RequestId) -> Option<&mut PendingBatch> {
        self.batches.iter_mut().find(|batch| batch.unanswered.contains(id))
    }

    async fn write_complete_batches(&mut self) -> Result<()> {
        let complete: Vec<_> = self.batches.extract_if(.., |batch| batch.unanswered.is_empty()).collect();
        for batch in complete {
            self.write_batch(batch).await?;
        }
        Ok(())
    }

    async fn write_batch(&mut self, batch: PendingBatch) -> Result<()> {
        // JSON-RPC says that a batch of notifications gets no answer, not even an empty array.
        if batch.replies.is_empty() {
            return Ok(());
        }
        self.write_line(batch.replies).await
    }

    async fn write_line(&mut self, message: impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(&message)?;
        // Free the message now. It may be large, and the writes below may wait long for a slow client.
        drop(message);
        // The redactor holds back an unfinished word. The newline finishes the last one, so no flush of it is needed.
        line.push(b'\n');

        for chunk in line.chunks(CHUNK_BYTES) {
            let redacted = self.redactor.push(chunk);
            self.stdout.write_all(redacted.as_bytes()).await?;
        }
        self.stdout.flush().await?;
        Ok(())
    }
}

/// The request that a message answers, if it is a reply.
fn answered_request_id(message: &ServerJsonRpcMessage) -> Option<&RequestId> {
    match message {
        ServerJsonRpcMessage::Response(response) => Some(&response.id),
        ServerJsonRpcMessage::Error(error) => error.id.as_ref(),
        _ => None,
    }
}
