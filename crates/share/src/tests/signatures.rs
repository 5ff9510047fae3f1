//! The test vectors for other implementations, and what a signature does and does not cover.

use braid_core::Time;
use braid_log::wire::Hex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::support::echo_pin;
use crate::fixtures::{card, identity};
use crate::model::capability::Capability;
use crate::model::identity::Roster;
use crate::model::limits::OFFER_LIFETIME;
use crate::model::message::PeerMessage;
use crate::model::offer::Offer;
use crate::model::signed::{Signed, SignerId, Statement, StatementError};
use crate::{Mode, RateLimit};

#[test]
fn sharing_vectors() {
    let sender = identity(1);
    let reader = identity(4);
    let roster = sender.sign_solo_roster(1).unwrap();
    let pin = echo_pin();

    let mut capability = Capability::new(sender.node_id(), "echo".into(), String::new(), [7; 16]);
    capability.sign_manifest(pin.description(), Some(pin.input_schema()), &sender).unwrap();
    let manifest = capability.manifest.unwrap();
    let offer = Offer {
        capability: capability.id,
        manifest_signature: manifest.signature,
        audience: reader.original_account(),
        mode: Mode::Ask,
        limit: RateLimit::default(),
        expires_at: Time::at(OFFER_LIFETIME).unwrap(),
        server: None,
    };

    let log = sender.logs_with(reader.node_id(), reader.member.exchange_key).unwrap().outbound.address;
    let message = json!({"format": 1, "account": roster.signer, "kind": "answer", "id": "req-00", "status": "denied"});
    let signed_message = PeerMessage::sign(message.to_string().as_bytes(), log, &sender.signing_key());

    let vectors = json!({
        "secrets": "32 bytes each. Ed25519, X25519 and account: 01, 02 and 03; the reader's: 04, 05 and 06",
        "roster": roster,
        "card": card(&sender),
        "pin": pin,
        "manifest": manifest,
        "offer": Signed::sign(offer, &sender.signing_key()).unwrap(),
        "reader": reader.member,
        "log": log,
        "letter": message.to_string(),
        "letter_signature": Hex(*signed_message.first_chunk::<64>().unwrap()),
    });

    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path("../../../../snapshots");
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    let _bound = settings.bind_to_scope();
    insta::assert_snapshot!(format!("{vectors:#}"));
}

#[test]
fn two_nodes_derive_the_same_two_logs() {
    let ann = identity(1);
    let bob = identity(4);

    let anns_logs = ann.logs_with(bob.node_id(), bob.member.exchange_key).unwrap();
    let bobs_logs = bob.logs_with(ann.node_id(), ann.member.exchange_key).unwrap();

    assert_eq!(anns_logs.outbound.address, bobs_logs.inbound.address);
    assert_eq!(anns_logs.inbound.address, bobs_logs.outbound.address);
}

#[test]
fn a_message_is_signed_for_one_log() {
    let sender = identity(1);
    let reader = identity(4);
    let logs = sender.logs_with(reader.node_id(), reader.member.exchange_key).unwrap();
    let account = sender.original_account();
    let message = json!({"format": 1, "account": account, "kind": "answer", "id": "req-00", "status": "denied"});

    let signed = PeerMessage::sign(message.to_string().as_bytes(), logs.outbound.address, &sender.signing_key());

    assert!(PeerMessage::verify(&signed, logs.outbound.address, sender.node_id()).is_ok());
    assert!(PeerMessage::verify(&signed, logs.inbound.address, sender.node_id()).is_err());
}

#[derive(Serialize, Deserialize)]
struct Joke {
    text: String,
}

impl Statement for Joke {
    const TYPE: &str = "joke";

    fn check(&self, _signer: SignerId) -> Result<(), StatementError> {
        Ok(())
    }
}

/// It has the same keys as a [`Joke`], so that only their types tell them apart.
#[derive(Serialize, Deserialize)]
struct Promise {
    text: String,
}

impl Statement for Promise {
    const TYPE: &str = "promise";

    fn check(&self, _signer: SignerId) -> Result<(), StatementError> {
        Ok(())
    }
}

#[test]
fn a_signature_holds_for_one_type_of_statement() {
    let joke = Signed::sign(Joke { text: "it is yours".into() }, &identity(1).signing_key()).unwrap();
    let object = json!(joke);

    assert!(Signed::<Joke>::deserialize(&object).is_ok());
    assert!(Signed::<Promise>::deserialize(&object).is_err());
}

#[test]
fn a_format_with_a_fraction_is_refused_though_its_signature_holds() {
    let mut roster = json!(identity(1).sign_solo_roster(1).unwrap());
    roster["format"] = json!(1.0);

    let refusal = Signed::<Roster>::deserialize(&roster).err().unwrap().to_string();

    assert!(refusal.contains("not a signed roster"), "{refusal}");
    assert!(refusal.contains("1.0"), "{refusal}");
}
