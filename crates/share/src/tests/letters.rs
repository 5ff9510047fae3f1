//! Letters that no honest node writes, handed straight to the gate.

use braid_base::error::Result;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::*;
use crate::directory::Contact;
use crate::letter::{Body, State};
use crate::request::Outcome;
use crate::signed::{FORMAT, Id, Statement};
use crate::terms::Audience;

/// A node that offers a capability to its one contact.
struct Pair {
    node: Node,
    capability: String,
    bob: Identity,
    _folder: TempDir,
}

impl Pair {
    fn new() -> Self {
        let (folder, bob) = (tempfile::tempdir().unwrap(), identity(4));
        let (node, capability) = offering(folder.path());
        edit(&node, &capability, |capability, _| capability.terms.audience = Audience::Contacts);
        node.add_contact("bob", &card_of(&bob, 0)).unwrap();
        let pair = Self { node, capability, bob, _folder: folder };
        pair.hear(pair.bob.own_account(), state(1, roster_of(&pair.bob), vec![]));
        pair
    }

    fn hear(&self, account: Id, body: Body) {
        let letter = PeerMessage { format: FORMAT, account, body };
        self.node.write(|tx| gate::receive(tx, tx.get(self.bob.id())?.unwrap(), letter)).unwrap();
    }

    fn ask(&self, account: Id, text: &str, hours_ahead: i64) -> Request {
        let (id, arguments) = (Request::new_id(), [("text".into(), text.into())].into_iter().collect());
        let at = Time::at(braid_system::clock::now() + Instant::from_hours(hours_ahead)).unwrap();
        self.hear(account, Body::Request { id: id.clone(), capability: self.capability.clone(), arguments, at });
        self.node.read(|tx| tx.request(&id)).unwrap().unwrap()
    }
}

fn roster_of(me: &Identity) -> Signed<identity::Roster> {
    me.roster(1, vec![me.member.clone()]).unwrap()
}

fn state(version: i64, roster: Signed<identity::Roster>, contacts: Vec<Contact>) -> Body {
    Body::State(Box::new(State { version, roster, offers: vec![], contacts }))
}

#[test]
fn a_made_up_account_brings_no_fresh_limit() {
    let pair = Pair::new();
    assert_eq!(pair.ask(Hex([9; 32]), "", 0).status, Status::NotOffered);
    assert_eq!(pair.ask(pair.bob.own_account(), "", 0).status, Status::Pending);
}

#[test]
fn the_owner_measures_the_arguments_too() {
    let pair = Pair::new();
    assert_eq!(pair.ask(pair.bob.own_account(), &"a".repeat(1 << 20), 0).status, Status::InvalidArguments);
}

#[test]
fn a_refused_request_keeps_its_arguments_only_if_they_are_small() {
    let pair = Pair::new();
    let is_kept = |size| {
        let request = pair.ask(Hex([9; 32]), &"a".repeat(size), 0);
        pair.node.read(|tx| tx.arguments(&request.id)).unwrap().is_some()
    };
    assert_eq!([is_kept(100), is_kept(5000)], [true, false]);
}

#[test]
fn a_request_dated_ahead_lasts_no_longer() {
    let pair = Pair::new();
    assert!(pair.ask(pair.bob.own_account(), "", 23).at.instant() <= braid_system::clock::now());
}

#[test]
fn the_caller_measures_the_result_too() {
    let (pair, id) = (Pair::new(), Request::new_id());
    let sent = |tx: &store::Tx<'_>| Request::new(id.clone(), tx.me.own_account(), String::new(), tx.now.clone());
    pair.node.write(|tx| tx.save_request(&Request { peer: Some(pair.bob.id()), ..sent(tx) })).unwrap();
    let outcome = Outcome { status: Status::Done, result: Some(json!("a".repeat(4 << 20))), reason: None };
    pair.hear(pair.bob.own_account(), Body::Answer { id: id.clone(), outcome });
    let (request, result) = pair.node.read(|tx| Ok((tx.request(&id)?.unwrap(), tx.result(&id)?))).unwrap();
    assert_eq!((request.status, result), (Status::Failed, None));
}

#[test]
fn a_state_with_another_accounts_roster_is_passed_over() {
    let pair = Pair::new();
    pair.hear(Hex([9; 32]), state(2, roster_of(&pair.bob), vec![]));
    assert_eq!(pair.ask(pair.bob.own_account(), "", 0).status, Status::Pending);
}

#[test]
fn a_contact_who_poses_as_the_owner_adds_no_contacts() {
    let pair = Pair::new();
    let (own, changed_at) = pair.node.read(|tx| Ok((tx.roster()?, tx.now.clone()))).unwrap();
    let friend = Contact { name: "eve".into(), roster: roster_of(&identity(7)), removed: false, changed_at };
    pair.hear(own.signer, state(2, own, vec![friend]));
    assert_eq!(pair.node.read(|tx| tx.contacts()).unwrap().len(), 1);
}

#[test]
fn a_signature_holds_for_one_type_of_statement() {
    #[derive(Serialize, Deserialize)]
    struct Note<const IS_VOW: bool> {
        text: String,
    }
    impl<const IS_VOW: bool> Statement for Note<IS_VOW> {
        const TYPE: &str = if IS_VOW { "vow" } else { "jest" };

        fn check(&self, _: Id) -> Result<()> {
            Ok(())
        }
    }
    let jest = json!(Signed::new(Note::<false> { text: "yours".into() }, &identity(1).key()).unwrap());
    assert!(Signed::<Note<false>>::deserialize(&jest).is_ok() && Signed::<Note<true>>::deserialize(&jest).is_err());
}

#[test]
fn a_format_with_a_fraction_is_refused_though_its_signature_holds() {
    let mut roster = json!(roster_of(&identity(1)));
    roster["format"] = json!(1.0);
    let refusal = Signed::<identity::Roster>::deserialize(&roster).err().unwrap().to_string();
    assert!(refusal.contains("not a signed roster") && refusal.contains("1.0"), "{refusal}");
}
