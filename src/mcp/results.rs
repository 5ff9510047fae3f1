//! Turns results and errors into MCP's replies.

use braid_base::error::{FailureKind, UserError};
use braid_core::doc_id::redact_lookalikes;
use rmcp::model::{CallToolResult, ContentBlock, ErrorData};
use serde_json::Value;

/// The largest result that is repeated as text. Two copies of a larger one could exceed a host's limit of 10 MiB.
const MAX_TEXT_COPY_BYTES: usize = 4_500_000;

/// The reply to a call that succeeded.
///
/// It has the result twice, since some hosts show the model only the structure, and some only the text.
pub(super) fn tool_success(result: Value) -> CallToolResult {
    let mut text = result.to_string();
    if text.len() > MAX_TEXT_COPY_BYTES {
        text = "The result is too large to repeat as text: read structuredContent, or ask for less.".to_owned();
    }

    let mut reply = CallToolResult::success(vec![ContentBlock::text(text)]);
    reply.structured_content = Some(result);
    reply
}

/// The reply to a call that failed. Text alone is the one form of error that every client passes on to the model.
pub(super) fn tool_failure(error: &UserError) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(redacted_text(error))])
}

/// A JSON-RPC error, for a failure outside of any tool.
pub(super) fn protocol_error(error: UserError) -> ErrorData {
    let text = redacted_text(&error);
    match error.kind {
        FailureKind::NotFound => ErrorData::resource_not_found(text, None),
        FailureKind::Refused => ErrorData::invalid_params(text, None),
        FailureKind::Store | FailureKind::ClosedPipe => ErrorData::internal_error(text, None),
    }
}

/// An error's message and hint. They may quote an argument, so whatever looks like a doc id is taken out.
fn redacted_text(error: &UserError) -> String {
    redact_lookalikes(&error.to_string()).into_owned()
}
