//! An OAuth sign-in: the person goes to a URL in their browser, which comes back to a port on loopback.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{ConnectInfo, State};
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use braid_base::error::{Context, Result, UserError};
use braid_system::http::{Endpoints, Ticket};
use rmcp::transport::OAuthAddressPolicy;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, AuthorizationRequest, AuthorizationSession,
};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use url::Url;

use super::{Fault, Redactor, Upstream};
use crate::Node;
use crate::server::{Server, SignIn};

const PATIENCE: Duration = Duration::from_secs(600);
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);

/// How to present ourselves to the authorisation server. By default, we register with it.
#[derive(Default)]
pub struct LoginOptions {
    pub id: Option<String>,
    pub secret: Option<String>,
    pub metadata_url: Option<String>,
    pub scopes: Vec<String>,
    pub port: u16,
}

pub struct Login {
    node: Node,
    server: Server,
    flow: Flow,
    ticket: Ticket,
    address: SocketAddr,
    listener: TcpListener,
    runtime: Runtime,
}

/// What has been settled with the authorisation server before the person goes there.
struct Flow {
    session: AuthorizationSession,
    metadata: AuthorizationMetadata,
    /// All but the tokens.
    sign_in: SignIn,
}

/// What the listener needs to answer a browser.
struct Pages {
    address: SocketAddr,
    authorisation_url: String,
    ticket: Ticket,
    callbacks: mpsc::Sender<Callback>,
}

/// A browser has come back from the authorisation server.
struct Callback {
    url: String,
    /// Takes whether the sign-in worked.
    verdict: oneshot::Sender<bool>,
}

impl Login {
    pub(crate) fn begin(node: &Node, server: Server, person: &str, client: LoginOptions) -> Result<Self> {
        let Some(url) = server.url() else {
            return Err(UserError::new("this server is a command, and only a URL has a sign-in")
                .hint("give it what it needs with `braid mcp secret`"));
        };
        let challenge = match Upstream::list_once(node, &server, person) {
            Err(Fault::SignIn(challenge)) => challenge,
            _ => None,
        };
        let server = node.read(|tx| tx.get(server.target.key()))?.unwrap_or(server.clone());
        braid_system::tls::provider();
        let runtime = braid_system::runtime::single_threaded()?;
        let listener = runtime.block_on(TcpListener::bind(("127.0.0.1", client.port))).context("cannot listen")?;
        let address = listener.local_addr()?;
        let flow = runtime
            .block_on(authorise(url, &server, challenge, client, format!("http://{address}/callback")))
            .map_err(|error| failed(&error, &server))?;
        Ok(Self { node: node.clone(), server, flow, ticket: Ticket::issue(), address, listener, runtime })
    }

    /// Where the person signs in.
    pub fn authorisation_url(&self) -> &str {
        self.flow.session.get_authorization_url()
    }

    /// Leads to [`Self::url`], and may go on a browser's command line. That URL may not: another user
    /// who read it there could sign the node in to an account of their own.
    pub fn browser_url(&self) -> String {
        format!("http://{}/start?ticket={}", self.address, self.ticket.secret())
    }

    /// Waits for the browser, and saves the tokens.
    pub fn finish(self) -> Result<()> {
        let Self { node, server, flow, ticket, address, listener, runtime } = self;
        let (sender, mut callbacks) = mpsc::channel(1);
        let pages = Pages { address, authorisation_url: flow.session.auth_url.clone(), ticket, callbacks: sender };
        let routes = Router::new().route("/start", get(start_page)).fallback(callback_page).with_state(Arc::new(pages));
        runtime.block_on(async {
            let (stop, stopped) = oneshot::channel::<()>();
            let serving = axum::serve(listener, routes.into_make_service_with_connect_info::<SocketAddr>());
            let serving = tokio::spawn(serving.with_graceful_shutdown(async { _ = stopped.await }).into_future());
            let Ok(Some(callback)) = timeout(PATIENCE, callbacks.recv()).await else {
                return Err(UserError::new("nobody signed in within ten minutes"));
            };
            let sign_in = flow.complete(&callback.url, &server).await;
            let outcome = sign_in.and_then(|sign_in| save(&node, &server, sign_in));
            callback.verdict.send(outcome.is_ok()).ok();
            stop.send(()).ok();
            timeout(Duration::from_secs(1), serving).await.ok();
            outcome
        })
    }
}

