//! [`SharedTools`], which lists the offers that this node has as MCP tools, calls them, and notices when they change.

use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use braid_base::error::{Result, UserError};
use braid_base::text::shortened;
use braid_share::ops::calls::OfferView;
use braid_share::{Mailer, Mode, Status, StoreVersion};
use braid_tracker::ops::catalog::MAX_TOOL_WAIT;
use rmcp::model::{CallToolResult, JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use super::portable_schema::PortableSchema;
use super::replies::{RESULT_TOOL, reply_for};
use crate::mcp::arguments::ArgumentSchema;
use crate::mcp::schema;

const MAX_DESCRIPTION_LENGTH: usize = 1700;
const DEFAULT_RESULT_WAIT: Duration = Duration::from_secs(10);

/// Offers lapse with time, and not only by writes, so they are read at least this often.
const MAX_REFRESH_INTERVAL: Duration = Duration::from_secs(60);
/// Calls write to the node's store too. Waiting this long lets a burst of them cost one refresh.
const REFRESH_DELAY: Duration = Duration::from_millis(50);
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

/// The arguments of [`RESULT_TOOL`].
#[derive(Deserialize, JsonSchema)]
struct ResultArguments {
    /// The request id that the call returned
    request: String,
    /// Seconds to wait for it, up to 50; default 10
    wait: Option<u64>,
}

/// The tools that other people offer this node.
pub(in crate::mcp) struct SharedTools {
    mailer: Mailer,
    /// The offers as they were last read, kept in order to tell subscribers when they differ.
    offers: watch::Sender<Vec<OfferView>>,
}

impl SharedTools {
    /// Starts a thread that watches the node's offers, until the result is dropped.
    pub(in crate::mcp) fn start(mailer: Mailer) -> Result<Arc<Self>> {
        let offers = watch::Sender::new(mailer.node.offers()?);
        let shared_tools = Arc::new(Self { mailer, offers });

        let watched = Arc::downgrade(&shared_tools);
        thread::Builder::new().name("offers".into()).spawn(move || watch_offers(&watched))?;
        Ok(shared_tools)
    }

    /// Whether a name is that of a shared tool, `<person>__<tool>`, or of the tool that fetches their results.
    pub(in crate::mcp) fn is_shared_name(name: &str) -> bool {
        name == RESULT_TOOL || name.contains("__")
    }

    /// A receiver that wakes whenever an offer comes, changes, goes or lapses.
    pub(in crate::mcp) fn subscribe(&self) -> watch::Receiver<Vec<OfferView>> {
        self.offers.subscribe()
    }

    /// The definitions of the tools, for `tools/list`.
    pub(in crate::mcp) fn list(&self) -> Result<Vec<Tool>> {
        // Some hosts ask for the list only once, so first fetch any offers that are waiting at the relay.
        self.mailer.send_and_receive()?;

        let mut definitions = Vec::new();
        for offer in self.mailer.node.offers()? {
            let Some(schema) = portable_schema_of(&offer) else {
                tracing::warn!("{} is left out: hosts would reject the name of one of its arguments", offer.tool);
                continue;
            };
            definitions.push(offer_definition(offer, &schema));
        }
        definitions.push(result_tool_definition());
        Ok(definitions)
    }

    /// Calls a tool that [`Self::list`] lists, and waits a while for its result.
    pub(in crate::mcp) fn call(
        &self,
        name: &str,
        arguments: JsonObject,
        cancelled: &CancellationToken,
    ) -> Result<CallToolResult> {
        if name == RESULT_TOOL {
            self.call_result_tool(arguments, cancelled)
        } else {
            self.call_offered_tool(name, arguments, cancelled)
        }
    }

    /// Sends a request for the offer that is served as `name`, and waits a while for its result.
    fn call_offered_tool(
        &self,
        name: &str,
        mut arguments: JsonObject,
        cancelled: &CancellationToken,
    ) -> Result<CallToolResult> {
        let offer = self.require_offer(name)?;

        // The host was shown a simplified schema, in which some values are JSON text. The tool expects the real values.
        if let Some(schema) = portable_schema_of(&offer) {
            arguments = schema.restore_arguments(arguments);
        }

        let call = self.mailer.node.start_call(&offer.capability, arguments)?;
        self.wait_for_reply(&call.request_id, call.default_wait, cancelled)
    }

    /// Serves [`RESULT_TOOL`]: waits a while for the result of an earlier call. It refuses a request that another
    /// person made.
    fn call_result_tool(&self, arguments: JsonObject, cancelled: &CancellationToken) -> Result<CallToolResult> {
        let schema = ArgumentSchema::new(schema::input(ResultArguments::json_schema));
        let ResultArguments { request, wait } = serde_json::from_value(schema.normalize(arguments)?)?;
        if self.mailer.node.request(&request)?.is_from_another_person() {
            return Err(UserError::new(format!("{request} is not a request that you made")));
        }

        let timeout = wait.map_or(DEFAULT_RESULT_WAIT, Duration::from_secs);
        self.wait_for_reply(&request, timeout.min(MAX_TOOL_WAIT), cancelled)
    }

    /// Waits for a request to end. If it has not ended by the timeout, the reply says that it is pending.
    fn wait_for_reply(
        &self,
        request_id: &str,
        timeout: Duration,
        cancelled: &CancellationToken,
    ) -> Result<CallToolResult> {
        let outcome = self.mailer.wait_for_outcome(request_id, timeout, cancelled)?;
        if outcome.status != Status::Pending || cancelled.is_cancelled() {
            return reply_for(outcome, Vec::new());
        }

        // The call may be pending because a relay cannot be reached. One more exchange finds that out, and its warnings
        // go in the reply, since the agent does not see this server's stderr. The exchange may also bring the result.
        let warnings = self.mailer.send_and_receive()?;
        let outcome = self.mailer.wait_for_outcome(request_id, Duration::ZERO, cancelled)?;
        reply_for(outcome, warnings)
    }

    /// Finds the offer that is served as the tool `name`. If the node has none, it fetches its messages from the relay
    /// and looks once more before it fails.
    fn require_offer(&self, name: &str) -> Result<OfferView> {
        if let Some(offer) = self.find_known_offer(name)? {
            return Ok(offer);
        }

        let warnings = self.mailer.send_and_receive()?;
        if let Some(offer) = self.find_known_offer(name)? {
            return Ok(offer);
        }

        let mut reasons = vec![format!("not_offered: nobody offers you {name} now")];
        reasons.extend(warnings);
        Err(UserError::new(reasons.join("; ")))
    }

    fn find_known_offer(&self, name: &str) -> Result<Option<OfferView>> {
        let offers = self.mailer.node.offers()?;
        Ok(offers.into_iter().find(|offer| offer.tool == name))
    }

    /// Starts sending and receiving the node's messages in the background, and reads the offers again. If they have
    /// changed, it wakes the subscribers.
    fn refresh_offers(&self) -> Result<()> {
        self.mailer.start_delivery()?;
        thread::sleep(REFRESH_DELAY);

        let offers = self.mailer.node.offers()?;
        let has_changed = *self.offers.borrow() != offers;
        if has_changed {
            self.offers.send_replace(offers);
        }
        Ok(())
    }
}

/// Refreshes the offers whenever they may have changed, until the server drops its shared tools.
fn watch_offers(shared_tools: &Weak<SharedTools>) {
    let mut watcher = OfferWatcher { seen_version: StoreVersion::default(), refreshed_at: Instant::now() };
    while let Some(shared_tools) = shared_tools.upgrade() {
        if let Err(error) = watcher.wait_and_refresh(&shared_tools) {
            tracing::warn!("{}", error.message);
            thread::sleep(RETRY_INTERVAL);
        }
    }
}

/// What [`watch_offers`] remembers from one round to the next.
struct OfferWatcher {
    seen_version: StoreVersion,
    refreshed_at: Instant,
}

impl OfferWatcher {
    /// Waits briefly for a write to the node's store. Refreshes the offers if there was one, or if that is overdue.
    fn wait_and_refresh(&mut self, shared_tools: &SharedTools) -> Result<()> {
        let version = shared_tools.mailer.node.wait_for_write(self.seen_version)?;
        let was_written = version != self.seen_version;
        self.seen_version = version;

        if was_written || self.refreshed_at.elapsed() > MAX_REFRESH_INTERVAL {
            shared_tools.refresh_offers()?;
            self.refreshed_at = Instant::now();
        }
        Ok(())
    }
}

/// An offer's input schema, simplified for hosts. An offer with no schema is treated as declaring no arguments.
///
/// `None` if the tool requires an argument whose name hosts reject.
fn portable_schema_of(offer: &OfferView) -> Option<PortableSchema> {
    let no_arguments = json!({});
    PortableSchema::from_schema(offer.input_schema.as_ref().unwrap_or(&no_arguments))
}

/// The entry in `tools/list` for an offer. Its description ends by saying who shares the tool.
fn offer_definition(offer: OfferView, schema: &PortableSchema) -> Tool {
    let owners_description = shortened(&offer.description, MAX_DESCRIPTION_LENGTH);
    let mode_note = match offer.mode {
        Mode::Ask => ", who approves each call",
        Mode::Auto => "",
        Mode::Off => ", who has it turned off for now",
    };
    let description = format!("{owners_description} (Shared by {}{mode_note}.)", offer.from);

    // Nothing that another person's server says of itself can be relied on, so these assume the worst.
    let annotations = ToolAnnotations::new().read_only(false).destructive(true).idempotent(false).open_world(true);
    Tool::new(offer.tool, description.trim().to_owned(), schema.to_json()).with_annotations(annotations)
}

fn result_tool_definition() -> Tool {
    let description = "The result of a call to a shared tool that returned status `pending`.";
    let annotations = ToolAnnotations::new().read_only(true).destructive(false).idempotent(true).open_world(true);
    Tool::new(RESULT_TOOL, description, schema::input(ResultArguments::json_schema)).with_annotations(annotations)
}
