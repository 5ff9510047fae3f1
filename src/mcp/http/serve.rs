//! Listens as [`HttpOptions`] says, and puts the routes of the HTTP server together.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::{Router, middleware};
use braid_base::error::{Result, UserError};
use braid_system::{http, runtime};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::runtime::Runtime;

use super::{guards, posts};
use crate::mcp::incoming::MAX_MESSAGE_SIZE;
use crate::mcp::server::McpServer;

/// How long a connection may stay open without sending a request.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the calls that are running get to finish, once the server is told to stop.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

/// Where the server listens, and whom it answers.
pub(crate) struct HttpOptions {
    /// The address to listen on.
    pub listen: String,
    /// The bearer token that each request must have. `None` is `--no-auth`.
    pub token: Option<String>,
    /// Names that the server is reached by, beside its own address and those of loopback.
    pub extra_hosts: Vec<String>,
}

impl McpServer {
    /// Serves until SIGTERM or Ctrl-C. `on_listening` is given the server's URL, once it can be reached.
    pub(crate) fn serve_http(
        self,
        options: HttpOptions,
        on_listening: impl FnOnce(String) -> Result<()>,
    ) -> Result<()> {
        let runtime = Runtime::new()?;
        let result = runtime.block_on(serve(self, options, on_listening));
        runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
        result
    }
}

async fn serve(server: McpServer, options: HttpOptions, on_listening: impl FnOnce(String) -> Result<()>) -> Result<()> {
    let listener = http::bind(&options.listen).await?;
    let address = listener.local_addr()?;
    if options.token.is_none() && !address.ip().is_loopback() {
        return Err(UserError::new("--no-auth is only for a loopback address").hint("set BRAID_MCP_TOKEN instead"));
    }

    server.start_notifying_subscribers();
    let _shutdown_on_drop = server.shutdown.clone().drop_guard();
    let routes = routes(server, address, options);

    let stop = runtime::stop_token()?;
    on_listening(format!("http://{address}/mcp"))?;
    stop.run_until_cancelled(http::accept(listener, routes, IDLE_TIMEOUT)).await;
    Ok(())
}

/// The one route, `/mcp`: rmcp's HTTP service, behind the middleware of `guards` and `posts`.
fn routes(server: McpServer, address: SocketAddr, options: HttpOptions) -> Router {
    let hosts = allowed_hosts(address, options.extra_hosts);
    let config = StreamableHttpServerConfig::default()
        .with_allowed_origins(allowed_origins(&hosts))
        .with_allowed_hosts(hosts)
        .with_max_request_body_bytes(MAX_MESSAGE_SIZE.max)
        .with_cancellation_token(server.shutdown.clone());

    let redactor = server.redactor();
    let sessions = Arc::new(LocalSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(server.for_new_client()), sessions, config);

    // The layer that is added last sees a request first.
    let routes = Router::new()
        .route_service("/mcp", service)
        .layer(middleware::from_fn(posts::preprocess))
        .layer(middleware::map_response_with_state(redactor, guards::redact_response));
    match options.token {
        Some(token) => routes.layer(middleware::from_fn_with_state(Arc::from(token), guards::require_token)),
        None => routes,
    }
}

/// The values that a request's `Host` may have: loopback, the address that the server listens on, and `extra_hosts`.
///
/// This stops DNS rebinding, in which a web site points its own name at this server so that its pages can call it.
fn allowed_hosts(address: SocketAddr, extra_hosts: Vec<String>) -> Vec<String> {
    let mut hosts = vec!["localhost".to_owned(), "127.0.0.1".to_owned(), "[::1]".to_owned()];
    if let Some((own_host, _port)) = address.to_string().rsplit_once(':') {
        hosts.push(own_host.to_owned());
    }
    hosts.extend(extra_hosts);
    hosts
}

/// The values that a request's `Origin` may have: each of `hosts`, with `http` or `https`. A host that names no port is
/// allowed on any port.
fn allowed_origins(hosts: &[String]) -> Vec<String> {
    let mut origins = Vec::new();
    for host in hosts {
        let any_port = if has_port(host) { "" } else { ":*" };
        origins.push(format!("http://{host}{any_port}"));
        origins.push(format!("https://{host}{any_port}"));
    }
    origins
}

fn has_port(host: &str) -> bool {
    host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok())
}
