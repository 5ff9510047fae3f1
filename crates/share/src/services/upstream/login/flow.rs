//! The steps of a sign-in that are between this node and the authorisation server.

use std::time::Duration;

use rmcp::transport::OAuthAddressPolicy;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, AuthorizationMetadata, AuthorizationRequest, AuthorizationSession,
};
use serde_json::Value;
use tokio::net::lookup_host;
use tokio::time::timeout;
use url::Url;

use super::error::LoginError;
use super::query::query_parameter;
use crate::model::server::{Server, SignIn, parse_http_url};
use crate::services::upstream::tokens::with_new_tokens;

const HOST_LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);

/// How braid presents itself to the authorisation server. By default it registers as a new client.
#[derive(Default)]
pub struct LoginOptions {
    /// The id of a client that the owner has registered.
    pub id: Option<String>,
    /// That client's secret, if it has one.
    pub secret: Option<String>,
    /// The URL of a client ID metadata document, which is used if the authorisation server supports those.
    pub metadata_url: Option<String>,
    /// Scopes to ask for, besides those that the server wants.
    pub scopes: Vec<String>,
    /// The port that the browser comes back to, or 0 for any that is free.
    pub port: u16,
}

/// What has been settled with the authorisation server before the person goes there.
pub struct Flow {
    session: AuthorizationSession,
    metadata: AuthorizationMetadata,
    /// The sign-in as it will be stored, but with no tokens yet.
    sign_in: SignIn,
}

/// The OAuth client that braid acts as. It has an id, or a metadata URL, or both.
struct Client {
    id: Option<String>,
    secret: Option<String>,
    metadata_url: Option<String>,
}

impl Flow {
    /// Does all that comes before the browser: finds the authorisation server, chooses the scopes and the OAuth client,
    /// and builds the URL where the person signs in.
    ///
    /// `challenge` is the `WWW-Authenticate` header that the MCP server at `url` sent, if it sent one.
    pub async fn prepare(
        url: &str,
        server: &Server,
        challenge: Option<&str>,
        options: LoginOptions,
        redirect_url: String,
    ) -> Result<Self, AuthError> {
        let mut manager = new_manager(url).await?;
        let metadata = discover_metadata(&mut manager, challenge).await?;
        manager.set_metadata(metadata.clone());

        let scopes = choose_scopes(&mut manager, server, &options.scopes).await;
        let client = choose_client(&mut manager, &metadata, options, &redirect_url, &scopes).await?;
        let session = start_session(manager, &client, redirect_url, &scopes).await?;

        let sign_in = SignIn {
            token_url: metadata.token_endpoint.clone(),
            resource: query_parameter(&session.auth_url, "resource").unwrap_or_else(|| url.to_owned()),
            client_id: client.id.or(client.metadata_url).unwrap_or_default(),
            client_secret: client.secret,
            secret_goes_in_body: wants_secret_in_body(&metadata),
            scopes,
            access_token: String::new(),
            refresh_token: None,
            stale_at: None,
        };
        Ok(Self { session, metadata, sign_in })
    }

    /// Where the person signs in.
    pub fn authorisation_url(&self) -> &str {
        self.session.get_authorization_url()
    }

    /// Trades the code that the browser came back with for tokens.
    pub async fn complete(self, callback_url: &str, server: &Server) -> Result<SignIn, LoginError> {
        if let Some(code) = query_parameter(callback_url, "error") {
            if !self.is_from_issuer(callback_url) {
                return Err(LoginError::WrongIssuer);
            }
            return Err(LoginError::TurnedDown { code });
        }

        match self.session.handle_callback_url(callback_url).await {
            Ok(tokens) => Ok(with_new_tokens(self.sign_in, &tokens)),
            Err(error) => Err(LoginError::from_oauth(&error, server)),
        }
    }

    /// Whether the callback's `iss` parameter names the authorisation server that was asked (RFC 9207). A callback with
    /// no `iss` passes, unless the server's metadata says that it sends one.
    ///
    /// rmcp makes this check only for a callback that has a code. We make it for errors too, so that another server's
    /// error cannot pass for this server's.
    fn is_from_issuer(&self, callback_url: &str) -> bool {
        match query_parameter(callback_url, "iss") {
            Some(issuer) => Some(issuer) == self.metadata.issuer,
            None => !has_flag(&self.metadata, "authorization_response_iss_parameter_supported"),
        }
    }
}

/// Makes rmcp's OAuth client. It may reach private addresses only if the MCP server at `url` is itself on a private
/// network.
///
/// A server on the internet could otherwise direct this machine to make requests inside its local network.
async fn new_manager(url: &str) -> Result<AuthorizationManager, AuthError> {
    if is_on_private_network(url).await? {
        AuthorizationManager::new_allowing_private_addresses(url).await
    } else {
        AuthorizationManager::new(url).await
    }
}