async fn start_page(
    State(pages): State<Arc<Pages>>,
    ConnectInfo(client): ConnectInfo<SocketAddr>,
    uri: Uri,
) -> Response {
    let ticket = parameter(&format!("http://localhost{uri}"), "ticket").unwrap_or_default();
    if !pages.ticket.redeem(&ticket, Endpoints { client, server: pages.address }) {
        return (StatusCode::UNAUTHORIZED, "Open the address that `braid mcp login` printed.\n").into_response();
    }
    Redirect::to(&pages.authorisation_url).into_response()
}

async fn callback_page(State(pages): State<Arc<Pages>>, uri: Uri) -> (StatusCode, &'static str) {
    let url = format!("http://localhost{uri}");
    // Anything on the machine can reach this port, but only the browser that we sent has the state.
    let has_state = parameter(&url, "state") == parameter(&pages.authorisation_url, "state");
    let (verdict, awaited_verdict) = oneshot::channel();
    if !has_state || pages.callbacks.send(Callback { url, verdict }).await.is_err() {
        return (StatusCode::BAD_REQUEST, "This is not the sign-in that braid is waiting for.\n");
    }
    match awaited_verdict.await {
        Ok(true) => (StatusCode::OK, "Signed in. You can close this tab.\n"),
        _ => (StatusCode::BAD_REQUEST, "The sign-in failed. braid has the details.\n"),
    }
}

impl Flow {
    /// Trades the code that the browser came back with for tokens.
    async fn complete(mut self, callback: &str, server: &Server) -> Result<SignIn> {
        if let Some(code) = parameter(callback, "error") {
            if !self.is_from_issuer(callback) {
                return Err(UserError::new("cannot sign in: the answer does not name the issuer that was asked"));
            }
            return Err(UserError::new(format!("the sign-in was turned down: {code}")));
        }
        let tokens = self.session.handle_callback_url(callback).await.map_err(|error| failed(&error, server))?;
        self.sign_in.take(&tokens);
        Ok(self.sign_in)
    }

    /// The check of RFC 9207. rmcp makes it only on an answer that has a code, but another
    /// server's error must not be shown as this one's either.
    fn is_from_issuer(&self, callback: &str) -> bool {
        match parameter(callback, "iss") {
            Some(issuer) => Some(issuer) == self.metadata.issuer,
            None => {
                let promise = self.metadata.additional_fields.get("authorization_response_iss_parameter_supported");
                promise.is_none_or(|promise| promise != true)
            }
        }
    }
}

fn save(node: &Node, server: &Server, sign_in: SignIn) -> Result<()> {
    let key = server.target.key();
    node.change(|tx| match tx.get::<Server>(&key)? {
        Some(_) => tx.set_sign_in(&key, Some(sign_in)),
        None => Err(UserError::new("the server was removed during the sign-in")),
    })
}

/// Whether the server that the owner named is on a private network, or on this machine.
///
/// Only such a server may send the sign-in to a private address. One on the internet could
/// otherwise have this machine make requests to its neighbours.
async fn is_internal(url: &str) -> Result<bool, AuthError> {
    let from_the_internet = OAuthAddressPolicy::new(&Url::parse("https://server.example")?);
    let is_public = |address: IpAddr| from_the_internet.allows_resolved_ip(address);
    let url = Url::parse(url)?;
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    // A name that only a proxy can look up is left to that proxy.
    let Ok(Ok(mut addresses)) = timeout(LOOKUP_TIMEOUT, tokio::net::lookup_host((host, 0))).await else {
        return Ok(false);
    };
    Ok(!addresses.any(|address| is_public(address.ip())))
}

