//! Runs the server on stdin and stdout. Every message passes the doc id guard on its way out.

use std::sync::Arc;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::Mutex;
use tokio_util::io::InspectReader;
use tokio_util::sync::CancellationToken;

use super::{Server, Subscriptions};
use crate::error::{Error, Result};
use crate::ops::Session;
use crate::ops::catalog::Tier;
use crate::secret::DocId;
use crate::store::Store;

const BUFFER: usize = 1 << 16;

/// Serves until the client closes stdin.
pub fn serve_stdio(session: Session, tier: Tier) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(serve(session, tier));
    // Dropping the runtime would wait for a read of stdin that may never end.
    runtime.shutdown_background();
    outcome
}

async fn serve(session: Session, tier: Tier) -> Result<()> {
    let doc_id = session.config.doc_id.value.clone();
    let subscriptions = Arc::new(Subscriptions::new(Store::open(&session.config.store)?));
    let watching = tokio::spawn(subscriptions.clone().watch());
    let hung_up = CancellationToken::new();
    let server = Server { tier, session: Arc::new(Mutex::new(session)), subscriptions, hung_up: hung_up.clone() };

    let (stdin, stdout) = rmcp::transport::io::stdio_pipes();
    // The added newline ends a last line that lacks one, which rmcp would discard.
    let stdin = InspectReader::new(stdin.chain(&b"\n"[..]), move |bytes: &[u8]| {
        if bytes.is_empty() {
            hung_up.cancel();
        }
    });
    let (to_guard, from_server) = tokio::io::duplex(BUFFER);
    let serving = async {
        match server.serve((stdin, to_guard)).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| Error::new(error.to_string())),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(Error::new(format!("the client did not open an MCP session: {error}"))
                .hint("`braid mcp` is for an MCP host to start")),
        }
    };
    let outcome = tokio::try_join!(serving, guard(from_server, stdout, &doc_id));
    watching.abort();
    outcome.map(drop)
}

async fn guard(messages: impl AsyncRead + Unpin, mut stdout: impl AsyncWrite + Unpin, doc_id: &DocId) -> Result<()> {
    let mut messages = BufReader::with_capacity(BUFFER, messages);
    loop {
        let mut message = String::new();
        if messages.read_line(&mut message).await? == 0 {
            return Ok(());
        }
        stdout.write_all(doc_id.redact(&message).as_bytes()).await?;
        stdout.flush().await?;
    }
}
