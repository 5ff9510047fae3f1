//! The invariants of the fuzz targets that need a node's insides.

use std::path::Path;

use braid_base::error::{FailureKind, UserError};
use serde_json::{Value, json};

use super::capability::{Capability, Manifest, Pin};
use super::directory::{Offered, Peer};
use super::identity::{Card, Identity, Paper};
use super::letter::PeerMessage;
use super::ops::capabilities::{NewCapability, verify_manifest};
use super::signed::Signed;
use super::terms::{Audience, Terms};
use super::{Mode, Node, Status, gate};

const CALLS: u32 = 2;

fn identity(seed: u8) -> Identity {
    Identity::new("ann".into(), "ws://127.0.0.1:1".into(), None, [seed, seed + 1, seed + 2].map(|byte| [byte; 32]))
        .unwrap()
}

fn card(me: &Identity) -> String {
    Paper::Card.write(&Card { node: me.id(), roster: me.roster(1, vec![me.member.clone()]).unwrap() }).unwrap()
}

/// Any schema can be signed and read back, and no change to a signed manifest verifies.
pub fn check_manifest_signature(schema: &Value, changes: &serde_json::Map<String, Value>) {
    let (me, canonical) = (identity(1), |value: &Value| serde_json_canonicalizer::to_vec(value).unwrap());
    let mut capability = Capability::new(me.id(), "tool".into(), String::new(), [7; 16]);
    if capability.describe("", Some(schema).filter(|schema| !schema.is_null()), &me).is_err() {
        return;
    }
    let signed = json!(capability.manifest);
    verify_manifest(&format!("{signed:#}")).unwrap();
    let mut changed = signed.clone();
    changed.as_object_mut().unwrap().extend(changes.clone());
    match serde_json::from_value::<Signed<Manifest>>(changed.clone()) {
        Ok(_) => assert_eq!(canonical(&changed), canonical(&signed)),
        // `1.0` has the canonical form of `1`, and is still no format.
        Err(_) => assert_ne!(changed, signed),
    }
}

/// A node with two contacts. It offers one of them one tool, which takes a whole number `n`, twice an hour.
pub struct FuzzedNode {
    node: Node,
    capability: String,
    contacts: [Identity; 2],
}

impl FuzzedNode {
    pub fn new(folder: &Path) -> Self {
        let (node, contacts) = (Node::create(folder, identity(1)).unwrap(), [identity(4), identity(7)]);
        for (name, contact) in ["insider", "outsider"].iter().zip(&contacts) {
            node.add_contact(name, &card(contact)).unwrap();
        }
        let connect =
            NewCapability { name: "tool".into(), url: None, command: vec!["true".into()], secrets: vec![], folder };
        let id = node.add_capability(connect).unwrap().value.capability.id;
        let offer = |tx: &super::store::Tx<'_>| {
            let mut capability: Capability = tx.get(&id)?.unwrap();
            let schema = json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
            capability.pin = Some(Pin::of(json!({"name": "tool", "inputSchema": schema}))?);
            let audience = Audience::Named([contacts[0].own_account()].into());
            capability.terms = Terms { audience, mode: Mode::Auto, limit: format!("{CALLS}/hour").parse()? };
            capability.describe("", Some(&schema), tx.me)?;
            capability.offer(&tx.now)?;
            tx.put(&capability)
        };
        node.change(offer).unwrap();
        Self { node, capability: id, contacts }
    }

    /// Delivers each line twice, as a letter from the contact that its first byte picks, then undoes it all.
    /// `@0` and `@1` stand for their accounts, `@R` for the sender's roster, `@C` for the capability, and `@T` for now.
    pub fn check_messages(&self, letters: &str) {
        let outcome = self.node.write::<()>(|tx| {
            for (first, line) in letters.lines().filter_map(|line| line.split_at_checked(1)) {
                let sender = &self.contacts[usize::from(first == "1")];
                let roster = json!(sender.roster(2, vec![sender.member.clone()])?).to_string();
                let [insider, outsider] = [0, 1].map(|at| self.contacts[at].own_account().to_string());
                let words = [
                    ("@0", insider),
                    ("@1", outsider),
                    ("@R", roster),
                    ("@C", self.capability.clone()),
                    ("@T", tx.now.to_string()),
                ];
                let line = words.iter().fold(line.to_owned(), |line, (short, word)| line.replace(short, word));
                let deliver = || {
                    let Ok(letter) = serde_json::from_str::<PeerMessage>(&line) else { return String::new() };
                    gate::receive(tx, tx.get::<Peer>(sender.id()).unwrap().unwrap(), letter).unwrap();
                    json!([json!(tx.recent_requests().unwrap()), json!(tx.last_posted().unwrap())]).to_string()
                };
                assert_eq!(deliver(), deliver(), "a repeated letter had an effect");
            }
            let (mut runs, pin) = (0, tx.get::<Capability>(&self.capability)?.unwrap().pin);
            for request in tx.recent_requests()?.into_iter().filter(|request| request.status == Status::Pending) {
                let arguments = tx.arguments(&request.id)?.unwrap();
                assert_eq!((request.peer, &request.capability), (Some(self.contacts[0].id()), &self.capability));
                assert!(arguments["n"].as_f64().is_some_and(|n| n.fract() == 0.0));
                runs += (0..2).filter(|_| gate::advance(tx, &request.id, &arguments, pin.as_slice()).unwrap()).count();
            }
            assert!(runs <= CALLS as usize);
            assert!(
                tx.all::<Offered>()?.is_empty()
                    && tx.contacts()?.len() == 2
                    && tx.roster()?.signer == tx.me.own_account()
            );
            Err(UserError::not_found("undo"))
        });
        assert_eq!(outcome.unwrap_err().kind, FailureKind::NotFound);
    }
}
