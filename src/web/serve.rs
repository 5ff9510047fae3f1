//! Listens on an address, and serves the routes behind the guard.

use std::sync::Arc;
use std::time::Duration;

use axum::middleware;
use braid_base::error::Result;
use braid_system::{http, runtime};

use super::guard::{self, Guard, SignInUrls};
use super::routes::routes;
use super::server::WebServer;

/// How long a connection may stay open without sending a request.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the requests that are running get to finish, once the server is told to stop.
const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(2);

impl WebServer {
    /// Serves until SIGTERM or Ctrl-C. `on_listening` is given the URLs that let a browser in, once they work.
    pub(crate) fn serve(self, listen: &str, on_listening: impl FnOnce(SignInUrls) -> Result<()>) -> Result<()> {
        let runtime = runtime::single_threaded()?;
        let result = runtime.block_on(serve(self, listen, on_listening));
        runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
        result
    }
}

async fn serve(server: WebServer, listen: &str, on_listening: impl FnOnce(SignInUrls) -> Result<()>) -> Result<()> {
    let listener = http::bind(listen).await?;
    let address = listener.local_addr()?;
    if !address.ip().is_loopback() {
        tracing::warn!("this address is not loopback, and the pages and their token travel unencrypted");
    }

    let guard = Arc::new(Guard::new(address));
    let stop = runtime::stop_token()?;
    on_listening(guard.sign_in_urls())?;

    let guarded_routes = routes(server).layer(middleware::from_fn_with_state(guard, guard::check_request));
    stop.run_until_cancelled(http::accept(listener, guarded_routes, IDLE_TIMEOUT)).await;
    Ok(())
}
