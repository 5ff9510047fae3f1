//! Cards and grants: the lines of text that people exchange to introduce their nodes. Neither is a secret.

use braid_base::advice::advice;
use braid_base::error::UserError;
use data_encoding::BASE64URL_NOPAD;
use serde::{Deserialize, Serialize};

use super::identity::{Member, Roster};
use super::signed::{NodeId, Signed};

/// One node, and the roster of its account.
#[derive(Serialize, Deserialize)]
pub struct Card {
    pub node: NodeId,
    pub roster: Signed<Roster>,
}

/// A card whose roster has been seen to list its node.
pub struct DecodedCard {
    /// The roster's entry for the node.
    pub member: Signed<Member>,
    pub roster: Signed<Roster>,
}

/// What a [`Card`] is used for. The text of each kind has its own prefix.
#[derive(Clone, Copy, Debug)]
pub enum CardKind {
    /// It introduces a node to another.
    Card,
    /// It tells a node that it has been linked to an account.
    Grant,
}

impl CardKind {
    fn name(self) -> &'static str {
        match self {
            Self::Card => "card",
            Self::Grant => "grant",
        }
    }

    fn prefix(self) -> String {
        format!("braid-{}.1.", self.name())
    }

    /// The command that prints one.
    fn command(self) -> &'static str {
        match self {
            Self::Card => "braid node card",
            Self::Grant => "braid node link",
        }
    }
}

/// Text that is not a card, or not a grant.
#[derive(Debug, thiserror::Error)]
#[error("that is not a {}: {defect}", .expected.name())]
pub struct CardError {
    expected: CardKind,
    #[source]
    defect: Defect,
}

#[derive(Debug, thiserror::Error)]
enum Defect {
    #[error("it does not start with `{0}`")]
    MissingPrefix(String),
    #[error("it is incomplete or mistyped")]
    NotBase64(#[from] data_encoding::DecodeError),
    #[error("it is incomplete or altered: {0}")]
    InvalidContent(#[from] serde_json::Error),
    #[error("its account does not list its node")]
    NodeNotListed,
}

impl From<CardError> for UserError {
    fn from(error: CardError) -> Self {
        let source = advice(format!("`{}`", error.expected.command()), "\"Your card\" on their Contacts page");
        Self::new(error.to_string()).hint(format!("copy the whole line from {source}"))
    }
}

impl Card {
    /// The card as one line of text.
    pub fn encode(&self, kind: CardKind) -> serde_json::Result<String> {
        let json = serde_json::to_vec(self)?;
        Ok(kind.prefix() + &BASE64URL_NOPAD.encode(&json))
    }

    /// Reads the text of a card, and checks its signatures.
    pub fn decode(text: &str, kind: CardKind) -> Result<DecodedCard, CardError> {
        decode_with_prefix(text, kind.prefix()).map_err(|defect| CardError { expected: kind, defect })
    }
}

/// Decodes `<prefix><base64 of JSON>`. Parsing the JSON also checks the signatures in the roster.
fn decode_with_prefix(text: &str, prefix: String) -> Result<DecodedCard, Defect> {
    // Mail programs wrap long lines, so white space is ignored.
    let text: String = text.split_whitespace().collect();
    let Some(encoded) = text.strip_prefix(&prefix) else {
        return Err(Defect::MissingPrefix(prefix));
    };

    let json = BASE64URL_NOPAD.decode(encoded.as_bytes())?;
    let card: Card = serde_json::from_slice(&json)?;
    let member = card.roster.member(card.node).ok_or(Defect::NodeNotListed)?;
    Ok(DecodedCard { member: member.clone(), roster: card.roster })
}
