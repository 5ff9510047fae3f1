//! A mock MCP server that rejects every token, together with its authorisation server, which grants every request.
//!
//! So a client can sign in, and tries to refresh its token as soon as it uses it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::{any, get, post};
use axum::{Form, Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;

use crate::support::wait_until;

/// Both servers, on one port. They stop when this is dropped.
pub struct MockOAuth {
    /// The URL of the MCP server.
    pub mcp_url: String,
    refreshes: Arc<Refreshes>,
    _runtime: Runtime,
}

/// The requests to refresh a token. Each hangs until the test lets it finish.
struct Refreshes {
    started: AtomicUsize,
    permits_to_finish: Semaphore,
}

impl MockOAuth {
    pub fn on_loopback() -> Self {
        Self::start("127.0.0.1", "127.0.0.1", "127.0.0.1")
    }

    /// Listens on `listen_ip`. The MCP server's URL has `mcp_host`, and the authorisation server's has `issuer_host`.
    pub fn start(listen_ip: &str, mcp_host: &str, issuer_host: &str) -> Self {
        let runtime = Runtime::new().unwrap();
        let listener = runtime.block_on(TcpListener::bind((listen_ip, 0))).unwrap();
        let port = listener.local_addr().unwrap().port();
        let mcp_url = format!("http://{mcp_host}:{port}/mcp");
        let issuer = format!("http://{issuer_host}:{port}");

        let resource_metadata = json!({"resource": mcp_url, "authorization_servers": [issuer]});
        let issuer_metadata = json!({
            "issuer": issuer,
            "authorization_endpoint": format!("{issuer}/authorize"),
            "token_endpoint": format!("{issuer}/token"),
            "code_challenge_methods_supported": ["S256"],
        });
        let refreshes = Arc::new(Refreshes { started: AtomicUsize::new(0), permits_to_finish: Semaphore::new(0) });
        let routes = Router::new()
            .route("/mcp", any((StatusCode::UNAUTHORIZED, [("www-authenticate", "Bearer")])))
            .route("/.well-known/oauth-protected-resource/mcp", get(Json(resource_metadata)))
            .route("/.well-known/oauth-authorization-server", get(Json(issuer_metadata)))
            .route("/token", post(issue_tokens))
            .with_state(refreshes.clone());

        runtime.spawn(axum::serve(listener, routes).into_future());
        Self { mcp_url, refreshes, _runtime: runtime }
    }

    pub fn refreshes_started(&self) -> usize {
        self.refreshes.started.load(Ordering::SeqCst)
    }

    pub fn wait_for_refresh_to_start(&self) {
        wait_until("a refresh starts", || self.refreshes_started() > 0);
    }

    pub fn let_one_refresh_finish(&self) {
        self.refreshes.permits_to_finish.add_permits(1);
    }
}

/// The token endpoint. It answers a first sign-in at once, and a refresh only when the test allows.
async fn issue_tokens(
    State(refreshes): State<Arc<Refreshes>>,
    Form(form): Form<HashMap<String, String>>,
) -> Json<Value> {
    if form.contains_key("refresh_token") {
        refreshes.started.fetch_add(1, Ordering::SeqCst);
        refreshes.permits_to_finish.acquire().await.unwrap().forget();
    }

    let new_token = || format!("token-{}", rand::random::<u64>());
    Json(json!({"token_type": "Bearer", "access_token": new_token(), "refresh_token": new_token()}))
}
