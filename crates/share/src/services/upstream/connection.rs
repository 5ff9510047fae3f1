//! A [`Connection`] to an MCP server, in whichever revision of the protocol the server speaks.

use std::error::Error as StdError;
use std::time::Duration;

use rmcp::model::{CallToolRequestParams, CallToolResponse, ClientConfig, Implementation, ProtocolVersion, Tool};
use rmcp::service::{ClientCacheConfig, ClientInitializeError, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::{RoleClient, ServiceError};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::child::Child;
use super::error::{SignInDemand, UpstreamError};
use super::recorder::ListingRecorder;
use super::redactor::Redactor;
use super::{environment, http, http_client};
use crate::model::pin::Pin;
use crate::model::server::{Server, Target};
use crate::store::{Node, StoreResult};

/// How long a server has to list its tools for its owner.
const LISTING_TIMEOUT: Duration = Duration::from_secs(60);
/// How long a server has to end by itself when its connection is closed.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

/// The keys of a call's result that are between the server and this node, and are not passed to the caller.
const PRIVATE_RESULT_KEYS: [&str; 2] = ["_meta", "resultType"];

/// One person's connection to one server.
pub struct Connection {
    service: RunningService<RoleClient, ClientConfig>,
    context: Context,
}

/// What a connection was made from, and what it takes to explain its failures.
struct Context {
    node: Node,
    server: Server,
    caller_name: String,
    redactor: Redactor,
    recorder: ListingRecorder,
    /// The server's process, if it is a command.
    child: Option<Child>,
}

/// Lists a server's tools on a connection of its own, and blocks until it has them.
pub fn list_tools_once(node: &Node, server: &Server, caller_name: &str) -> Result<Vec<Pin>, UpstreamError> {
    let listing = async {
        let mut connection = Connection::open(node, server, caller_name).await?;
        let definitions = connection.list_definitions().await;
        connection.close().await;
        pin_each(definitions?)
    };

    let runtime = braid_system::runtime::single_threaded()?;
    runtime.block_on(async {
        match timeout(LISTING_TIMEOUT, listing).await {
            Ok(tools) => tools,
            Err(_elapsed) => Err(UpstreamError::TimedOut(LISTING_TIMEOUT)),
        }
    })
}

impl Connection {
    /// Starts or reaches the server, and agrees on a revision. `caller_name` replaces `{person}` in a command.
    pub async fn open(node: &Node, server: &Server, caller_name: &str) -> Result<Self, UpstreamError> {
        let negotiate = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: Some(ProtocolVersion::V_2025_11_25),
        };
        match Self::open_with(node, server, caller_name, negotiate).await {
            // Some older servers fail when they are asked which revisions they speak. So try again, with only the older
            // `initialize` handshake.
            Err(UpstreamError::Failed(_)) => {
                Self::open_with(node, server, caller_name, ClientLifecycleMode::Initialize).await
            }
            outcome => outcome,
        }
    }

    /// Makes one attempt to connect. `lifecycle` says which handshake to use.
    async fn open_with(
        node: &Node,
        server: &Server,
        caller_name: &str,
        lifecycle: ClientLifecycleMode,
    ) -> Result<Self, UpstreamError> {
        let mut context = Context::new(node, server, caller_name);
        let recorder = context.recorder.clone();

        let started = match &server.target {
            Target::Command { words, folder } => {
                let (child, pipes) = Child::spawn(words, folder, server, caller_name, recorder)?;
                context.child = Some(child);
                client_config().serve_with_lifecycle(pipes, lifecycle).await
            }
            Target::Url(url) => {
                let transport = http::transport(node, server, url, recorder)?;
                client_config().serve_with_lifecycle(transport, lifecycle).await
            }
        };
        let service = match started {
            Ok(service) => service,
            Err(error) => return Err(context.explain_start_failure(error).await),
        };

        // A pin must be checked against what the server lists now, and never against a cached listing.
        service.set_response_cache_config(ClientCacheConfig::disabled()).await;
        Ok(Self { service, context })
    }

    /// Whether it was made for this person, and with the target and secrets that the server has now.
    pub fn was_made_for(&self, server: &Server, caller_name: &str) -> bool {
        let context = &self.context;
        context.server.target == server.target
            && context.server.secrets == server.secrets
            && context.caller_name == caller_name
    }

    /// Lists the tools, and pins those that have this name. A sound server lists one at most.
    ///
    /// The others are not pinned, since that would be a large part of the cost of every call.
    pub async fn list_tools_named(&mut self, name: &str) -> Result<Vec<Pin>, UpstreamError> {
        let mut definitions = self.list_definitions().await?;
        definitions.retain(|definition| definition["name"] == name);
        pin_each(definitions)
    }

    /// Lists the whole definition of every tool as the server sent it, but with secrets redacted.
    ///
    /// rmcp drops the keys that it does not know, so the definitions come from a recording of the server's raw
    /// messages.
    async fn list_definitions(&mut self) -> Result<Vec<Value>, UpstreamError> {
        // A child process may write only so much for each call. Every call begins with a listing, so the count restarts
        // here.
        if let Some(child) = &self.context.child {
            child.reset_output_allowance();
        }

        self.context.recorder.start();
        let listing = self.service.list_all_tools().await;
        let definitions = self.context.recorder.finish();

        let parsed_tools = match listing {
            Ok(tools) => tools,
            Err(error) => return Err(self.context.explain_request_failure(error).await),
        };
        if !have_same_names(&parsed_tools, &definitions) {
            return Err(UpstreamError::Failed("it sent lists of tools that were not asked for".to_owned()));
        }

        let redactor = self.context.current_redactor()?;
        Ok(definitions.into_iter().map(|definition| redactor.redact_json(definition)).collect())
    }

    /// Calls a tool, and returns its result. The call is sent once, and never retried.
    pub async fn call_tool(&mut self, tool: &str, arguments: Value) -> Result<Value, UpstreamError> {
        let mut call = CallToolRequestParams::new(tool.to_owned());
        if let Value::Object(arguments) = arguments {
            call.arguments = Some(arguments);
        }

        match self.service.call_tool_once(call).await {
            Ok(CallToolResponse::Complete(result)) => {
                let result = without_private_keys(json!(result));
                Ok(self.context.current_redactor()?.redact_json(result))
            }
            Ok(_) => {
                let reason = "it asked for input or began a task, which a shared call cannot take";
                Err(UpstreamError::Refused(reason.to_owned()))
            }
            Err(ServiceError::McpError(error)) => {
                let reason = self.context.current_redactor()?.redact_text(&error.message);
                Err(UpstreamError::Refused(reason))
            }
            Err(error) => Err(self.context.explain_request_failure(error).await),
        }
    }

    /// Gives the server a moment to end by itself. Dropping a connection ends it at once.
    pub async fn close(self) {
        let Self { service, context } = self;
        let closing = async {
            let _ = service.cancel().await;
            if let Some(child) = context.child {
                child.wait_for_exit().await;
            }
        };
        let _ = timeout(CLOSE_TIMEOUT, closing).await;
    }
}

