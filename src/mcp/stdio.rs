//! Runs the server on stdin and stdout. Every message passes the doc id guard on its way out.

use std::sync::Arc;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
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
    let subscriptions = Arc::new(Subscriptions::new(Store::open(&session.config.store)?, session.watch().cloned()));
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

/// Copies in pieces, so that a large reply is not held twice. A piece ends at a space,
/// a mark or a line's end, and so never inside a doc id or a character.
async fn guard(mut replies: impl AsyncRead + Unpin, mut stdout: impl AsyncWrite + Unpin, doc_id: &DocId) -> Result<()> {
    let mut held = Vec::with_capacity(BUFFER);
    loop {
        let before = held.len();
        if replies.read_buf(&mut held).await? == 0 {
            return Ok(());
        }
        if let Some(last) = held[before..].iter().rposition(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric()) {
            stdout.write_all(doc_id.redact(&String::from_utf8_lossy(&held[..=before + last])).as_bytes()).await?;
            stdout.flush().await?;
            held.drain(..=before + last);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_guard_holds_wherever_a_reply_is_split() {
        let doc_id = DocId::from_bytes([5; 32]);
        let reply = format!("é{}é\n", doc_id.expose());
        for at in 0..reply.len() {
            let ((first, second), mut written) = (reply.as_bytes().split_at(at), Vec::new());
            guard(first.chain(second), &mut written, &doc_id).await.unwrap();
            assert_eq!(String::from_utf8(written).unwrap(), "é[redacted]é\n");
        }
    }
}
