//! Runs the server on stdin and stdout.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use super::{Guard, Server};
use crate::error::{Error, Result};

const BUFFER: usize = 1 << 16;
/// rmcp refuses a longer line, so that one may pass in pieces.
const LONGEST_LINE: u64 = 17 << 20;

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
    tokio::spawn(async move { (read(stdin, to_server).await, drop(hung_up)) });
    let serving = async {
        match server.serve((requests, replies)).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| Error::new(error.to_string())),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Error::new(format!("the client did not open an MCP session: {error}"))
                .hint("`braid mcp` is for an MCP host to start")),
        }
    };
    tokio::try_join!(serving, write(from_server, stdout, guard)).map(drop)
}

/// Passes lines on, mended of two things for which rmcp would drop a request with no reply: half of
/// a character, as JavaScript writes text that was cut, and a last line with no newline.
async fn read(stdin: impl AsyncRead + Unpin, mut server: impl AsyncWrite + Unpin) -> Result<()> {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)").expect("a valid pattern")
    });
    let mend = |escape: &Captures<'_>| if escape.get(1).is_some() { br"\ufffd".to_vec() } else { escape[0].to_vec() };
    let mut stdin = BufReader::with_capacity(BUFFER, stdin);
    loop {
        let mut line = Vec::new();
        if (&mut stdin).take(LONGEST_LINE).read_until(b'\n', &mut line).await? == 0 {
            return Ok(server.write_all(b"\n").await?);
        }
        server.write_all(&if line.contains(&b'\\') { ESCAPES.replace_all(&line, mend) } else { line.into() }).await?;
    }
}

async fn write(
    mut replies: impl AsyncRead + Unpin,
    mut stdout: impl AsyncWrite + Unpin,
    mut guard: Guard,
) -> Result<()> {
    let mut buffer = vec![0; BUFFER];
    loop {
        let count = replies.read(&mut buffer).await?;
        stdout.write_all(guard.pass(&buffer[..count]).as_bytes()).await?;
        stdout.flush().await?;
        if count == 0 {
            return Ok(());
        }
    }
}
