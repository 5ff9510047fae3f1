//! The MCP door: a [`Server`] answers both protocol eras, for a skein, a node's offers, or both.

mod arguments;
mod foreign;
mod guard;
mod http;
mod incoming;
mod resources;
mod schema;
mod shared;
mod stdio;
mod subscriptions;
pub mod tools;

use std::sync::Arc;

use braid_base::error::{FailureKind, Result, UserError};
use braid_core::DocId;
use braid_core::doc_id::redact_lookalikes;
use braid_core::limits::Limit;
use braid_log::WarningSink;
use braid_share::Mailer;
use braid_tracker::ops::catalog::{OperationOutcome, Tier};
use braid_tracker::ops::{Session, SessionOpener};
use braid_tracker::store::{LONG_WAIT, Store, WaitIndicator};
#[cfg(feature = "fuzzing")]
pub use foreign::PortableSchema;
use futures_util::FutureExt;
use guard::Guard;
pub use http::HttpOptions;
use rmcp::model::*;
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{RoleServer, ServerHandler};
use shared::Shared;
use subscriptions::Subscriptions;
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;
pub use tools::ToolGate;

const MESSAGE: Limit = Limit { max: 16 << 20, description: "16 MiB" };

type Context = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;

#[derive(Clone)]
pub struct McpServer {
    served: ToolGate,
    skein: Option<Arc<Skein>>,
    shared: Option<Arc<Shared>>,
    /// Tells this client's subscriptions from another's.
    client: u64,
    /// Fires when the client has gone.
    hung_up: CancellationToken,
}

struct Skein {
    /// The lock is fair, so pipelined calls run in the order in which they came.
    session: Arc<Mutex<Session>>,
    /// For reads, while that session is waiting for another process or the relay.
    opener: SessionOpener,
    waiting: WaitIndicator,
    subscriptions: Arc<Subscriptions>,
    doc_id: DocId,
}

impl McpServer {
    pub fn new(served: ToolGate, session: Option<Session>, post: Option<Mailer>, report: WarningSink) -> Result<Self> {
        let skein = |session: Session| {
            let subscriptions =
                Subscriptions::new(Store::open(&session.config.store_folder)?, session.sync_handle().cloned()).into();
            Ok::<_, UserError>(Arc::new(Skein {
                doc_id: session.config.doc_id.value.clone(),
                subscriptions,
                opener: session.opener(),
                waiting: session.wait_indicator().clone(),
                session: Arc::new(session.into()),
            }))
        };
        let shared = post.map(|post| Shared::start(post, report)).transpose()?;
        Ok(Self {
            served,
            skein: session.map(skein).transpose()?,
            shared,
            client: 0,
            hung_up: CancellationToken::new(),
        })
    }

    fn start_watching(&self) {
        self.skein.iter().for_each(|skein| drop(tokio::spawn(skein.subscriptions.clone().watch())));
    }

    fn guard(&self) -> Guard {
        Guard::new(self.skein.as_ref().map(|skein| skein.doc_id.clone()))
    }

    fn skein(&self) -> Result<&Skein> {
        self.skein.as_deref().ok_or_else(|| UserError::not_found("this server has no skein, only shared tools"))
    }

    /// Another person's word that a tool only reads enforces nothing.
    fn shared(&self) -> Option<Arc<Shared>> {
        self.shared.clone().filter(|_| self.served.tier > Tier::Query)
    }

