//! Runs the server over Streamable HTTP, for any number of clients.

mod posts;

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::extract::Request;
use axum::http::{StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::IntoResponse;
use braid_base::error::{Result, UserError};
use braid_system::http;
use futures_util::StreamExt;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};

use super::{MESSAGE, McpServer};

pub struct HttpOptions {
    pub listen: String,
    /// `None` for no check.
    pub token: Option<String>,
    /// Names that it goes by, beside its address and those of loopback.
    pub extra_hosts: Vec<String>,
}

impl McpServer {
    /// Serves until SIGTERM or Ctrl-C. `bound` is given its URL once it can be reached.
    pub fn serve_http(self, options: HttpOptions, bound: impl FnOnce(String) -> Result<()>) -> Result<()> {
        let runtime = tokio::runtime::Runtime::new()?;
        let outcome = runtime.block_on(async {
            let listener = http::bind(&options.listen).await?;
            let address = listener.local_addr()?;
            if options.token.is_none() && !address.ip().is_loopback() {
                return Err(
                    UserError::new("--no-auth is only for a loopback address").hint("set BRAID_MCP_TOKEN instead")
                );
            }
            let own = address.to_string().rsplit_once(':').map(|(host, _)| host.to_owned());
            let hosts: Vec<_> = ["localhost", "127.0.0.1", "[::1]"]
                .map(String::from)
                .into_iter()
                .chain(own)
                .chain(options.extra_hosts)
                .collect();
            let has_port = |host: &str| host.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
            let origin = |scheme, host: &String| format!("{scheme}://{host}{}", if has_port(host) { "" } else { ":*" });
            let config = StreamableHttpServerConfig::default()
                .with_allowed_origins(hosts.iter().flat_map(|host| [origin("http", host), origin("https", host)]))
                .with_allowed_hosts(hosts)
                .with_max_request_body_bytes(MESSAGE.max)
                .with_cancellation_token(self.hung_up.clone());

            self.start_watching();
            let (guard, token, _hung_up) = (self.guard(), options.token, self.hung_up.clone().drop_guard());
            let for_client = move || Ok(Self { client: rand::random(), ..self.clone() });
            let service = StreamableHttpService::new(for_client, Arc::new(LocalSessionManager::default()), config);
            let guarded = middleware::from_fn(move |request: Request, next: Next| {
                let (mut guard, is_let_in) =
                    (guard.clone(), token.as_ref().is_none_or(|token| http::has_bearer(request.headers(), token)));
                async move {
                    if !is_let_in {
                        let why = "this server needs the token in its BRAID_MCP_TOKEN\n";
                        return (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], why).into_response();
                    }
                    let (mut head, body) = next.run(request).await.into_parts();
                    head.headers.remove(header::CONTENT_LENGTH);
                    let pieces = body.into_data_stream().chain(futures_util::stream::iter([Ok(Default::default())]));
                    (head, Body::from_stream(pieces.map(move |piece| piece.map(|bytes| guard.pass(&bytes)))))
                        .into_response()
                }
            });
            let stopping = braid_system::runtime::stop_token()?;
            bound(format!("http://{address}/mcp"))?;
            let routes = Router::new().route_service("/mcp", service);
            let routes = routes.layer(middleware::from_fn(posts::prepare)).layer(guarded);
            stopping.run_until_cancelled(http::accept(listener, routes, Duration::from_secs(60))).await;
            Ok(())
        });
        runtime.shutdown_timeout(Duration::from_secs(2));
        outcome
    }
}
