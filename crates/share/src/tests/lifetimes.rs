//! How offers and requests end as time passes, or as the server or the store changes under them.

use std::fs;
use std::time::Duration;

use braid_core::Time;
use braid_system::clock;
use serde_json::json;

use super::support::{OfferingNode, echo_pin};
use crate::fixtures::identity;
use crate::model::pin::Pin;
use crate::model::request::Stage;
use crate::services::requests::NextStep;
use crate::{Daemon, Node, Status, Timeouts};

const MINUTES_IN_A_DAY: i64 = 24 * 60;

#[test]
fn an_offer_lapses_and_a_starting_daemon_renews_it() {
    let offering = OfferingNode::new();
    offering.edit_capability(|capability| capability.expires_at = Some(Time::at(clock::now()).unwrap()));
    assert_eq!(offering.status_of_new_call(), Status::NotOffered);

    let timeouts = Timeouts { call: Duration::ZERO, idle: Duration::ZERO };
    let daemon = Daemon::new(offering.node.clone(), timeouts).unwrap();
    drop(daemon);

    assert_eq!(offering.status_of_new_call(), Status::Pending);
}

#[test]
fn a_request_expires_after_a_day_even_if_it_was_approved() {
    let offering = OfferingNode::new();
    let waiting = offering.call();
    let approved = offering.call();
    offering.node.approve(&approved).unwrap();

    for request in [&waiting, &approved] {
        offering.age_request(request, MINUTES_IN_A_DAY - 1);
        assert_eq!(offering.status_of(request), Status::Pending);

        offering.age_request(request, 2);
        assert_eq!(offering.status_of(request), Status::Expired);
        assert!(offering.node.approve(request).is_err());
        assert_eq!(offering.advance(request), NextStep::Nothing);
    }
}

#[test]
fn a_call_counts_for_as_long_as_it_waits_and_for_one_window_after_it_ran() {
    let offering = OfferingNode::new();
    let waiting = offering.call();
    let ran = offering.call();

    assert_eq!(offering.advance(&waiting), NextStep::Nothing);
    assert_eq!(offering.node.request(&waiting).unwrap().stage, Some(Stage::AwaitingApproval));
    offering.node.approve(&ran).unwrap();
    assert_eq!(offering.advance(&ran), NextStep::CallTool);
    assert_eq!(offering.advance(&ran), NextStep::Nothing);

    // The limit is two calls an hour. Both calls count: one has waited 600 minutes, and one ran 59 minutes ago.
    offering.age_request(&waiting, 600);
    offering.age_request(&ran, 59);
    assert_eq!(offering.status_of_new_call(), Status::LimitReached);

    // The call that ran is now outside the hour, which leaves room for exactly one more.
    offering.age_request(&ran, 2);
    assert_eq!(offering.status_of_new_call(), Status::Pending);
    assert_eq!(offering.status_of_new_call(), Status::LimitReached);
}

#[test]
fn a_tool_that_is_listed_twice_is_not_called() {
    let offering = OfferingNode::new();
    let request = offering.call();
    let same_name = Pin::new(json!({"name": "echo"})).unwrap();

    let next_step = offering.advance_with_listing(&request, &[echo_pin(), same_name]);

    assert_eq!(next_step, NextStep::Nothing);
    assert_eq!(offering.status_of(&request), Status::PinMismatch);
}

#[test]
fn a_node_whose_folder_was_replaced_is_not_used() {
    let offering = OfferingNode::new();
    let folder = offering.folder();
    fs::rename(&folder, folder.with_file_name("aside")).unwrap();
    Node::create(&folder, identity(1)).unwrap();

    let error = offering.node.count_awaiting_approval().unwrap_err();

    assert!(error.message.contains("removed or replaced"), "{error}");
}