    /// Runs store work off the protocol's thread, in its turn. A query goes ahead of a call that is held up.
    async fn work<T: Send + 'static>(
        &self,
        tier: Tier,
        work: impl FnOnce(&mut Session) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let skein = self.skein()?;
        let held_up = async {
            while !skein.waiting.is_long() {
                tokio::time::sleep(LONG_WAIT / 10).await;
            }
        };
        tokio::select! {
            biased;
            mut session = skein.session.clone().lock_owned() => contained(move || work(&mut session)).await,
            () = held_up, if tier == Tier::Query => {
                let opener = skein.opener.clone();
                contained(move || work(&mut opener.open()?)).await
            }
        }
    }

    async fn call_own(
        &self,
        tool: &'static tools::Tool,
        arguments: JsonObject,
        cancelled: CancellationToken,
    ) -> Result<CallToolResult> {
        let served = self.served;
        Ok(tools::success(match self.work(tool.tier(), move |session| tool.call(served, session, arguments)).await? {
            OperationOutcome::Finished(result) => result,
            OperationOutcome::Unfinished(rest) => {
                // A wait ends when the client cancels it, or goes.
                let ended = self.hung_up.child_token();
                tokio::spawn(cancelled.cancelled_owned().map({
                    let ended = ended.clone();
                    move |()| ended.cancel()
                }));
                contained(move || rest(&ended)).await?
            }
        }))
    }

    async fn call_shared(
        &self,
        name: String,
        arguments: JsonObject,
        cancelled: CancellationToken,
    ) -> Result<CallToolResult> {
        let shared = self.shared().ok_or_else(|| tools::gated(&name, "with --read-only"))?;
        if let Some(skein) = &self.skein {
            skein.doc_id.check_absent_from(&serde_json::to_string(&arguments)?)?;
        }
        contained(move || shared.call(&name, arguments, &cancelled)).await
    }

    /// Calls `tell` whenever the shared tools change, for as long as it says that someone is listening.
    fn on_new_tools<F: Future<Output = bool>, T: Fn() -> F>(&self, tell: T) -> impl Future<Output = ()> + use<F, T> {
        let mut changes = self.shared().map(|shared| shared.changes.subscribe());
        async move {
            while let Some(changes) = &mut changes
                && changes.changed().await.is_ok()
                && tell().await
            {}
        }
    }
}

/// A panic ends one request only. Left to rmcp, that request would never be answered.
async fn contained<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| {
        Err(UserError::new("internal error: braid failed on this request").hint("the server's stderr has the details"))
    })
}

/// An error's text, which may echo an argument, fit to leave the process.
fn told(error: &UserError) -> String {
    redact_lookalikes(&error.to_string()).into_owned()
}

