//! The pages and actions of a skein.
//!
//! A page is a function from a `View` and the URL's query to a `Page`. An action is a function from an `Edit` and a
//! posted form to an `ActionOutcome`, and runs in one transaction.

pub(super) mod actions;
pub(super) mod activity;
mod badges;
pub(super) mod board;
mod edges_panel;
pub(super) mod edit_form;
pub(super) mod epics;
pub(super) mod graph;
pub(super) mod history;
pub(super) mod questions;
pub(super) mod revert;
mod status_panel;
pub(super) mod strand;
pub(super) mod survey;
pub(super) mod update;
