//! The checks of those fuzz targets that need a node's insides. Each panics if what it checks does not hold.

use std::path::Path;

use braid_base::error::{FailureKind, Result, UserError};
use serde_json::{Map, Value, json};

use crate::fixtures::{add_capability, card, identity};
use crate::model::capability::Capability;
use crate::model::identity::Identity;
use crate::model::message::PeerMessage;
use crate::model::offer::{Manifest, OfferedTool};
use crate::model::people::Peer;
use crate::model::pin::Pin;
use crate::model::request::Status;
use crate::model::signed::Signed;
use crate::model::terms::{Audience, Mode, Terms};
use crate::ops::capabilities::verify_manifest;
use crate::services::mail::handlers::receive_message;
use crate::services::requests::{self, NextStep};
use crate::store::{Node, Tx};

const CALLS_PER_HOUR: usize = 2;

/// Checks that a manifest with this input schema can be read back, and that `changes` to it break its signature.
pub fn check_manifest_signature(schema: &Value, changes: &Map<String, Value>) {
    let signer = identity(1);
    let mut capability = Capability::new(signer.node_id(), "tool".into(), String::new(), [7; 16]);
    let input_schema = if schema.is_null() { None } else { Some(schema) };
    let signing = capability.sign_manifest("", input_schema, &signer);
    if signing.is_err() {
        // The schema is over a limit.
        return;
    }

    let original = json!(capability.manifest);
    verify_manifest(&format!("{original:#}")).unwrap();

    let mut changed = original.clone();
    changed.as_object_mut().unwrap().extend(changes.clone());
    let is_accepted = serde_json::from_value::<Signed<Manifest>>(changed.clone()).is_ok();
    if is_accepted {
        assert_eq!(canonical(&changed), canonical(&original));
    } else {
        // A refusal needs some change, but not always one to the canonical form. For example, a `format` of `1.0` is
        // refused, although its canonical form is the same as that of `1`.
        assert_ne!(changed, original);
    }
}

/// The value as canonical JSON (RFC 8785), which is the form that a signature covers.
fn canonical(value: &Value) -> Vec<u8> {
    serde_json_canonicalizer::to_vec(value).unwrap()
}

/// A node with two contacts and one tool, which takes a whole number `n`.
pub struct FuzzedNode {
    node: Node,
    capability_id: String,
    /// The contact who may call the tool, twice an hour.
    insider: Identity,
    /// The contact who may not.
    outsider: Identity,
}

impl FuzzedNode {
    /// Makes the node in a folder that does not exist yet.
    pub fn new(folder: &Path) -> Self {
        let node = Node::create(folder, identity(1)).unwrap();
        let insider = identity(4);
        let outsider = identity(7);
        node.add_contact("insider", &card(&insider)).unwrap();
        node.add_contact("outsider", &card(&outsider)).unwrap();
        let capability_id = add_capability(&node, "tool", folder);

        let fuzzed = Self { node, capability_id, insider, outsider };
        fuzzed.node.write_and_announce(|tx| fuzzed.offer_tool_to_insider(tx)).unwrap();
        fuzzed
    }

