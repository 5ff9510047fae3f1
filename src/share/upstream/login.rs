//! An OAuth sign-in: the person goes to a URL in their browser, which comes back to a port on loopback.

use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, Uri};
use rmcp::transport::auth::{AuthError, AuthorizationManager, AuthorizationRequest, AuthorizationSession};
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;
use url::Url;

use super::{Fault, Upstream, tokens};
use crate::error::{Error, Result, Within};
use crate::share::Node;
use crate::share::server::{Redactor, Server, SignIn};

const PATIENCE: Duration = Duration::from_secs(600);

/// How to present ourselves to the authorisation server. By default, we register with it.
#[derive(Default)]
pub struct Client {
    pub id: Option<String>,
    pub secret: Option<String>,
    pub metadata_url: Option<String>,
    pub scopes: Vec<String>,
    pub port: u16,
}

/// The query that a browser came back with, and where to say what came of it.
type Callback = (String, oneshot::Sender<bool>);

pub struct Login {
    node: Node,
    server: Server,
    session: AuthorizationSession,
    /// All but the tokens.
    sign_in: SignIn,
    listener: TcpListener,
    runtime: Runtime,
}

impl Login {
    pub(in crate::share) fn begin(node: &Node, server: Server, person: &str, client: Client) -> Result<Self> {
        let Some(url) = server.url() else {
            return Err(Error::new("this server is a command, and only a URL has a sign-in")
                .hint("give it what it needs with `braid mcp secret`"));
        };
        let challenge = match Upstream::list_once(node, &server, person) {
            Err(Fault::SignIn(challenge)) => challenge,
            _ => None,
        };
        let server = node.read(|tx| tx.get(server.target.key()))?.unwrap_or(server.clone());
        crate::tls::provider();
        let runtime = crate::system::runtime()?;
        let listener = runtime.block_on(TcpListener::bind(("127.0.0.1", client.port))).within("cannot listen")?;
        let redirect = format!("http://{}/callback", listener.local_addr()?);
        let (session, sign_in) = runtime
            .block_on(authorise(url, &server, challenge, client, redirect))
            .map_err(|error| failed(&error, &server))?;
        Ok(Self { node: node.clone(), server, session, sign_in, listener, runtime })
    }

    pub fn url(&self) -> &str {
        self.session.get_authorization_url()
    }

    /// Waits for the browser, and saves the tokens.
    pub fn finish(self) -> Result<()> {
        let Self { node, server, session, mut sign_in, listener, runtime } = self;
        let (state, (came, mut callbacks)) = (parameter(&session.auth_url, "state"), mpsc::channel::<Callback>(1));
        let page = async move |uri: Uri| {
            let (query, (tell, told)) = (format!("http://localhost{uri}"), oneshot::channel());
            // Anything on the machine can reach this port, but only the browser that we sent has the state.
            if parameter(&query, "state") != state || came.send((query, tell)).await.is_err() {
                return (StatusCode::BAD_REQUEST, "This is not the sign-in that braid is waiting for.\n");
            }
            match told.await {
                Ok(true) => (StatusCode::OK, "Signed in. You can close this tab.\n"),
                _ => (StatusCode::BAD_REQUEST, "The sign-in failed. braid has the details.\n"),
            }
        };
        runtime.block_on(async {
            let (stop, stopped) = oneshot::channel::<()>();
            let serving = axum::serve(listener, Router::new().fallback(page));
            let serving = tokio::spawn(serving.with_graceful_shutdown(async { _ = stopped.await }).into_future());
            let Ok(Some((url, tell))) = timeout(PATIENCE, callbacks.recv()).await else {
                return Err(Error::new("nobody signed in within ten minutes"));
            };
            let outcome = match parameter(&url, "error") {
                Some(code) => Err(Error::new(format!("the sign-in was turned down: {code}"))),
                None => session.handle_callback_url(&url).await.map_err(|error| failed(&error, &server)),
            };
            let outcome = outcome.and_then(|tokens| {
                sign_in.take(&tokens);
                tokens::replace_sign_in(&node, &server.target.key(), Some(sign_in))
            });
            _ = (tell.send(outcome.is_ok()), stop.send(()));
            timeout(Duration::from_secs(1), serving).await.ok();
            outcome
        })
    }
}

async fn authorise(
    url: &str,
    server: &Server,
    challenge: Option<String>,
    mut client: Client,
    redirect: String,
) -> Result<(AuthorizationSession, SignIn), AuthError> {
    let mut manager = AuthorizationManager::new(url).await?;
    let metadata = manager.resolve_metadata_from_challenge(challenge.as_deref()).await?.metadata;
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
    Ok((session, sign_in))
}

fn parameter(url: &str, name: &str) -> Option<String> {
    Url::parse(url).ok()?.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

fn failed(error: &AuthError, server: &Server) -> Error {
    let mut redactor = Redactor::default();
    redactor.learn(server);
    let failure = Error::new(format!("cannot sign in: {}", redactor.text(&error.to_string())));
    match error {
        AuthError::RegistrationFailed(_) => {
            failure.hint("register a client yourself, and run `braid mcp login` with --client-id and --port")
        }
        _ => failure,
    }
}