/// Whether every address of the URL's host is private, or is this machine's.
async fn is_on_private_network(url: &str) -> Result<bool, AuthError> {
    let url = Url::parse(url)?;
    // An IPv6 address is in brackets in a URL, and not in a lookup.
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);

    // If the lookup fails or times out, the host counts as public. It may be a name that only a proxy can look up.
    let Ok(Ok(mut addresses)) = timeout(HOST_LOOKUP_TIMEOUT, lookup_host((host, 0))).await else {
        return Ok(false);
    };

    // rmcp's policy for a server on the internet allows exactly the public addresses. So the policy for a made-up
    // public URL serves as a test of whether an address is public.
    let public_only = OAuthAddressPolicy::new(&Url::parse("https://server.example")?);
    let has_public_address = addresses.any(|address| public_only.allows_resolved_ip(address.ip()));
    Ok(!has_public_address)
}

/// Fetches the authorisation server's metadata, and checks that it supports PKCE.
async fn discover_metadata(
    manager: &mut AuthorizationManager,
    challenge: Option<&str>,
) -> Result<AuthorizationMetadata, AuthError> {
    let resolved = manager.resolve_metadata_from_challenge(challenge).await?;

    // A server that does not support PKCE silently ignores the code challenge. So MCP requires clients to refuse a
    // server whose metadata does not advertise PKCE. A server that publishes no metadata is accepted: it follows MCP
    // revision 2025-03-26, which requires every server to support PKCE.
    let methods = resolved.metadata.code_challenge_methods_supported.as_deref().unwrap_or_default();
    let advertises_pkce = methods.iter().any(|method| method == "S256");
    if resolved.source.is_discovered() && !advertises_pkce {
        return Err(AuthError::PkceUnsupported);
    }
    Ok(resolved.metadata)
}

/// The scopes to ask for, sorted.
///
/// If there is a sign-in already and the server has asked for more scopes, the list starts with that sign-in's scopes.
/// Otherwise it starts with those that rmcp selects for a first sign-in. The scopes that the server has asked for are
/// then added, and so are `extra_scopes`.
async fn choose_scopes(manager: &mut AuthorizationManager, server: &Server, extra_scopes: &[String]) -> Vec<String> {
    let mut scopes = match &server.sign_in {
        Some(sign_in) if !server.wanted_scopes.is_empty() => sign_in.scopes.clone(),
        _ => manager.select_initial_scopes(&[]).await,
    };
    scopes.extend(server.wanted_scopes.iter().cloned());
    scopes.extend_from_slice(extra_scopes);
    scopes.sort();
    scopes.dedup();
    scopes
}

/// The client that the owner named, or if they named none that can be used, a newly registered one.
async fn choose_client(
    manager: &mut AuthorizationManager,
    metadata: &AuthorizationMetadata,
    options: LoginOptions,
    redirect_url: &str,
    scopes: &[String],
) -> Result<Client, AuthError> {
    let accepts_metadata_url = has_flag(metadata, "client_id_metadata_document_supported");
    let metadata_url = if accepts_metadata_url { options.metadata_url } else { None };
    if options.id.is_some() || metadata_url.is_some() {
        return Ok(Client { id: options.id, secret: options.secret, metadata_url });
    }

    // rmcp's session could register by itself, but it would not give us the client's secret, which a refresh needs.
    let scopes: Vec<&str> = scopes.iter().map(String::as_str).collect();
    let registered = manager.register_client("braid", redirect_url, &scopes).await?;
    Ok(Client { id: Some(registered.client_id), secret: registered.client_secret, metadata_url: None })
}

/// Starts the session that holds the PKCE verifier and the authorisation URL.
async fn start_session(
    manager: AuthorizationManager,
    client: &Client,
    redirect_url: String,
    scopes: &[String],
) -> Result<AuthorizationSession, AuthError> {
    let mut request =
        AuthorizationRequest::new(redirect_url).with_initial_scope_selection().with_scopes(scopes.to_vec());
    request.client_id = client.id.clone();
    request.client_secret = client.secret.clone();
    request.client_metadata_url = client.metadata_url.clone();
    let session = AuthorizationSession::new(manager, request).await.map_err(|(_manager, error)| error)?;

    // The URL is opened in a browser and put in a link, where another scheme could run something.
    if parse_http_url(&session.auth_url).is_none() {
        return Err(AuthError::MetadataError("the authorisation endpoint is not a web address".into()));
    }
    Ok(session)
}

/// Whether the token endpoint takes a client's secret in the body, and not by basic authentication.
fn wants_secret_in_body(metadata: &AuthorizationMetadata) -> bool {
    let Some(Value::Array(methods)) = metadata.additional_fields.get("token_endpoint_auth_methods_supported") else {
        return false;
    };
    let supports = |name: &str| methods.iter().any(|method| method == name);
    supports("client_secret_post") && !supports("client_secret_basic")
}

/// Whether the metadata has this key, with the value `true`.
fn has_flag(metadata: &AuthorizationMetadata, key: &str) -> bool {
    metadata.additional_fields.get(key) == Some(&Value::Bool(true))
}
