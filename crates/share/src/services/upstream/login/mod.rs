//! An OAuth sign-in to a server. The person opens a URL in their browser, which then comes back to a port on loopback.
//!
//! [`Login`] runs it from start to end. [`flow`] talks to the authorisation server, and [`pages`] to the browser.

mod error;
mod flow;
mod pages;
mod query;

use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use braid_base::error::UserError;
use braid_system::http::Ticket;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::time::timeout;

use super::connection::list_tools_once;
use super::error::UpstreamError;
use crate::model::server::Server;
use crate::store::Node;
use error::LoginError;
use flow::Flow;
pub use flow::LoginOptions;
use pages::{CallbackServer, Verdict};

/// How long the person has to sign in.
const BROWSER_TIMEOUT: Duration = Duration::from_secs(10 * 60);

/// A sign-in that is waiting for the person's browser.
pub struct Login {
    node: Node,
    server: Server,
    flow: Flow,
    /// Lets one browser be sent on from [`Login::browser_url`] to the authorisation server.
    ticket: Ticket,
    address: SocketAddr,
    listener: TcpListener,
    runtime: Runtime,
}

impl Login {
    /// Finds the server's authorisation server, registers with it if need be, and opens a port for the browser.
    pub(crate) fn begin(
        node: &Node,
        server: Server,
        owner_name: &str,
        options: LoginOptions,
    ) -> Result<Self, LoginError> {
        let url = server.url().ok_or(LoginError::NotRemote)?.to_owned();

        // Try a request, because the server's refusal has a `WWW-Authenticate` header that says where to sign in. The
        // refusal may also add to the stored server's `wanted_scopes`, so the server is then read again.
        let challenge = match list_tools_once(node, &server, owner_name) {
            Err(UpstreamError::SignInRequired(demand)) => demand.challenge,
            _ => None,
        };
        let server = node.read(|tx| tx.get::<Server>(server.key()))?.unwrap_or(server);

        // This makes braid's TLS provider the default one, which is where rmcp's own HTTP client looks.
        braid_system::tls::provider();
        let runtime = braid_system::runtime::single_threaded()?;
        let listening = runtime.block_on(TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)));
        let listener = listening.map_err(LoginError::CannotListen)?;
        let address = listener.local_addr()?;

        let redirect_url = format!("http://{address}/callback");
        let prepared = runtime.block_on(Flow::prepare(&url, &server, challenge.as_deref(), options, redirect_url));
        let flow = prepared.map_err(|error| LoginError::from_oauth(&error, &server))?;

        Ok(Self { node: node.clone(), server, flow, ticket: Ticket::issue(), address, listener, runtime })
    }

    /// Where the person signs in.
    pub fn authorisation_url(&self) -> &str {
        self.flow.authorisation_url()
    }

    /// A loopback URL that redirects to [`Login::authorisation_url`], and is safe to put on a browser's command line.
    ///
    /// The authorisation URL itself is not safe there. Other users of the machine can read command lines, and could use
    /// it to sign this node in to an account of their own.
    pub fn browser_url(&self) -> String {
        format!("http://{}/start?ticket={}", self.address, self.ticket.secret())
    }

    /// Waits for the browser to come back, and saves the tokens.
    pub fn finish(self) -> Result<(), UserError> {
        let Self { node, server, flow, ticket, address, listener, runtime } = self;

        runtime.block_on(async {
            let mut pages = CallbackServer::start(listener, address, flow.authorisation_url(), ticket);
            let Ok(Some(callback)) = timeout(BROWSER_TIMEOUT, pages.next_callback()).await else {
                return Err(LoginError::NobodySignedIn.into());
            };

            let outcome = complete_and_save(&node, &server, flow, &callback.url).await;
            callback.answer(if outcome.is_ok() { Verdict::SignedIn } else { Verdict::Failed });
            pages.stop().await;
            Ok(outcome?)
        })
    }
}

/// Trades the code in `callback_url` for tokens, and stores them. This fails if the server has since been removed.
async fn complete_and_save(node: &Node, server: &Server, flow: Flow, callback_url: &str) -> Result<(), LoginError> {
    let sign_in = flow.complete(callback_url, server).await?;

    let server_key = server.key();
    node.write_and_announce(|tx| {
        if tx.get::<Server>(&server_key)?.is_none() {
            return Err(LoginError::ServerRemoved);
        }
        Ok(tx.set_sign_in(&server_key, Some(sign_in))?)
    })
}
