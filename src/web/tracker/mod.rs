//! The pages and actions of a skein.
//!
//! A page is a function from a `View` and the URL's query to a `Page`. An action is a function from an `Edit` and a
//! posted form to an `ActionOutcome`, and runs in one transaction.

pub(super) mod actions;
mod badges;
pub(super) mod board;
mod card;
mod drawing;
mod edges_panel;
pub(super) mod edit_form;
pub(super) mod epics;
pub(super) mod graph;
pub(super) mod history;
mod lanes;
mod placement;
mod status_panel;
pub(super) mod strand;
pub(super) mod update;
