//! Runs the server on stdin and stdout.
//!
//! A [`Reader`] passes the client's messages to rmcp, and itself answers the lines that are not messages.
//! A [`Writer`] sends those answers and rmcp's, and gathers the replies to a batch into one line.

use std::collections::HashSet;
use std::io;

use braid_base::error::{Result, UserError};
use rmcp::model::{
    ClientJsonRpcMessage, ClientNotification, ClientRequest, GetMeta, ProtocolVersion, RequestId, ServerJsonRpcMessage,
};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use serde::Serialize;
use serde_json::Value;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio_util::io::SyncIoBridge;

use super::incoming::{self, Batch, Refusal};
use super::{Guard, MESSAGE, McpServer};

const BUFFER: usize = 1 << 16;
const LONGEST_LINE: usize = MESSAGE.max + "\r\n".len();

impl McpServer {
    /// Serves until the client closes stdin.
    pub fn serve_stdio(self) -> Result<()> {
        let runtime = braid_system::runtime::single_threaded()?;
        let outcome = runtime.block_on(serve(self));
        // Dropping the runtime would wait for a read of stdin that may never end.
        runtime.shutdown_background();
        outcome
    }
}

async fn serve(server: McpServer) -> Result<()> {
    server.start_watching();
    let (stdin, stdout) = rmcp::transport::io::stdio_pipes();
    let (to_server, from_reader) = mpsc::channel(1);
    let (to_writer, outgoing) = mpsc::channel(1);

    let reader = Reader { to_server, to_writer: to_writer.downgrade(), revision: None };
    let hung_up = server.hung_up.clone().drop_guard();
    tokio::spawn(async move {
        reader.run(stdin).await.ok();
        drop(hung_up);
    });
    let writer = Writer { stdout, guard: server.guard(), batches: Vec::new() };
    let serving = async {
        match server.serve(Channels { from_reader, to_writer }).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| UserError::new(error.to_string())),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(UserError::new(format!("the client did not open an MCP session: {error}"))
                .hint("`braid mcp` is for an MCP host to start")),
        }
    };
    tokio::try_join!(serving, writer.run(outgoing)).map(drop)
}

/// What the writer is told.
enum Outgoing {
    FromServer(Box<ServerJsonRpcMessage>),
    Refusal(Value),
    /// Comes before the server has seen any of the batch.
    BatchOpened(OpenBatch),
    /// rmcp does not answer a request that was cancelled, so no batch may wait for it.
    Cancelled(RequestId),
}

struct OpenBatch {
    awaited: HashSet<RequestId>,
    replies: Vec<Value>,
}

/// rmcp's view of the reader and the writer.
struct Channels {
    from_reader: mpsc::Receiver<ClientJsonRpcMessage>,
    to_writer: mpsc::Sender<Outgoing>,
}

impl Transport<RoleServer> for Channels {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let to_writer = self.to_writer.clone();
        async move {
            let sent = to_writer.send(Outgoing::FromServer(message.into())).await;
            sent.map_err(|_| io::ErrorKind::BrokenPipe.into())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.from_reader.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct Reader {
    to_server: mpsc::Sender<ClientJsonRpcMessage>,
    /// Weak, so that the writer ends when the server does, even if stdin stays open.
    to_writer: mpsc::WeakSender<Outgoing>,
    /// The revision that the client has asked for. The server agrees to any that it knows.
    revision: Option<ProtocolVersion>,
}

impl Reader {
    async fn run(mut self, stdin: impl AsyncRead + Unpin) -> Result<()> {
        let mut stdin = BufReader::with_capacity(BUFFER, stdin);
        loop {
            let line = next_line(&mut stdin).await?;
            if line.is_empty() {
                return Ok(());
            }
            let text = line.strip_suffix(b"\n").unwrap_or(&line);
            let text = text.strip_suffix(b"\r").unwrap_or(text);
            let outcome = match MESSAGE.check("the message", text.len()) {
                Ok(()) => self.take_line(text).await,
                Err(error) => Err(Refusal::invalid(skim(line, &mut stdin).await?, error)),
            };
            if let Err(refusal) = outcome {
                self.tell_writer(Outgoing::Refusal(refusal.reply(self.revision.as_ref()))).await;
            }
        }
    }

    async fn take_line(&mut self, line: &[u8]) -> Result<(), Refusal> {
        let json = incoming::mend(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line));
        if json.trim_ascii().is_empty() {
            return Ok(());
        }
        if incoming::is_batch(&json) {
            let batch = Batch::read(&json, self.revision.as_ref())?;
            let open = OpenBatch { awaited: batch.requests, replies: batch.refusals };
            self.tell_writer(Outgoing::BatchOpened(open)).await;
            for message in batch.messages {
                self.forward(message).await;
            }
        } else if let Some(message) = incoming::read_message(&json)? {
            self.forward(message).await;
        }
        Ok(())
    }

    async fn forward(&mut self, message: ClientJsonRpcMessage) {
        match &message {
            ClientJsonRpcMessage::Request(request) => match &request.request {
                ClientRequest::InitializeRequest(opening) => {
                    self.revision = Some(opening.params.protocol_version.clone());
                }
                other if self.revision.is_none() => self.revision = other.get_meta().protocol_version(),
                _ => {}
            },
            ClientJsonRpcMessage::Notification(notice) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notice.notification
                    && let Some(id) = &cancelled.params.request_id
                {
                    self.tell_writer(Outgoing::Cancelled(id.clone())).await;
                }
            }
            _ => {}
        }
        // This fails only when the server has ended, and the process is about to.
        self.to_server.send(message).await.ok();
    }

