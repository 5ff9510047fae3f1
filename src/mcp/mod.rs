//! The MCP door: [`Server`] answers both protocol eras, and [`serve_stdio`] runs it.

mod arguments;
mod resources;
mod schema;
mod stdio;
mod subscriptions;
pub mod tools;

use std::sync::Arc;

use rmcp::model::*;
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{RoleServer, ServerHandler};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use crate::error::{Error, Kind, Result};
use crate::ops::Session;
use crate::ops::catalog::{Answer, Tier};
use crate::secret::redact_lookalikes;
pub use stdio::serve_stdio;
use subscriptions::Subscriptions;

type Context = RequestContext<RoleServer>;
type Reply<T> = Result<T, ErrorData>;

struct Server {
    tier: Tier,
    /// The lock is fair, so pipelined calls run in the order in which they came.
    session: Arc<Mutex<Session>>,
    subscriptions: Arc<Subscriptions>,
    /// Fires when the client has gone.
    hung_up: CancellationToken,
}

impl Server {
    /// Runs store work off the protocol's thread.
    async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Session) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let mut session = self.session.clone().lock_owned().await;
        contained(move || work(&mut session)).await
    }
}

/// A panic ends one request only. Left to rmcp, that request would never be answered.
async fn contained<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| {
        Err(Error::new("internal error: braid failed on this request").hint("the server's stderr has the details"))
    })
}

/// An error's text, which may echo an argument, fit to leave the process.
fn told(error: &Error) -> String {
    redact_lookalikes(&error.to_string()).into_owned()
}

fn protocol_error(error: Error) -> ErrorData {
    match error.kind {
        Kind::NotFound => ErrorData::resource_not_found(told(&error), None),
        Kind::Refused => ErrorData::invalid_params(told(&error), None),
        Kind::Store | Kind::ClosedPipe => ErrorData::internal_error(told(&error), None),
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_resources().enable_resources_subscribe();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("braid", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::instructions(self.tier))
    }

    async fn list_tools(&self, page: Option<PaginatedRequestParams>, _: Context) -> Reply<ListToolsResult> {
        only_page(page, ListToolsResult::with_all_items(tools::list(self.tier)))
    }

    async fn call_tool(&self, request: CallToolRequestParams, _: Context) -> Reply<CallToolResponse> {
        let tool = tools::find(&request.name).map_err(protocol_error)?;
        let (tier, arguments) = (self.tier, request.arguments.unwrap_or_default());
        let outcome = match self.work(move |session| tool.call(tier, session, arguments)).await {
            Ok(Answer::Ready(result)) => Ok(result),
            Ok(Answer::Saved(pending)) => contained(|| Ok(serde_json::to_value(pending.confirm()?)?)).await,
            Err(error) => Err(error),
        };
        let outcome = outcome.map(tools::success);
        // Text alone is the one form of error that every client passes on to the model.
        Ok(outcome.unwrap_or_else(|error| CallToolResult::error(vec![ContentBlock::text(told(&error))])).into())
    }

    async fn list_resources(&self, page: Option<PaginatedRequestParams>, _: Context) -> Reply<ListResourcesResult> {
        only_page(page, ListResourcesResult::with_all_items(resources::list()))
    }

    async fn list_resource_templates(
        &self,
        page: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Reply<ListResourceTemplatesResult> {
        only_page(page, ListResourceTemplatesResult::with_all_items(resources::templates()))
    }

    async fn read_resource(&self, request: ReadResourceRequestParams, _: Context) -> Reply<ReadResourceResponse> {
        let contents = self.work(move |session| resources::read(session, request.uri)).await.map_err(protocol_error)?;
        Ok(ReadResourceResult::new(vec![contents]).into())
    }

    async fn subscribe(&self, request: SubscribeRequestParams, context: Context) -> Reply<()> {
        self.subscriptions.subscribe(request.uri, context.peer).map_err(protocol_error)
    }

    async fn unsubscribe(&self, request: UnsubscribeRequestParams, _: Context) -> Reply<()> {
        self.subscriptions.unsubscribe(&request.uri);
        Ok(())
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(self.subscriptions.accept(requested))
    }

    async fn listen(&self, context: SubscriptionContext) -> Reply<()> {
        let _listening = self.subscriptions.listen(context.sink());
        // rmcp would give an open stream five seconds to finish before it let the process exit.
        self.hung_up.run_until_cancelled(context.cancelled()).await;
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