fn protocol_error(error: UserError) -> ErrorData {
    match error.kind {
        FailureKind::NotFound => ErrorData::resource_not_found(told(&error), None),
        FailureKind::Refused => ErrorData::invalid_params(told(&error), None),
        FailureKind::Store | FailureKind::ClosedPipe => ErrorData::internal_error(told(&error), None),
    }
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        let all = ServerCapabilities::builder().enable_tools().enable_resources().enable_resources_subscribe();
        let mut capabilities =
            if self.shared().is_some() { all.enable_tool_list_changed().build() } else { all.build() };
        capabilities.resources = capabilities.resources.filter(|_| self.skein.is_some());
        let own = self.skein.as_ref().map(|_| tools::instructions(self.served));
        let instructions: Vec<_> = own.into_iter().chain(self.shared().map(|_| shared::INSTRUCTIONS.into())).collect();
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("braid", env!("CARGO_PKG_VERSION")))
            .with_instructions(instructions.join(" "))
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let peer = context.peer;
        tokio::spawn(self.on_new_tools(move || {
            let peer = peer.clone();
            async move { peer.notify_tool_list_changed().await.is_ok() }
        }));
    }

    async fn list_tools(&self, page: Option<PaginatedRequestParams>, _: Context) -> Reply<ListToolsResult> {
        let mut listed = if self.skein.is_some() { tools::list(self.served) } else { Vec::new() };
        if let Some(shared) = self.shared() {
            listed.extend(contained(move || shared.list()).await.map_err(protocol_error)?);
        }
        only_page(page, ListToolsResult::with_all_items(listed))
    }

    async fn call_tool(&self, request: CallToolRequestParams, context: Context) -> Reply<CallToolResponse> {
        let (name, arguments) = (request.name.into_owned(), request.arguments.unwrap_or_default());
        let outcome = if self.shared.is_some() && Shared::serves(&name) {
            self.call_shared(name, arguments, context.ct).await
        } else {
            self.call_own(tools::find(&name).map_err(protocol_error)?, arguments, context.ct).await
        };
        // Text alone is the one form of error that every client passes on to the model.
        Ok(outcome.unwrap_or_else(|error| CallToolResult::error(vec![ContentBlock::text(told(&error))])).into())
    }

    async fn list_resources(&self, page: Option<PaginatedRequestParams>, _: Context) -> Reply<ListResourcesResult> {
        only_page(
            page,
            ListResourcesResult::with_all_items(self.skein.iter().flat_map(|_| resources::list()).collect()),
        )
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Reply<ListResourceTemplatesResult> {
        only_page(
            page,
            ListResourceTemplatesResult::with_all_items(
                self.skein.iter().flat_map(|_| resources::templates()).collect(),
            ),
        )
    }

    async fn read_resource(&self, request: ReadResourceRequestParams, _: Context) -> Reply<ReadResourceResponse> {
        let data = Some(serde_json::json!({ "uri": redact_lookalikes(&request.uri) }));
        let contents = self.work(Tier::Query, move |session| resources::read(session, request.uri)).await;
        let contents = contents.map_err(|error| ErrorData { data, ..protocol_error(error) })?;
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn subscribe(&self, request: SubscribeRequestParams, context: Context) -> Reply<()> {
        let subscribe = |skein: &Skein| skein.subscriptions.subscribe(request.uri, self.client, context.peer);
        self.skein().and_then(subscribe).map_err(protocol_error)
    }

    async fn unsubscribe(&self, request: UnsubscribeRequestParams, _: Context) -> Reply<()> {
        self.skein.iter().for_each(|skein| skein.subscriptions.unsubscribe(&request.uri, self.client));
        Ok(())
    }

    /// rmcp also sends here a request for a known method, if it cannot read the parameters.
    async fn on_custom_request(&self, request: CustomRequest, context: Context) -> Reply<CustomResult> {
        let method = request.method;
        let is_newer_era = context.protocol_version().is_some_and(|version| version >= ProtocolVersion::V_2026_07_28);
        let is_known = match method.as_str() {
            "resources/read" => true,
            "resources/subscribe" | "resources/unsubscribe" => !is_newer_era,
            _ => false,
        };
        if is_known {
            return Err(ErrorData::invalid_params(format!("{method} needs a `uri`, as a string"), None));
        }
        Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, method, None))
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        let mut accepted = self.skein.as_ref().map(|skein| skein.subscriptions.accept(requested)).unwrap_or_default();
        accepted.tools_list_changed = requested.tools_list_changed.filter(|_| self.shared().is_some());
        Some(accepted)
    }

    async fn listen(&self, context: SubscriptionContext) -> Reply<()> {
        let _listening = self.skein.as_ref().map(|skein| skein.subscriptions.listen(context.sink()));
        let telling = self.on_new_tools(async || context.sink().notify_tool_list_changed().await.is_ok());
        let listening = async {
            tokio::select! { () = context.cancelled() => {}, () = async { telling.await; std::future::pending().await } => {} }
        };
        // rmcp would give an open stream five seconds to finish before it let the process exit.
        self.hung_up.run_until_cancelled(listening).await;
        Ok(())
    }
}

/// Our lists are one page each, so any cursor is one that we never gave out.
fn only_page<T>(page: Option<PaginatedRequestParams>, list: T) -> Reply<T> {
    match page.and_then(|page| page.cursor).filter(|cursor| !cursor.is_empty()) {
        Some(_) => Err(ErrorData::invalid_params("unknown cursor: this list has one page", None)),
        None => Ok(list),
    }
}

#[cfg(test)]
mod tests {
    #[tokio::test]
    async fn a_panic_becomes_an_error() {
        let outcome = super::contained::<()>(|| panic!("a bug")).await;
        assert!(outcome.is_err_and(|error| error.message.starts_with("internal error")));
    }
}
