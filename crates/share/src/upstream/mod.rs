//! A connection to an MCP server, in either protocol era. All that comes back has lost the server's secrets.

mod child;
mod environment;
mod http;
mod login;
mod redactor;
mod tap;
mod tokens;

use std::error::Error as StdError;
use std::time::Duration;

use braid_base::error::UserError;
use rmcp::model::{CallToolRequestParams, CallToolResponse, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientCacheConfig, ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::auth::WWWAuthenticateParams;
use rmcp::{RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::Node;
use super::capability::Pin;
use super::server::{Server, Target};
use child::Child;
pub use login::{Login, LoginOptions};
pub use redactor::Redactor;
use tap::Tap;

/// How long a server has to list its tools for its owner.
const PATIENCE: Duration = Duration::from_secs(60);

pub enum Fault {
    /// It wants a sign-in, or a wider one, perhaps with a challenge that says how.
    SignIn(Option<String>),
    Silent(Duration),
    /// It answered a call with a protocol error.
    Refused(String),
    Broken(String),
}

impl From<UserError> for Fault {
    fn from(error: UserError) -> Self {
        Self::Broken(error.message)
    }
}

impl Fault {
    pub fn explained(&self, id: &str) -> UserError {
        match self {
            Self::SignIn(challenge) => UserError::new(match challenge.as_deref().and_then(missing_scopes) {
                Some(scopes) => format!("the server wants a sign-in that grants {scopes}"),
                None => "the server wants a sign-in".to_owned(),
            })
            .hint(format!("run `braid mcp login {id}`; if it takes a key instead, check that with `braid mcp secret`")),
            Self::Silent(patience) => {
                UserError::new(format!("the server did not answer within {} s", patience.as_secs_f64()))
            }
            Self::Refused(why) => UserError::new(format!("the server refused: {why}")),
            Self::Broken(why) => UserError::new(format!("the server failed: {why}"))
                .hint(format!("`braid capability show {id}` has its command or URL")),
        }
    }
}

fn missing_scopes(challenge: &str) -> Option<String> {
    // The base is only for a part of the challenge that is not read here.
    let asked = WWWAuthenticateParams::parse(challenge, &"https://localhost".parse().ok()?);
    Some(asked).filter(WWWAuthenticateParams::is_insufficient_scope)?.scope
}

pub struct Upstream {
    service: RunningService<RoleClient, ClientConfig>,
    origin: Origin,
}

/// What a connection was made from, and what it takes to explain its failures.
struct Origin {
    node: Node,
    server: Server,
    person: String,
    redactor: Redactor,
    tap: Tap,
    child: Option<Child>,
}

impl Upstream {
    /// Lists a server's tools on a connection of its own.
    pub fn list_once(node: &Node, server: &Server, person: &str) -> Result<Vec<Pin>, Fault> {
        let list = async {
            let mut upstream = Self::connect(node, server, person).await?;
            let listed = upstream.list().await;
            upstream.close().await;
            listed
        };
        braid_system::runtime::single_threaded()
            .map_err(UserError::from)?
            .block_on(async { timeout(PATIENCE, list).await.unwrap_or(Err(Fault::Silent(PATIENCE))) })
    }

    pub async fn connect(node: &Node, server: &Server, person: &str) -> Result<Self, Fault> {
        let (preferred_versions, legacy_version) =
            (vec![ProtocolVersion::V_2026_07_28], Some(ProtocolVersion::V_2025_11_25));
        match Self::open(node, server, person, ClientLifecycleMode::Auto { preferred_versions, legacy_version }).await {
            // Some older servers give up when they are asked which era they speak.
            Err(Fault::Broken(_)) => Self::open(node, server, person, ClientLifecycleMode::Initialize).await,
            outcome => outcome,
        }
    }

    async fn open(node: &Node, server: &Server, person: &str, mode: ClientLifecycleMode) -> Result<Self, Fault> {
        let mut client = ClientConfig::default();
        client.client_info = Implementation::new("braid", env!("CARGO_PKG_VERSION"));
        client.protocol_version = ProtocolVersion::V_2025_11_25;
        let (node, person, mut redactor) = (node.clone(), person.to_owned(), Redactor::default());
        redactor.learn(server);
        if server.url().is_none() {
            redactor.learn_texts(environment::proxy_credentials());
        }
        let mut origin = Origin { node, server: server.clone(), person, redactor, tap: Tap::default(), child: None };
        let opened = match &server.target {
            Target::Command { words, folder } => {
                let (child, pipes) = Child::spawn(words, folder, server, &origin.person, origin.tap.clone())?;
                origin.child = Some(child);
                client.serve_with_lifecycle(pipes, mode).await
            }
            Target::Url(url) => {
                client.serve_with_lifecycle(http::transport(&origin.node, server, url, origin.tap.clone())?, mode).await
            }
        };
        match opened {
            Ok(service) => {
                // A pin is checked against what the server lists now, not what it listed before.
                service.set_response_cache_config(ClientCacheConfig::disabled()).await;
                Ok(Self { service, origin })
            }
            Err(ClientInitializeError::LegacyFallbackFailed { fallback, .. }) => Err(origin.unopened(*fallback).await),
            Err(error) => Err(origin.unopened(error).await),
        }
    }

    pub fn is_for(&self, server: &Server, person: &str) -> bool {
        let Origin { server: own, person: owner, .. } = &self.origin;
        (&own.target, &own.secrets, owner.as_str()) == (&server.target, &server.secrets, person)
    }

    pub async fn list(&mut self) -> Result<Vec<Pin>, Fault> {
        self.origin.child.iter().for_each(Child::renew_allowance);
        self.origin.tap.start();
        let (listed, sent) = (self.service.list_all_tools().await, self.origin.tap.finish());
        match listed {
            Ok(tools)
                if !tools.iter().map(|tool| Some(&*tool.name)).eq(sent.iter().map(|tool| tool["name"].as_str())) =>
            {
                Err(Fault::Broken("it sent lists of tools that were not asked for".into()))
            }
            Ok(_) => {
                let redactor = self.origin.redactor()?;
                sent.into_iter().map(|tool| Ok(Pin::of(redactor.json(tool))?)).collect()
            }
            Err(error) => Err(self.origin.failed(error).await),
        }
    }

    /// Sends the call exactly once.
    pub async fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, Fault> {
        let mut call = CallToolRequestParams::new(tool.to_owned());
        call.arguments = serde_json::from_value(arguments).ok();
        match self.service.call_tool_once(call).await {
            Ok(CallToolResponse::Complete(result)) => {
                let mut result = json!(result);
                // The rest is between the server and this node.
                let is_for_caller = |key: &String, _: &mut Value| !matches!(key.as_str(), "_meta" | "resultType");
                result.as_object_mut().into_iter().for_each(|members| members.retain(is_for_caller));
                Ok(self.origin.redactor()?.json(result))
            }
            Ok(_) => Err(Fault::Refused("it asked for input or began a task, which a shared call cannot take".into())),
            Err(ServiceError::McpError(error)) => Err(Fault::Refused(self.origin.redactor()?.text(&error.message))),
            Err(error) => Err(self.origin.failed(error).await),
        }
    }

    /// Gives the server a moment to end by itself. Dropping a connection ends it at once.
    pub async fn close(self) {
        let Self { service, origin } = self;
        let close = async {
            service.cancel().await.ok();
            futures_util::future::OptionFuture::from(origin.child.map(Child::exit)).await;
        };
        timeout(Duration::from_secs(1), close).await.ok();
    }
}

impl Origin {
    /// With the tokens as they are now, since any process may have refreshed them.
    fn redactor(&mut self) -> Result<&Redactor, UserError> {
        let server = self.node.read(|tx| tx.get(self.server.target.key()))?;
        server.iter().for_each(|server| self.redactor.learn(server));
        Ok(&self.redactor)
    }

    async fn unopened(&mut self, error: ClientInitializeError) -> Fault {
        match &error {
            ClientInitializeError::TransportError { error, .. } => self.fault(error.error.as_ref()).await,
            error => self.fault(error).await,
        }
    }

    async fn failed(&mut self, error: ServiceError) -> Fault {
        match &error {
            ServiceError::TransportSend(error) => self.fault(error.error.as_ref()).await,
            error => self.fault(error).await,
        }
    }

    async fn fault(&mut self, error: &(dyn StdError + Send + Sync + 'static)) -> Fault {
        if let Some(challenge) = http::wants_sign_in(error) {
            return self.note_challenge(challenge.as_deref()).map_or_else(Fault::from, |()| Fault::SignIn(challenge));
        }
        let why = http::explain(error);
        let last_words = futures_util::future::OptionFuture::from(self.child.as_mut().map(Child::last_words)).await;
        let why = last_words.flatten().map_or(why.clone(), |words| format!("{why}; {words}"));
        self.redactor().map_or_else(Fault::from, |redactor| Fault::Broken(redactor.text(&why)))
    }

    fn note_challenge(&self, challenge: Option<&str>) -> Result<(), UserError> {
        let scopes = challenge.and_then(missing_scopes);
        self.node.change(|tx| {
            tx.edit_server(&self.server.target.key(), |server| {
                server.asks_sign_in = true;
                server.wanted_scopes.extend(scopes.iter().flat_map(|all| all.split_whitespace()).map(str::to_owned));
            })
        })
    }
}
