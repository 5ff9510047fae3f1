//! Calls the tools that others offer. Also shows, approves and denies the requests that others send.

mod explaining;
mod making;
mod reviewing;
mod views;

pub use crate::model::request::Stage;
pub use making::StartedCall;
pub use views::{AuditEntry, Called, Direction, OfferView, RequestView, tool_and_server};
