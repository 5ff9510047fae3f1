//! Connects the [`Reader`], rmcp and the [`Writer`] by channels, and runs all three.

use std::io;

use braid_base::error::{Result, UserError};
use braid_system::runtime;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::{RoleServer, ServiceExt};
use tokio::sync::mpsc;

use super::reader::Reader;
use super::writer::{Writer, WriterEvent};
use crate::mcp::server::McpServer;

impl McpServer {
    /// Serves one client, until it closes stdin.
    pub(crate) fn serve_stdio(self) -> Result<()> {
        let runtime = runtime::single_threaded()?;
        let result = runtime.block_on(serve(self));
        // Dropping the runtime would wait for a read of stdin that may never end.
        runtime.shutdown_background();
        result
    }
}

async fn serve(server: McpServer) -> Result<()> {
    server.start_notifying_subscribers();

    let (stdin, stdout) = rmcp::transport::io::stdio_pipes();
    let (to_server, from_reader) = mpsc::channel(1);
    let (to_writer, writer_events) = mpsc::channel(1);

    let reader = Reader::new(to_server, to_writer.downgrade());
    // Dropping this guard cancels `server.shutdown`. So when stdin ends, the requests that are still waiting end too.
    let shutdown_on_drop = server.shutdown.clone().drop_guard();
    tokio::spawn(async move {
        // A stdin that cannot be read is treated like one that was closed.
        reader.run(stdin).await.ok();
        drop(shutdown_on_drop);
    });

    let writer = Writer::new(stdout, server.redactor());
    let transport = ChannelTransport { from_reader, to_writer };
    tokio::try_join!(run_session(server, transport), writer.run(writer_events))?;
    Ok(())
}

/// Lets rmcp run the server, until the reader has no more messages for it.
async fn run_session(server: McpServer, transport: ChannelTransport) -> Result<()> {
    let session = match server.serve(transport).await {
        Ok(session) => session,
        Err(ServerInitializeError::ConnectionClosed(_)) => return Ok(()),
        Err(error) => {
            let error = UserError::new(format!("the client did not open an MCP session: {error}"));
            return Err(error.hint("`braid mcp` is for an MCP host to start"));
        }
    };
    session.waiting().await.map_err(|error| UserError::new(error.to_string()))?;
    Ok(())
}

/// What rmcp sees of the reader and the writer.
struct ChannelTransport {
    from_reader: mpsc::Receiver<ClientJsonRpcMessage>,
    to_writer: mpsc::Sender<WriterEvent>,
}

impl Transport<RoleServer> for ChannelTransport {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let to_writer = self.to_writer.clone();
        async move {
            let event = WriterEvent::ServerMessage(Box::new(message));
            to_writer.send(event).await.map_err(|_| io::Error::from(io::ErrorKind::BrokenPipe))
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        self.from_reader.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}
