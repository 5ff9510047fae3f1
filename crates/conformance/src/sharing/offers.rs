//! Makes the bare node's offers, sound or with an [`OfferFlaw`], and checks those that it receives.
//!
//! The *bare node* is a node that the runner plays. A node sends its offers to a peer in a message of the kind `state`.
//! There each offer travels with its capability's manifest, as `{manifest, offer}`.

use std::str::FromStr;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::bare_node::BareNode;
use super::signed::{self, signer_id};
use crate::checks::pattern::{ExtraKeys, assert_matches};
use crate::hex;

const NONCE_SIZE: usize = 16;
const SOUND_LIFETIME: SignedDuration = SignedDuration::from_hours(24);

/// A way to spoil one offer. A *stranger* is a key that the peer has never seen.
#[derive(Clone, Copy, PartialEq)]
pub enum OfferFlaw {
    None,
    /// The capability's id is derived from a stranger's key.
    StrangersId,
    /// The manifest is sound, but it is a stranger's.
    StrangersManifest,
    /// The offer is signed by a stranger.
    SignedByStranger,
    /// The offer is made to a stranger.
    OtherAudience,
    /// The offer expires this long from now.
    Lifetime(SignedDuration),
    /// The manifest is changed after it is signed.
    AlteredManifest,
    /// The offer is changed after it is signed.
    AlteredMode,
    /// The manifest is rightly signed, but is not the one that the offer names.
    OtherManifest,
}

/// Reads the words of a step.
impl FromStr for OfferFlaw {
    type Err = String;

    fn from_str(words: &str) -> Result<Self, String> {
        match words {
            "with a stranger's id" => Ok(Self::StrangersId),
            "with a stranger's manifest" => Ok(Self::StrangersManifest),
            "signed by a stranger" => Ok(Self::SignedByStranger),
            "made to another account" => Ok(Self::OtherAudience),
            "expired" => Ok(Self::Lifetime(SignedDuration::from_hours(-1))),
            "lasting 26 hours" => Ok(Self::Lifetime(SignedDuration::from_hours(26))),
            "lasting 2 seconds" => Ok(Self::Lifetime(SignedDuration::from_secs(2))),
            "with an altered manifest" => Ok(Self::AlteredManifest),
            "with an altered mode" => Ok(Self::AlteredMode),
            "for another manifest" => Ok(Self::OtherManifest),
            _ => Err(format!("no such flaw: {words}")),
        }
    }
}

/// The `{manifest, offer}` in which `node` offers its peer a tool of this name.
pub fn make_offer(node: &BareNode, tool_name: &str, flaw: OfferFlaw) -> Value {
    let mut manifest = signed_manifest(node, tool_name, flaw);
    let mut offer = signed_offer(node, &manifest, flaw);

    // These flaws are changes made after signing. The two functions above have applied any other flaw.
    match flaw {
        OfferFlaw::AlteredManifest => manifest["description"] = "Altered".into(),
        OfferFlaw::AlteredMode => offer["mode"] = "ask".into(),
        OfferFlaw::OtherManifest => {
            manifest["description"] = "Another".into();
            manifest = signed::sign("manifest", manifest, &node.key);
        }
        _ => {}
    }
    json!({"manifest": manifest, "offer": offer})
}

/// The signed manifest of a tool. The flaws `StrangersManifest` and `StrangersId` take effect here.
fn signed_manifest(node: &BareNode, tool_name: &str, flaw: OfferFlaw) -> Value {
    let stranger = signed::new_key();
    let signing_key = if flaw == OfferFlaw::StrangersManifest { &stranger } else { &node.key };
    let id_key = if flaw == OfferFlaw::StrangersId { &stranger } else { signing_key };

    // The nonce comes from the name, so that a tool has the same id each time that it is offered.
    let name_hash = blake3::hash(tool_name.as_bytes());
    let nonce = json!(hex::encode(&name_hash.as_bytes()[..NONCE_SIZE]));
    let manifest = json!({
        "id": signed::capability_id(&signer_id(id_key), &nonce),
        "nonce": nonce,
        "kind": "tool.mcp",
        "name": tool_name,
        "description": "A bare tool",
        "input_schema": {"type": "object"},
        "a key from the future": true,
    });
    signed::sign("manifest", manifest, signing_key)
}

/// The signed offer of the tool in `manifest`. A flaw in the offer's signer, audience or lifetime takes effect here.
fn signed_offer(node: &BareNode, manifest: &Value, flaw: OfferFlaw) -> Value {
    let stranger = signed::new_key();
    let signing_key = if flaw == OfferFlaw::SignedByStranger { &stranger } else { &node.key };
    let audience = if flaw == OfferFlaw::OtherAudience { signer_id(&stranger) } else { node.peer_account_id.clone() };
    let lifetime = match flaw {
        OfferFlaw::Lifetime(lifetime) => lifetime,
        _ => SOUND_LIFETIME,
    };

    let offer = json!({
        "audience": audience,
        "mode": "auto",
        "limit": "100/day",
        "expires_at": (Timestamp::now() + lifetime).to_string(),
        "capability": manifest["id"],
        "manifest": manifest["signature"],
    });
    signed::sign("offer", offer, signing_key)
}

/// Checks that a `{manifest, offer}` is signed by the peer of `node` as the protocol says, and is made to `node`.
pub fn assert_offer_sound(node: &BareNode, offered: &Value) {
    let manifest = &offered["manifest"];
    let offer = &offered["offer"];
    signed::assert_signed("manifest", manifest, &node.peer_id);
    signed::assert_signed("offer", offer, &node.peer_id);

    let id = signed::capability_id(&node.peer_id, &manifest["nonce"]);
    assert!(manifest["id"] == id, "the id should be {id}");

    let terms = json!({"capability": id, "manifest": manifest["signature"], "audience": node.account_id()});
    assert_matches(offer, &terms, ExtraKeys::Allowed);
}
