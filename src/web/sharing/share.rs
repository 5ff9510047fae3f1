//! The panel that shares a server's tools, and its action.
//!
//! Each tool is shown with the terms that it would keep, and the form sends the version of all that it showed.

use braid_base::error::{Result, counted};
use braid_base::text::{json_for_approval, shortened, signed_lines};
use braid_share::limits::MAX_TOOLS_AT_A_TIME;
use braid_share::ops::publish::{Acceptance, Effect, ShareTools, Shared, SharedTool};
use braid_share::ops::servers::ToolView;
use maud::{Markup, html};

use super::actions::outcome_with_warnings;
use super::badges::MAX_LISTED_DESCRIPTION_LENGTH;
use super::terms::{changed_terms, mode_choices};
use crate::web::action::ActionOutcome;
use crate::web::fields::{Fields, url_with_id};
use crate::web::hash::short_hash;
use crate::web::markup::{Choice, Typing, diff, hidden_input, one_line, select, text_input, typed_form};
use crate::web::server::WebServer;

/// A unified diff starts with a line that names each of its two sides.
const DIFF_HEADER_LINES: usize = 2;
/// The field that has the version of one of the tools that the form showed.
const SHOWN_FIELD: &str = "shown";
const KEEP_TERM: &str = "As shown above";

/// A checkbox for each of the server's tools, and the terms on which to share those that are ticked.
pub(super) fn share_tools_panel(capability_id: &str, tools: &[ToolView], audiences: &[Choice]) -> Markup {
    let form_content = html! {
        label.check {
            input type="checkbox" data-all="tool";
            "All tools"
            @if tools.len() > MAX_TOOLS_AT_A_TIME {
                span.quiet { "(only " (MAX_TOOLS_AT_A_TIME) " can be shared at a time)" }
            }
        }
        div.tools {
            @for tool in tools { (tool_row(tool)) }
        }
        div.grid {
            (select("Who may call", "access", "", &Choice::blank_then(KEEP_TERM, audiences)))
            (select("Mode", "mode", "", &Choice::blank_then(KEEP_TERM, &mode_choices())))
            (text_input("Limit for each person", "limit", "", KEEP_TERM))
        }
        div.actions { button.primary { "Share tools" } }
    };
    html! {
        section.panel #share aria-label="Share more tools from this server" {
            h2 { "Share more tools from this server" }
            (typed_form("/capability/share", capability_id, "fields", Typing::Live, form_content))
        }
    }
}

/// One tool's checkbox, its terms and its definition. If that has changed since it was pinned, the diff follows.
fn tool_row(tool: &ToolView) -> Markup {
    let introduction_to_terms = match (tool.shared, tool.is_withdrawn) {
        (true, _) => "Shared with",
        (false, true) => "Would return for",
        (false, false) => "Would be for",
    };
    html! {
        // The id holds the version. So when the tool changes, the script replaces the row, and its ticks are gone.
        div.tool #{ "tool-" (short_hash(tool.version())) } {
            (shown_version(tool))
            label.check {
                input type="checkbox" name="tool" value=(tool.name);
                span {
                    b { (one_line(&tool.name)) }
                    br;
                    small { (one_line(&shortened(&tool.description, MAX_LISTED_DESCRIPTION_LENGTH))) }
                }
                @if tool.changed { span.tag.warn { "changed" } }
                @if tool.shared { span.tag.good { "shared" } }
                @if tool.is_withdrawn { span.tag { "withdrawn" } }
            }
            small.terms { (introduction_to_terms) " " (tool.terms) "." }
            details {
                summary { "Whole definition" }
                pre { (json_for_approval(&tool.definition)) }
            }
            @if let Some(unified_diff) = &tool.drift {
                (diff(&signed_lines(unified_diff)[DIFF_HEADER_LINES..]))
                label.check { input type="checkbox" name="accept" value=(tool.fingerprint); "Accept this change" }
            }
        }
    }
}

/// The hidden field that keeps a form from sharing any other version of a tool than the one that its page shows.
pub(super) fn shown_version(tool: &ToolView) -> Markup {
    hidden_input(SHOWN_FIELD, tool.version())
}

/// Shares the tools that are ticked.
pub(in crate::web) fn share_tools(server: &WebServer, form: &Fields) -> Result<ActionOutcome> {
    let node = server.node()?;
    let request = ShareTools {
        id: form.text("id").to_owned(),
        tools: form.repeated("tool"),
        all: false,
        settings: changed_terms(form)?,
        acceptance: acceptance_in(form),
        pins_as_needed: true,
        shown_versions: form.has(SHOWN_FIELD).then(|| form.repeated(SHOWN_FIELD)),
    };
    let result = node.share_tools(&request)?;

    let mut outcome = outcome_with_warnings(&describe(&result.value), &result.warnings);
    outcome.message_if_undelivered = Some("Saved here, but not on offer to others until a relay can be reached".into());

    // This page's capability may have been replaced, or be a spare for a tool that another capability shares. Its terms
    // would then say nothing of what has just been shared.
    if node.capability_details(&request.id).is_ok_and(|details| details.capability.published) {
        return Ok(outcome);
    }
    match &result.value.shared[..] {
        [only] => Ok(outcome.then_go_to(url_with_id("/capability", &only.capability))),
        _ => Ok(outcome.then_go_to("/capabilities")),
    }
}

/// The changes that are ticked. A checkbox that names no fingerprint sends `on`, and accepts any.
fn acceptance_in(form: &Fields) -> Acceptance {
    let mut fingerprints = form.repeated("accept");
    fingerprints.retain(|value| value != "on");
    Acceptance { accept_changes: form.has("accept").then_some(fingerprints) }
}

/// Says what has been done, and who may now call.
fn describe(result: &Shared) -> String {
    let tools = counted(result.shared.len(), "tool");
    let what_was_done = if result.is_only_tightened {
        format!("Tightened the terms of {tools}")
    } else if result.shared.iter().all(|tool| tool.outcome == Effect::Updated) {
        format!("Updated {tools} that you share already")
    } else {
        format!("Shared {tools}")
    };
    format!("{what_was_done}. {}", SharedTool::audiences(&result.shared).join(". "))
}
