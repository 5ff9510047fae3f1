//! Turns the outcome of a call to another person's tool into the reply that the agent gets.

use braid_base::error::{Result, UserError};
use braid_share::Status;
use braid_share::ops::calls::Called;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Value, json};

use crate::mcp::results::tool_success;

/// The name of the tool that fetches the result of a call that was pending.
pub(super) const RESULT_TOOL: &str = "shared_result";

/// The reply for a call in its present state: pending, done, or failed. `warnings` are included only if it is pending.
///
/// A call that has ended with no result, such as one that was denied, gives an `Err`.
pub(super) fn reply_for(outcome: Called, warnings: Vec<String>) -> Result<CallToolResult> {
    let Called { request, status, result, reason } = outcome;
    if status == Status::Pending {
        return Ok(pending_reply(&request, reason, warnings));
    }
    let Some(result) = result else {
        let reason = reason.unwrap_or_else(|| "its result is no longer kept".to_owned());
        return Err(UserError::new(format!("{status}: {reason} (request {request})")));
    };

    let mut content = content_of(&result);
    if status != Status::Done {
        content.insert(0, ContentBlock::text(format!("{status}: {}", reason.unwrap_or_default())));
        // The structured content is left out, because some clients drop an error that has any.
        return Ok(CallToolResult::error(content));
    }

    let mut reply = CallToolResult::success(content);
    reply.structured_content = result.get("structuredContent").filter(|structure| structure.is_object()).cloned();
    Ok(reply)
}

/// A successful reply that tells the agent to fetch the result later with [`RESULT_TOOL`], and not to call again.
fn pending_reply(request_id: &str, reason: Option<String>, warnings: Vec<String>) -> CallToolResult {
    let next_step =
        format!("The call is waiting for the tool's owner. Do not repeat it: call {RESULT_TOOL} with this request.");
    let mut result = json!({ "request": request_id, "status": Status::Pending, "reason": reason, "next": next_step });
    if !warnings.is_empty() {
        result["warnings"] = Value::from(warnings);
    }
    tool_success(result)
}

/// The content blocks of a result from another person's server.
///
/// If the blocks are malformed, returns the whole result as one block of text. If there are no blocks, returns the
/// result's structured content as one block of text.
fn content_of(result: &Value) -> Vec<ContentBlock> {
    let Ok(blocks) = serde_json::from_value::<Vec<ContentBlock>>(result["content"].clone()) else {
        return vec![ContentBlock::text(result.to_string())];
    };
    if blocks.is_empty()
        && let Some(structure) = result.get("structuredContent")
    {
        return vec![ContentBlock::text(structure.to_string())];
    }
    blocks
}
