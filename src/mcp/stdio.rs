//! Runs the server on stdin and stdout.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use rmcp::ServiceExt;
use rmcp::model::{ErrorData, RequestId, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::mpsc;
use tokio_util::io::SyncIoBridge;

use super::{Guard, MESSAGE, Server};
use crate::error::{Error, Result};

const BUFFER: usize = 1 << 16;
const LONGEST_LINE: usize = MESSAGE.most + "\r\n".len();

impl Server {
    /// Serves until the client closes stdin.
    pub fn serve_stdio(self) -> Result<()> {
        let runtime = crate::system::runtime()?;
        let outcome = runtime.block_on(serve(self));
        // Dropping the runtime would wait for a read of stdin that may never end.
        runtime.shutdown_background();
        outcome
    }
}

async fn serve(server: Server) -> Result<()> {
    server.start_watching();
    let (guard, hung_up) = (server.guard(), server.hung_up.clone().drop_guard());
    let (stdin, stdout) = rmcp::transport::io::stdio_pipes();
    let ((to_server, requests), (replies, from_server)) = (tokio::io::duplex(BUFFER), tokio::io::duplex(BUFFER));
    let (refuse, refusals) = mpsc::channel(1);
    tokio::spawn(async move { (read(stdin, to_server, refuse).await, drop(hung_up)) });
    let serving = async {
        match server.serve(AsyncRwTransport::new_server(requests, replies).with_max_line_length(LONGEST_LINE)).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| Error::new(error.to_string())),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Error::new(format!("the client did not open an MCP session: {error}"))
                .hint("`braid mcp` is for an MCP host to start")),
        }
    };
    tokio::try_join!(serving, write(from_server, refusals, stdout, guard)).map(drop)
}

/// Passes lines on, mended of two things for which rmcp would drop a request with no reply: half of
/// a character, as JavaScript writes text that was cut, and a last line with no newline.
async fn read(
    stdin: impl AsyncRead + Unpin,
    mut server: impl AsyncWrite + Unpin,
    refuse: mpsc::Sender<String>,
) -> Result<()> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)").expect("a valid pattern")
    });
    let mend = |escape: &Captures<'_>| if escape.get(1).is_some() { br"\ufffd".to_vec() } else { escape[0].to_vec() };
    let mut stdin = BufReader::with_capacity(BUFFER, stdin);
    loop {
        let line = next_line(&mut stdin).await?;
        if line.is_empty() {
            return Ok(server.write_all(b"\n").await?);
        }
        let text = line.strip_suffix(b"\n").unwrap_or(&line);
        if let Err(error) = MESSAGE.check("the message", text.strip_suffix(b"\r").unwrap_or(text).len()) {
            let error = ErrorData::invalid_request(error.to_string(), None);
            let refusal = ServerJsonRpcMessage::error(error, skim(line, &mut stdin).await?);
            refuse.send(serde_json::to_string(&refusal)? + "\n").await.ok();
            continue;
        }
        server.write_all(&if line.contains(&b'\\') { ESCAPES.replace_all(&line, mend) } else { line.into() }).await?;
    }
}

async fn next_line(stdin: &mut (impl AsyncBufRead + Unpin)) -> Result<Vec<u8>> {
    let mut line = Vec::new();
    stdin.take(LONGEST_LINE as u64).read_until(b'\n', &mut line).await?;
    Ok(line)
}

/// Reads a line to its end for its id alone. rmcp looks only at the start, and some clients put it last.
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

async fn write(
    mut replies: impl AsyncRead + Unpin,
    mut refusals: mpsc::Receiver<String>,
    mut stdout: impl AsyncWrite + Unpin,
    mut guard: Guard,
) -> Result<()> {
    let (mut buffer, mut is_between_lines) = (vec![0; BUFFER], true);
    loop {
        let refusal;
        let bytes = tokio::select! {
            biased;
            Some(line) = refusals.recv(), if is_between_lines => {
                refusal = line;
                refusal.as_bytes()
            }
            count = replies.read(&mut buffer) => &buffer[..count?],
        };
        is_between_lines = bytes.ends_with(b"\n");
        stdout.write_all(guard.pass(bytes).as_bytes()).await?;
        stdout.flush().await?;
        if bytes.is_empty() {
            return Ok(());
        }
    }
}