    /// Pins the tool and publishes it, so that the insider can call it without approval.
    fn offer_tool_to_insider(&self, tx: &Tx<'_>) -> Result<()> {
        let schema = json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});

        let mut capability = self.capability(tx);
        capability.pin = Some(Pin::new(json!({"name": "tool", "inputSchema": schema}))?);
        capability.terms = Terms {
            audience: Audience::Named([self.insider.original_account()].into()),
            mode: Mode::Auto,
            limit: format!("{CALLS_PER_HOUR}/hour").parse()?,
        };
        capability.sign_manifest("", Some(&schema), tx.identity)?;
        capability.expires_at = Some(tx.expiry_of_new_offer()?);
        Ok(tx.put(&capability)?)
    }

    /// Delivers each line twice as a message. Checks that the repeat changes nothing, and that the node would run only
    /// what it should. Then it undoes it all.
    ///
    /// A line's first byte picks its sender: `1` is the outsider, and any other the insider. The rest is JSON, in which
    /// `@0` and `@1` stand for the insider's and the outsider's accounts, `@R` for the sender's roster, `@C` for the
    /// capability's id, and `@T` for the time.
    pub fn check_messages(&self, lines: &str) {
        let outcome: Result<()> = self.node.write(|tx| {
            for line in lines.lines() {
                self.check_line(tx, line);
            }
            self.check_pending_requests(tx);
            check_offers_and_people_are_unchanged(tx);

            // Failing rolls the transaction back, so that the next input meets the same node.
            Err(UserError::not_found("roll back"))
        });
        assert_eq!(outcome.unwrap_err().kind, FailureKind::NotFound);
    }

    /// Delivers one line twice, and checks that the second time changes nothing.
    fn check_line(&self, tx: &Tx<'_>, line: &str) {
        let Some((first_byte, template)) = line.split_at_checked(1) else {
            return;
        };
        let sender = if first_byte == "1" { &self.outsider } else { &self.insider };

        let json = template
            .replace("@0", &self.insider.original_account().to_string())
            .replace("@1", &self.outsider.original_account().to_string())
            .replace("@R", &json!(sender.sign_solo_roster(2).unwrap()).to_string())
            .replace("@C", &self.capability_id)
            .replace("@T", &tx.now.to_string());

        let after_first = deliver(tx, sender, &json);
        let after_second = deliver(tx, sender, &json);
        assert_eq!(after_first, after_second, "a repeated message had an effect");
    }

    /// Checks that only the insider's valid calls are pending, and that no more of them would run than the limit.
    fn check_pending_requests(&self, tx: &Tx<'_>) {
        let listed_tools = [self.capability(tx).pin.unwrap()];
        let mut calls = 0;

        for request in tx.recent_requests().unwrap() {
            if request.status != Status::Pending {
                continue;
            }
            let arguments = tx.arguments(&request.id).unwrap().unwrap();
            assert_eq!(request.peer, Some(self.insider.node_id()));
            assert_eq!(request.capability_id, self.capability_id);
            assert!(arguments["n"].as_f64().is_some_and(|n| n.fract() == 0.0));

            let first_step = requests::advance(tx, &request.id, &arguments, &listed_tools).unwrap();
            let second_step = requests::advance(tx, &request.id, &arguments, &listed_tools).unwrap();
            assert_eq!(second_step, NextStep::Nothing, "a request would run twice");
            if first_step == NextStep::CallTool {
                calls += 1;
            }
        }
        assert!(calls <= CALLS_PER_HOUR);
    }

    fn capability(&self, tx: &Tx<'_>) -> Capability {
        tx.get(&self.capability_id).unwrap().unwrap()
    }
}

/// Delivers a message, and returns the requests and the outbox's position after it. `None` if it does not parse.
fn deliver(tx: &Tx<'_>, sender: &Identity, json: &str) -> Option<Value> {
    let message: PeerMessage = serde_json::from_str(json).ok()?;
    let peer: Peer = tx.get(sender.node_id()).unwrap().unwrap();
    receive_message(tx, peer, message).unwrap();

    let requests = tx.recent_requests().unwrap();
    let last_queued = tx.last_queued_sequence().unwrap();
    Some(json!({"requests": requests, "last_queued": last_queued}))
}

/// Checks that the node has the same received offers, number of contacts and account as when it was made.
///
/// The only signed thing that an input can hold is its sender's own roster, which should change none of these.
fn check_offers_and_people_are_unchanged(tx: &Tx<'_>) {
    assert!(tx.all::<OfferedTool>().unwrap().is_empty());
    assert_eq!(tx.contacts().unwrap().len(), 2);
    assert_eq!(tx.own_account().unwrap(), tx.identity.original_account());
}
