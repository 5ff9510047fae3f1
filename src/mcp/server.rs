//! [`McpServer`], which answers each of MCP's methods. It knows nothing of transports.

use std::sync::Arc;

use braid_base::error::{Result, UserError};
use braid_core::doc_id::redact_lookalikes;
use braid_share::Mailer;
use braid_tracker::config::AgentOrigin;
use braid_tracker::ops::Session;
use braid_tracker::ops::catalog::{Continuation, OperationOutcome, Tier};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, CustomRequest, CustomResult, ErrorCode, ErrorData,
    Implementation, JsonObject, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult,
    PaginatedRequestParams, ProtocolVersion, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    ServerCapabilities, ServerConfig, SubscribeRequestParams, SubscriptionFilter, UnsubscribeRequestParams,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext, SubscriptionSink};
use rmcp::{RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::blocking::run_blocking;
use super::gate::ToolGate;
use super::redactor::Redactor;
use super::results::{protocol_error, tool_failure, tool_success};
use super::shared::SharedTools;
use super::skein::ServedSkein;
use super::subscriptions::ClientId;
use super::tools::{self, Tool};
use super::{instructions, resources};

type Context = RequestContext<RoleServer>;

/// A method's result, or a JSON-RPC error.
type Reply<T> = Result<T, ErrorData>;

/// An MCP server for a skein, for the tools that others offer this node, or for both.
#[derive(Clone)]
pub(crate) struct McpServer {
    gate: ToolGate,
    /// `None` if the server has only shared tools.
    skein: Option<Arc<ServedSkein>>,
    /// `None` without `--shared`.
    shared_tools: Option<Arc<SharedTools>>,
    /// Distinguishes this client's subscriptions from those of other clients.
    client_id: ClientId,
    /// Makes the origin of a request from its client's name. It differs between stdio and HTTP.
    origin_of_client: fn(Option<String>) -> AgentOrigin,
    /// The transport cancels this when it stops, to end the requests that would otherwise go on waiting.
    pub(super) shutdown: CancellationToken,
}

impl McpServer {
    /// Makes a server for the skein of `session`, and for the tools that are offered to the node of `mailer`.
    pub(crate) fn open(gate: ToolGate, session: Option<Session>, mailer: Option<Mailer>) -> Result<Self> {
        let shared_tools = match mailer {
            Some(mailer) => Some(SharedTools::start(mailer)?),
            None => None,
        };
        let skein = match session {
            Some(session) => Some(Arc::new(ServedSkein::new(session)?)),
            None => None,
        };
        Ok(Self {
            gate,
            skein,
            shared_tools,
            client_id: ClientId::random(),
            origin_of_client: AgentOrigin::StdioClient,
            shutdown: CancellationToken::new(),
        })
    }

    /// A handle for an HTTP client on the same skein and node, with subscriptions of its own.
    pub(super) fn for_new_client(&self) -> Self {
        Self { client_id: ClientId::random(), origin_of_client: AgentOrigin::HttpClient, ..self.clone() }
    }

    /// Who sent a request. A client names itself in `initialize` or, in later revisions, in each request.
    fn origin_of(&self, context: &Context) -> AgentOrigin {
        (self.origin_of_client)(context.client_info().map(|client| client.name))
    }

    /// Starts the task that tells subscribers of changes to the skein.
    pub(super) fn start_notifying_subscribers(&self) {
        if let Some(skein) = &self.skein {
            tokio::spawn(skein.subscriptions.clone().notify_forever());
        }
    }

    /// A redactor for this server's doc id. A transport must pass all that it sends through one.
    pub(super) fn redactor(&self) -> Redactor {
        let doc_id = self.skein.as_ref().map(|skein| skein.doc_id.clone());
        Redactor::new(doc_id)
    }

    fn require_skein(&self) -> Result<&ServedSkein> {
        self.skein.as_deref().ok_or_else(|| UserError::not_found("this server has no skein, only shared tools"))
    }

    /// The shared tools, if the server has them and its gate allows them.
    fn served_shared_tools(&self) -> Option<Arc<SharedTools>> {
        if self.gate.allows_shared_tools() { self.shared_tools.clone() } else { None }
    }

    /// Runs one of the skein's tools when its turn on the store comes.
    ///
    /// An operation that then has to wait, as for the relay, returns a continuation. That runs after the turn has
    /// ended, so that it holds up no other call.
    async fn call_skein_tool(
        &self,
        tool: &'static Tool,
        origin: AgentOrigin,
        arguments: JsonObject,
        cancelled: CancellationToken,
    ) -> Result<CallToolResult> {
        let skein = self.require_skein()?;
        let gate = self.gate;
        let outcome =
            skein.run_in_turn(tool.tier(), origin, move |session| tool.call(gate, session, arguments)).await?;

        let result = match outcome {
            OperationOutcome::Finished(result) => result,
            OperationOutcome::Unfinished(continuation) => self.finish_operation(continuation, cancelled).await?,
        };
        Ok(tool_success(result))
    }

    /// Runs the part of an operation that only waits. The wait ends early if the client cancels it, or on shutdown.
    async fn finish_operation(&self, continuation: Continuation, cancelled: CancellationToken) -> Result<Value> {
        let stop_waiting = self.shutdown.child_token();

        let stop_when_cancelled = stop_waiting.clone();
        tokio::spawn(async move {
            cancelled.cancelled().await;
            stop_when_cancelled.cancel();
        });

        run_blocking(move || continuation(&stop_waiting)).await
    }

    /// Calls a tool that another person shares, if the gate allows it.
    async fn call_shared_tool(
        &self,
        shared_tools: Arc<SharedTools>,
        name: String,
        arguments: JsonObject,
        cancelled: CancellationToken,
    ) -> Result<CallToolResult> {
        self.gate.check_shared_tool(&name)?;
        // The arguments go to another person's machine, so they must not hold the doc id.
        if let Some(skein) = &self.skein {
            skein.doc_id.check_absent_from(&serde_json::to_string(&arguments)?)?;
        }
        run_blocking(move || shared_tools.call(&name, arguments, &cancelled)).await
    }

    async fn read_skein_resource(&self, uri: String, origin: AgentOrigin) -> Result<ReadResourceResult> {
        let skein = self.require_skein()?;
        let contents = skein.run_in_turn(Tier::Query, origin, move |session| resources::read(session, uri)).await?;
        Ok(ReadResourceResult::new(vec![contents]))
    }

    /// Notifies a `subscriptions/listen` request each time that the list of shared tools changes.
    ///
    /// It never returns, even if there are no shared tools or a notification fails. Returning would end the request,
    /// which may also be subscribed to resources.
    async fn notify_of_tool_changes(&self, sink: &SubscriptionSink) {
        if let Some(shared_tools) = self.served_shared_tools() {
            let mut offers = shared_tools.subscribe();
            while offers.changed().await.is_ok() {
                if sink.notify_tool_list_changed().await.is_err() {
                    break;
                }
            }
        }
        std::future::pending().await
    }

    /// The features of MCP that this server announces. These are not the capabilities of tool sharing.
    fn capabilities(&self) -> ServerCapabilities {
        let mut builder = ServerCapabilities::builder().enable_tools().enable_resources().enable_resources_subscribe();
        if self.served_shared_tools().is_some() {
            builder = builder.enable_tool_list_changed();
        }

        // Only a skein has resources, so without one they are taken out again.
        let mut capabilities = builder.build();
        if self.skein.is_none() {
            capabilities.resources = None;
        }
        capabilities
    }

    fn instructions(&self) -> String {
        let mut parts = Vec::new();
        if self.skein.is_some() {
            parts.push(instructions::for_skein(self.gate));
        }
        if self.served_shared_tools().is_some() {
            parts.push(instructions::FOR_SHARED_TOOLS.to_owned());
        }
        parts.join(" ")
    }
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(self.capabilities())
            .with_server_info(Implementation::new("braid", env!("CARGO_PKG_VERSION")))
            .with_instructions(self.instructions())
    }

    /// Starts a task that notifies this client each time that the list of shared tools changes. The task ends when a
    /// notification fails, which means that the client has gone.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let Some(shared_tools) = self.served_shared_tools() else {
            return;
        };
        let mut offers = shared_tools.subscribe();
        let client = context.peer;
        tokio::spawn(async move {
            while offers.changed().await.is_ok() {
                if client.notify_tool_list_changed().await.is_err() {
                    break;
                }
            }
        });
    }

    async fn list_tools(&self, page: Option<PaginatedRequestParams>, _: Context) -> Reply<ListToolsResult> {
        let mut definitions = if self.skein.is_some() { tools::list(self.gate) } else { Vec::new() };
        if let Some(shared_tools) = self.served_shared_tools() {
            let shared_definitions = run_blocking(move || shared_tools.list()).await.map_err(protocol_error)?;
            definitions.extend(shared_definitions);
        }

        refuse_cursor(page)?;
        Ok(ListToolsResult::with_all_items(definitions))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Reply<CallToolResponse> {
        let name = request.name.into_owned();
        let arguments = request.arguments.unwrap_or_default();
        let origin = self.origin_of(&context);
        let cancelled = context.ct;

        let result = match &self.shared_tools {
            Some(shared_tools) if SharedTools::is_shared_name(&name) => {
                self.call_shared_tool(shared_tools.clone(), name, arguments, cancelled).await
            }
            _ => {
                let tool = tools::find(&name).map_err(protocol_error)?;
                self.call_skein_tool(tool, origin, arguments, cancelled).await
            }
        };

        let reply = result.unwrap_or_else(|error| tool_failure(&error));
        Ok(reply.into())
    }

    async fn list_resources(&self, page: Option<PaginatedRequestParams>, _: Context) -> Reply<ListResourcesResult> {
        refuse_cursor(page)?;
        let resources = if self.skein.is_some() { resources::list() } else { Vec::new() };
        Ok(ListResourcesResult::with_all_items(resources))
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Reply<ListResourceTemplatesResult> {
        refuse_cursor(page)?;
        let templates = if self.skein.is_some() { resources::templates() } else { Vec::new() };
        Ok(ListResourceTemplatesResult::with_all_items(templates))
    }

    async fn read_resource(&self, request: ReadResourceRequestParams, context: Context) -> Reply<ReadResourceResponse> {
        let error_details = json!({ "uri": redact_lookalikes(&request.uri) });
        match self.read_skein_resource(request.uri, self.origin_of(&context)).await {
            Ok(result) => Ok(result.into()),
            Err(error) => Err(ErrorData { data: Some(error_details), ..protocol_error(error) }),
        }
    }

    async fn subscribe(&self, request: SubscribeRequestParams, context: Context) -> Reply<()> {
        let skein = self.require_skein().map_err(protocol_error)?;
        skein.subscriptions.subscribe(request.uri, self.client_id, context.peer).map_err(protocol_error)
    }

    async fn unsubscribe(&self, request: UnsubscribeRequestParams, _: Context) -> Reply<()> {
        if let Some(skein) = &self.skein {
            skein.subscriptions.unsubscribe(&request.uri, self.client_id);
        }
        Ok(())
    }

    /// Refuses a request that rmcp could not read: its method is unknown, or a known method has bad parameters.
    async fn on_custom_request(&self, request: CustomRequest, context: Context) -> Reply<CustomResult> {
        let method = request.method;
        // Revision 2026-07-28 has `subscriptions/listen` in place of subscribing and unsubscribing.
        let uses_listen = context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28);
        let is_known_method = match method.as_str() {
            "resources/read" => true,
            "resources/subscribe" | "resources/unsubscribe" => !uses_listen,
            _ => false,
        };

        if is_known_method {
            Err(ErrorData::invalid_params(format!("{method} needs a `uri`, as a string"), None))
        } else {
            Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, method, None))
        }
    }

    /// Picks which of the notifications that a `subscriptions/listen` request asks for this server will send.
    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        let mut accepted = match &self.skein {
            Some(skein) => skein.subscriptions.accept_listen(requested),
            None => SubscriptionFilter::default(),
        };
        if self.served_shared_tools().is_some() {
            accepted.tools_list_changed = requested.tools_list_changed;
        }
        Some(accepted)
    }

    /// Serves a `subscriptions/listen` request until the client cancels it, or the server stops.
    async fn listen(&self, context: SubscriptionContext) -> Reply<()> {
        let _unsubscribe_on_drop = self.skein.as_ref().map(|skein| skein.subscriptions.listen(context.sink()));
        tokio::select! {
            () = self.notify_of_tool_changes(context.sink()) => {}
            () = context.cancelled() => {}
            // Without this, rmcp would give an open stream five seconds to finish before it let the process exit.
            () = self.shutdown.cancelled() => {}
        }
        Ok(())
    }
}

/// Fails if a request for a list has a cursor. Each list is one page, so this server never gave one out.
fn refuse_cursor(page: Option<PaginatedRequestParams>) -> Reply<()> {
    let cursor = page.and_then(|page| page.cursor).unwrap_or_default();
    if !cursor.is_empty() {
        return Err(ErrorData::invalid_params("unknown cursor: this list has one page", None));
    }
    Ok(())
}
