//! The tags and notes that several of the sharing pages show.

use braid_base::error::Result;
use braid_base::text::json_name;
use braid_share::Mode;
use braid_share::ops::capabilities::CapabilityView;
use maud::{Markup, html};

use crate::web::markup::one_line;
use crate::web::server::WebServer;

/// The length at which a tool's description is cut in a list.
pub(super) const MAX_LISTED_DESCRIPTION_LENGTH: usize = 240;

/// Tags that say whether a capability is ready and shared, and on what terms.
pub(super) fn capability_tags(capability: &CapabilityView) -> Markup {
    html! {
        @if !capability.ready { span.tag.warn { "not ready" } }
        @if let Some(drift) = capability.drift { span.tag.bad { "tool " (json_name(drift)) } }
        @if capability.published {
            @if !capability.has_schema { span.tag.warn { "no schema" } }
            span.tag { "for " (capability.terms.audience()) }
            span.tag.good[capability.offered_mode == Mode::Auto] { (capability.offered_mode) }
            span.tag { (capability.terms.limit) }
        } @else {
            span.tag { "not shared" }
        }
    }
}

/// Warnings that `braid node run` is not running, or that a relay is out of reach, for as long as that is so.
pub(super) fn node_notes(server: &WebServer) -> Result<Markup> {
    let mailer = server.mailer()?;
    Ok(html! {
        @if !mailer.node.is_running() {
            p #stopped .note {
                "This node is not running. Calls to your tools wait, and your offers lapse after a day, until you start "
                code { "braid node run" } " at a shell."
            }
        }
        @if let Some(cause) = mailer.offline_cause()? {
            p #offline .note { "This node's relay cannot be reached, so no call or offer arrives: " (one_line(&cause)) }
        }
        @if mailer.has_unsent_messages()? {
            p #unsent .note { "Some changes have not reached a relay yet, so others do not know of them." }
        }
    })
}
