//! The tags and notes that several of the sharing pages show.

use braid_share::ops::capabilities::CapabilityView;
use braid_share::{Mode, Node};
use maud::{Markup, html};

/// The length at which a tool's description is cut in a list.
pub(super) const MAX_LISTED_DESCRIPTION_LENGTH: usize = 240;

/// Tags that say whether a capability is ready and shared, and on what terms.
pub(super) fn capability_tags(capability: &CapabilityView) -> Markup {
    html! {
        @if !capability.ready { span.tag.warn { "not ready" } }
        @if capability.published {
            @if !capability.has_schema { span.tag.warn { "no schema" } }
            span.tag { (capability.access) }
            span.tag.good[capability.offered_mode == Mode::Auto] { (capability.offered_mode) }
            span.tag { (capability.limit) }
        } @else {
            span.tag { "not shared" }
        }
    }
}

/// A warning if `braid node run` is not running, and otherwise nothing.
pub(super) fn note_if_stopped(node: &Node) -> Markup {
    html! {
        @if !node.is_running() {
            p #stopped .note {
                "This node is not running. Calls wait, and offers lapse after a day, until you start "
                code { "braid node run" } "."
            }
        }
    }
}