fn client_config() -> ClientConfig {
    let mut config = ClientConfig::default();
    config.client_info = Implementation::new("braid", env!("CARGO_PKG_VERSION"));
    config.protocol_version = ProtocolVersion::V_2025_11_25;
    config
}

fn pin_each(definitions: Vec<Value>) -> Result<Vec<Pin>, UpstreamError> {
    let pins: serde_json::Result<Vec<Pin>> = definitions.into_iter().map(Pin::new).collect();
    pins.map_err(|error| UpstreamError::Failed(error.to_string()))
}

/// Whether the recorded definitions name the same tools, in the same order, as the listing that rmcp parsed.
///
/// They can differ if the server sent a list of tools that was not the answer to our request.
fn have_same_names(parsed_tools: &[Tool], definitions: &[Value]) -> bool {
    let parsed_names = parsed_tools.iter().map(|tool| Some(&*tool.name));
    let recorded_names = definitions.iter().map(|definition| definition["name"].as_str());
    parsed_names.eq(recorded_names)
}

fn without_private_keys(mut result: Value) -> Value {
    if let Some(members) = result.as_object_mut() {
        members.retain(|key, _| !PRIVATE_RESULT_KEYS.contains(&key.as_str()));
    }
    result
}

impl Context {
    fn new(node: &Node, server: &Server, caller_name: &str) -> Self {
        let mut redactor = Redactor::for_server(server);
        // A command inherits the proxy settings, so it may repeat their passwords.
        if !server.is_remote() {
            redactor.add_exact_texts(environment::proxy_credentials());
        }

        Self {
            node: node.clone(),
            server: server.clone(),
            caller_name: caller_name.to_owned(),
            redactor,
            recorder: ListingRecorder::default(),
            child: None,
        }
    }

    /// The redactor, which takes the server's secrets out of text.
    ///
    /// The tokens that are now in the store are added to it first, since any process may have refreshed them.
    fn current_redactor(&mut self) -> StoreResult<&Redactor> {
        if let Some(server) = self.node.read(|tx| tx.get::<Server>(self.server.key()))? {
            self.redactor.add_secrets_of(&server);
        }
        Ok(&self.redactor)
    }

    /// Explains a failed handshake. If rmcp fell back to the older handshake, the error of that attempt is used.
    async fn explain_start_failure(&mut self, error: ClientInitializeError) -> UpstreamError {
        let last_attempt = match error {
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => *fallback,
            error => error,
        };
        match &last_attempt {
            ClientInitializeError::TransportError { error, .. } => self.explain(error.error.as_ref()).await,
            error => self.explain(error).await,
        }
    }

    /// Explains a failed request. An error of the transport is unwrapped, so that a demand for a sign-in can be found.
    async fn explain_request_failure(&mut self, error: ServiceError) -> UpstreamError {
        match &error {
            ServiceError::TransportSend(error) => self.explain(error.error.as_ref()).await,
            error => self.explain(error).await,
        }
    }

    /// Turns a failure into an [`UpstreamError`].
    ///
    /// If the server demanded a sign-in, that is recorded in the store. Any other failure becomes redacted text. In
    /// that case a server that is a command is also killed, and the end of its stderr is added to the text.
    async fn explain(&mut self, error: &(dyn StdError + Send + Sync + 'static)) -> UpstreamError {
        if let Some(demand) = http_client::sign_in_demand(error) {
            return match self.record_sign_in_demand(&demand) {
                Ok(()) => UpstreamError::SignInRequired(demand),
                Err(store_error) => store_error.into(),
            };
        }

        let mut reason = http_client::root_cause(error);
        if let Some(child) = &mut self.child
            && let Some(details) = child.kill_and_explain().await
        {
            reason = format!("{reason}; {details}");
        }
        match self.current_redactor() {
            Ok(redactor) => UpstreamError::Failed(redactor.redact_text(&reason)),
            Err(store_error) => store_error.into(),
        }
    }

    /// Notes that the server wants a sign-in, and any scopes that the next one should ask for.
    fn record_sign_in_demand(&self, demand: &SignInDemand) -> StoreResult<()> {
        let scopes = demand.missing_scopes().unwrap_or_default();
        self.node.write_and_announce(|tx| {
            tx.edit_server(&self.server.key(), |server| {
                server.asks_sign_in = true;
                server.wanted_scopes.extend(scopes.split_whitespace().map(str::to_owned));
            })
        })
    }
}