    async fn tell_writer(&self, outgoing: Outgoing) {
        if let Some(to_writer) = self.to_writer.upgrade() {
            to_writer.send(outgoing).await.ok();
        }
    }
}

async fn next_line(stdin: &mut (impl AsyncBufRead + Unpin)) -> Result<Vec<u8>> {
    let mut line = Vec::new();
    stdin.take(LONGEST_LINE as u64).read_until(b'\n', &mut line).await?;
    Ok(line)
}

/// Reads a line to its end for its id alone. Some clients put it last.
async fn skim(mut piece: Vec<u8>, stdin: &mut (impl AsyncBufRead + Unpin)) -> Result<Option<RequestId>> {
    #[derive(serde::Deserialize)]
    struct Request {
        id: RequestId,
    }
    let (mut feed, fed) = tokio::io::duplex(BUFFER);
    let fed = std::io::BufReader::new(SyncIoBridge::new(fed));
    let parsing = tokio::task::spawn_blocking(|| serde_json::from_reader(fed).ok().map(|Request { id }| id));
    while !piece.is_empty() {
        // The parser stops listening at a fault.
        feed.write_all(&piece).await.ok();
        piece = if piece.ends_with(b"\n") { Vec::new() } else { next_line(stdin).await? };
    }
    drop(feed);
    Ok(parsing.await.ok().flatten())
}

struct Writer<W> {
    stdout: W,
    guard: Guard,
    batches: Vec<OpenBatch>,
}

impl<W: AsyncWrite + Unpin> Writer<W> {
    async fn run(mut self, mut outgoing: mpsc::Receiver<Outgoing>) -> Result<()> {
        while let Some(next) = outgoing.recv().await {
            match next {
                Outgoing::FromServer(message) => match self.batch_awaiting(reply_id(&message)) {
                    Some(batch) => batch.replies.push(serde_json::to_value(message)?),
                    None => self.write_line(message).await?,
                },
                Outgoing::Refusal(reply) => self.write_line(reply).await?,
                Outgoing::BatchOpened(batch) => self.batches.push(batch),
                Outgoing::Cancelled(id) => _ = self.batch_awaiting(Some(&id)),
            }
            self.write_batches(|batch| batch.awaited.is_empty()).await?;
        }
        // The server has ended, so a batch that still waits has all the replies that it will get.
        self.write_batches(|_| true).await
    }

    /// The batch that was waiting for this request, and now no longer is.
    fn batch_awaiting(&mut self, id: Option<&RequestId>) -> Option<&mut OpenBatch> {
        let id = id?;
        self.batches.iter_mut().find_map(|batch| batch.awaited.remove(id).then_some(batch))
    }

    async fn write_batches(&mut self, is_finished: fn(&mut OpenBatch) -> bool) -> Result<()> {
        let finished: Vec<_> = self.batches.extract_if(.., is_finished).collect();
        for batch in finished {
            // A batch of notifications gets no line at all.
            if !batch.replies.is_empty() {
                self.write_line(batch.replies).await?;
            }
        }
        Ok(())
    }

    async fn write_line(&mut self, message: impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(&message)?;
        drop(message);
        line.push(b'\n');
        for piece in line.chunks(BUFFER) {
            self.stdout.write_all(self.guard.pass(piece).as_bytes()).await?;
        }
        Ok(self.stdout.flush().await?)
    }
}

fn reply_id(message: &ServerJsonRpcMessage) -> Option<&RequestId> {
    match message {
        ServerJsonRpcMessage::Response(response) => Some(&response.id),
        ServerJsonRpcMessage::Error(error) => error.id.as_ref(),
        _ => None,
    }
}
