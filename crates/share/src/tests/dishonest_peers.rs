//! Messages that no honest node writes. They are handed straight to the receiving node, with no relay.

use braid_core::{Instant, Time};
use braid_log::wire::Hex;
use braid_system::clock;
use jiff::SignedDuration;
use serde_json::{Map, json};

use super::support::OfferingNode;
use crate::Node;
use crate::fixtures::{card, identity};
use crate::model::identity::{Identity, Roster};
use crate::model::message::{Body, PeerMessage, State};
use crate::model::people::{Contact, Peer};
use crate::model::request::{Outcome, Request, Status};
use crate::model::signed::{AccountId, FORMAT, Signed};
use crate::model::terms::Audience;
use crate::services::mail::handlers::receive_message;

const MADE_UP_ACCOUNT: AccountId = Hex([9; 32]);

/// A node that offers a capability to its one contact, Bob. The tests write Bob's messages.
struct NodeWithContact {
    offering: OfferingNode,
    bob: Identity,
}

impl NodeWithContact {
    fn new() -> Self {
        let offering = OfferingNode::new();
        let bob = identity(4);
        offering.edit_capability(|capability| capability.terms.audience = Audience::Contacts);
        offering.node.add_contact("bob", &card(&bob)).unwrap();

        let setup = Self { offering, bob };
        setup.receive_from_bob(setup.bobs_account(), state(1, solo_roster(&setup.bob), vec![]));
        setup
    }

    fn node(&self) -> &Node {
        &self.offering.node
    }

    fn bobs_account(&self) -> AccountId {
        self.bob.original_account()
    }

    /// Delivers a message from Bob's node, which says that it belongs to `claimed_account`.
    fn receive_from_bob(&self, claimed_account: AccountId, body: Body) {
        let sender = self.node().read(|tx| tx.get::<Peer>(self.bob.node_id())).unwrap().unwrap();
        let message = PeerMessage { format: FORMAT, account: claimed_account, body };
        self.node().write(|tx| receive_message(tx, sender, message)).unwrap();
    }

    /// Delivers a request whose one argument is `text`, and returns it as the node stored it.
    fn receive_request(&self, claimed_account: AccountId, text: &str) -> Request {
        self.receive_request_dated(claimed_account, text, clock::now())
    }

    fn receive_request_dated(&self, claimed_account: AccountId, text: &str, sent_at: Instant) -> Request {
        let id = Request::id_from(rand::random());
        let body = Body::Request {
            id: id.clone(),
            capability: self.offering.capability_id.clone(),
            arguments: Map::from_iter([("text".to_owned(), json!(text))]),
            at: Time::at(sent_at).unwrap(),
        };
        self.receive_from_bob(claimed_account, body);
        self.node().read(|tx| tx.request(&id)).unwrap().unwrap()
    }
}

fn solo_roster(identity: &Identity) -> Signed<Roster> {
    identity.sign_solo_roster(1).unwrap()
}

fn state(version: i64, roster: Signed<Roster>, contacts: Vec<Contact>) -> Body {
    Body::State(Box::new(State { version, roster, offers: vec![], stopped: false, contacts }))
}

fn now() -> Time {
    Time::at(clock::now()).unwrap()
}

#[test]
fn a_made_up_account_brings_no_fresh_limit() {
    let setup = NodeWithContact::new();

    assert_eq!(setup.receive_request(MADE_UP_ACCOUNT, "").status, Status::NotOffered);
    assert_eq!(setup.receive_request(setup.bobs_account(), "").status, Status::Pending);
}

#[test]
fn the_owner_measures_the_arguments_too() {
    let setup = NodeWithContact::new();

    // The text alone fills the limit of 1 MiB, so the JSON around it goes over.
    let request = setup.receive_request(setup.bobs_account(), &"a".repeat(1 << 20));

    assert_eq!(request.status, Status::InvalidArguments);
}

#[test]
fn a_refused_request_keeps_its_arguments_only_if_they_are_small() {
    let setup = NodeWithContact::new();

    // The made-up account gets both requests refused. Arguments of up to 4 KiB count as small.
    let small = setup.receive_request(MADE_UP_ACCOUNT, &"a".repeat(100));
    let large = setup.receive_request(MADE_UP_ACCOUNT, &"a".repeat(5000));

    assert!(setup.node().request(&small.id).unwrap().arguments.is_some());
    assert!(setup.node().request(&large.id).unwrap().arguments.is_none());
}

/// A request expires 24 hours after its date, so a sender could otherwise make one last longer.
#[test]
fn a_future_date_on_a_request_is_moved_back_to_now() {
    let setup = NodeWithContact::new();
    let in_23_hours = clock::now() + SignedDuration::from_hours(23);

    let request = setup.receive_request_dated(setup.bobs_account(), "", in_23_hours);

    assert!(request.sent_at.instant() <= clock::now());
}

#[test]
fn the_caller_measures_the_result_too() {
    let setup = NodeWithContact::new();
    let id = Request::id_from(rand::random());
    let mut sent = Request::new(id.clone(), setup.node().identity().original_account(), String::new(), now());
    sent.peer = Some(setup.bob.node_id());
    setup.node().write(|tx| tx.save_request(&sent)).unwrap();

    // The text alone fills the limit of 4 MiB, so its quotation marks go over.
    let outcome = Outcome { status: Status::Done, result: Some(json!("a".repeat(4 << 20))), reason: None };
    setup.receive_from_bob(setup.bobs_account(), Body::Answer { id: id.clone(), outcome });

    let answered = setup.node().request(&id).unwrap();
    assert_eq!(answered.status, Status::Failed);
    assert_eq!(answered.result, None);
}

#[test]
fn a_state_with_another_accounts_roster_is_ignored() {
    let setup = NodeWithContact::new();

    setup.receive_from_bob(MADE_UP_ACCOUNT, state(2, solo_roster(&setup.bob), vec![]));

    assert_eq!(setup.receive_request(setup.bobs_account(), "").status, Status::Pending);
}

#[test]
fn a_contact_who_poses_as_the_owner_adds_no_contacts() {
    let setup = NodeWithContact::new();
    let owners_roster = setup.node().read(|tx| tx.own_roster()).unwrap();
    let eve = Contact { name: "eve".into(), roster: solo_roster(&identity(7)), removed: false, changed_at: now() };

    setup.receive_from_bob(owners_roster.signer, state(2, owners_roster, vec![eve]));

    assert_eq!(setup.node().contacts().unwrap().len(), 1);
}