async fn authorise(
    url: &str,
    server: &Server,
    challenge: Option<String>,
    mut client: LoginOptions,
    redirect: String,
) -> Result<Flow, AuthError> {
    let mut manager = match is_internal(url).await? {
        true => AuthorizationManager::new_allowing_private_addresses(url).await?,
        false => AuthorizationManager::new(url).await?,
    };
    let resolved = manager.resolve_metadata_from_challenge(challenge.as_deref()).await?;
    let metadata = resolved.metadata;
    // A server that does not know PKCE ignores the challenge, so MCP has clients refuse one that does not advertise
    // it. One with no metadata at all follows revision 2025-03-26, which requires PKCE of every server.
    let has_pkce = metadata.code_challenge_methods_supported.iter().flatten().any(|method| method == "S256");
    if resolved.source.is_discovered() && !has_pkce {
        return Err(AuthError::PkceUnsupported);
    }
    manager.set_metadata(metadata.clone());
    // A step up asks for what was granted and what was then demanded, and no more.
    let mut scopes = match &server.sign_in {
        Some(sign_in) if !server.wanted_scopes.is_empty() => sign_in.scopes.clone(),
        _ => manager.select_initial_scopes(&[]).await,
    };
    scopes.extend(server.wanted_scopes.iter().chain(&client.scopes).cloned());
    scopes.sort();
    scopes.dedup();

    let says = |key: &str| metadata.additional_fields.get(key).cloned().unwrap_or_default();
    let by_url = client.metadata_url.filter(|_| says("client_id_metadata_document_supported") == true);
    if client.id.is_none() && by_url.is_none() {
        // Left to the session, registering would keep the client's secret from us, and a refresh needs it.
        let registered =
            manager.register_client("braid", &redirect, &Vec::from_iter(scopes.iter().map(String::as_str))).await?;
        (client.id, client.secret) = (Some(registered.client_id), registered.client_secret);
    }
    let mut request = AuthorizationRequest::new(redirect).with_initial_scope_selection().with_scopes(scopes.clone());
    (request.client_id, request.client_secret) = (client.id.clone(), client.secret.clone());
    request.client_metadata_url.clone_from(&by_url);
    let session = AuthorizationSession::new(manager, request).await.map_err(|(_, error)| error)?;

    let takes = |method: &str| {
        says("token_endpoint_auth_methods_supported").as_array().is_some_and(|all| all.contains(&method.into()))
    };
    let sign_in = SignIn {
        token_url: metadata.token_endpoint.clone(),
        resource: parameter(&session.auth_url, "resource").unwrap_or_else(|| url.to_owned()),
        client_id: client.id.or(by_url).unwrap_or_default(),
        client_secret: client.secret,
        secret_goes_in_body: takes("client_secret_post") && !takes("client_secret_basic"),
        scopes,
        access_token: String::new(),
        refresh_token: None,
        stale_at: None,
    };
    // The URL is opened in a browser and put in a link, where another scheme could run something.
    if !Url::parse(&session.auth_url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
        return Err(AuthError::MetadataError("the authorisation endpoint is not a web address".into()));
    }
    Ok(Flow { session, metadata, sign_in })
}

fn parameter(url: &str, name: &str) -> Option<String> {
    Url::parse(url).ok()?.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

fn failed(error: &AuthError, server: &Server) -> UserError {
    let mut redactor = Redactor::default();
    redactor.learn(server);
    let failure = UserError::new(format!("cannot sign in: {}", redactor.text(&error.to_string())));
    match error {
        AuthError::RegistrationFailed(_) => {
            failure.hint("register a client yourself, and run `braid mcp login` with --client-id and --port")
        }
        AuthError::PkceUnsupported => failure.hint(
            "its metadata must list S256 in code_challenge_methods_supported; if it also takes a key, use `braid mcp secret`",
        ),
        _ => failure,
    }
}
