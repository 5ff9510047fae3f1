//! What other nodes see of a capability: a [`Manifest`] says what it is, and an [`Offer`] says on what terms.

use braid_core::limits::NAME;
use braid_core::{Instant, Time};
use braid_log::wire::Hex;
use data_encoding::HEXLOWER;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::limits::{self, LimitError, MAX_DEFINITION_SIZE, OFFER_LIFETIME};
use super::signed::{AccountId, NodeId, Signed, SignerId, Statement, StatementError};
use super::terms::{Mode, RateLimit};

/// The only kind of capability that there is.
pub const MCP_TOOL_KIND: &str = "tool.mcp";

/// What every capability's id starts with.
pub const CAPABILITY_ID_PREFIX: &str = "cap-";
const CAPABILITY_ID_BYTES: usize = 10;

/// Derives a capability's id. It depends on the node, so no node can offer a capability under another's id.
pub fn capability_id(node: NodeId, nonce: Hex<16>) -> String {
    let key_material = [&node.0[..], &nonce.0].concat();
    let hash = blake3::derive_key("braid 1 capability id", &key_material);
    format!("{CAPABILITY_ID_PREFIX}{}", HEXLOWER.encode(&hash[..CAPABILITY_ID_BYTES]))
}

/// The public description of a capability. Its node signs it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Manifest {
    pub id: String,
    /// Lets a reader derive the id again, with [`capability_id`].
    pub nonce: Hex<16>,
    pub kind: String,
    pub name: String,
    pub description: String,
    /// `None` for a capability that was published from a descriptor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub input_schema: Option<Value>,
}

impl Statement for Manifest {
    const TYPE: &str = "manifest";

    fn check(&self, signer: SignerId) -> Result<(), StatementError> {
        if self.id != capability_id(signer, self.nonce) || self.kind != MCP_TOOL_KIND {
            return Err(StatementError::ForeignManifest { expected_kind: MCP_TOOL_KIND });
        }

        NAME.check_not_blank("a capability's name", &self.name).map_err(LimitError::wrong_size)?;
        MAX_DEFINITION_SIZE.check("a description", self.description.len()).map_err(LimitError::wrong_size)?;
        if let Some(schema) = &self.input_schema {
            limits::check_json(MAX_DEFINITION_SIZE, "an input schema", schema)?;
        }
        Ok(())
    }
}

/// The terms on which one account may call a capability. The capability's node signs it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Offer {
    /// The capability's id.
    pub capability: String,
    #[serde(rename = "manifest")]
    pub manifest_signature: Hex<64>,
    /// The one account that this copy is for. Each has its own, so that nobody learns who else has the offer.
    pub audience: AccountId,
    pub mode: Mode,
    pub limit: RateLimit,
    pub expires_at: Time,
    /// The owner's name for the tool's server. An earlier release gives none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
}

impl Statement for Offer {
    const TYPE: &str = "offer";

    fn check(&self, _signer: SignerId) -> Result<(), StatementError> {
        if let Some(server) = &self.server {
            NAME.check_not_blank("a server's name", server).map_err(LimitError::wrong_size)?;
        }
        Ok(())
    }
}

/// An offer with its manifest, as it is sent and as the receiving node stores it.
#[derive(Serialize, Deserialize)]
pub struct OfferedTool {
    pub manifest: Signed<Manifest>,
    pub offer: Signed<Offer>,
    /// Its name as an MCP tool. The receiving node chooses that, and keeps it for as long as the tool is offered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alias: Option<String>,
}

impl OfferedTool {
    /// The node that makes the offer.
    pub fn node(&self) -> NodeId {
        self.offer.signer
    }

    /// Whether the offer is for exactly this manifest.
    pub fn offer_matches_manifest(&self) -> bool {
        self.offer.capability == self.manifest.id && self.offer.manifest_signature == self.manifest.signature
    }

    /// Whether this node signed both the offer and the manifest.
    pub fn is_signed_by(&self, node: NodeId) -> bool {
        self.offer.signer == node && self.manifest.signer == node
    }

    /// When the offer was made or last renewed.
    pub fn made_at(&self) -> Instant {
        self.offer.expires_at.instant() - OFFER_LIFETIME
    }

    /// Whether the offer is made to this account, and has not lapsed.
    pub fn is_live_for(&self, account: AccountId, now: &Time) -> bool {
        self.offer.audience == account && self.offer.expires_at.instant() > now.instant()
    }
}
