//! Who is who: a node's keys, the roster of its account, and the cards that people exchange.

use braid_base::error::{Context, Result, UserError};
use braid_core::limits::TITLE;
use braid_log::LogKeys;
use braid_log::wire::{self, Hex};
use data_encoding::BASE64URL_NOPAD;
use ed25519_dalek::SigningKey;
use serde::{Deserialize, Serialize};
use x25519_dalek::{PublicKey, StaticSecret};

use super::limits::NODES_IN_AN_ACCOUNT;
use super::signed::{Id, Signed, Statement};

const LONGEST_NAME: usize = 64;

/// What a node says of itself.
#[derive(Clone, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub key: Hex<32>,
    pub relay: String,
}

impl Statement for Member {
    const TYPE: &str = "member";

    fn check(&self, _: Id) -> Result<()> {
        check_name(&self.name)?;
        TITLE.check("the relay's URL", self.relay.len())?;
        braid_log::parse_relay_url(&self.relay).map(drop)
    }
}

/// The nodes of an account.
#[derive(Clone, Serialize, Deserialize)]
pub struct Roster {
    pub name: String,
    pub version: i64,
    pub nodes: Vec<Signed<Member>>,
}

impl Statement for Roster {
    const TYPE: &str = "roster";

    fn check(&self, _: Id) -> Result<()> {
        if self.nodes.len() > NODES_IN_AN_ACCOUNT {
            return Err(UserError::new(format!("an account has at most {NODES_IN_AN_ACCOUNT} nodes")));
        }
        check_name(&self.name)
    }
}

impl Roster {
    pub fn member(&self, node: Id) -> Option<&Signed<Member>> {
        self.nodes.iter().find(|member| member.signer == node)
    }
}

/// A name goes into commands, lists of names and the names of tools, so it is kept plain.
pub fn check_name(name: &str) -> Result<()> {
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || " -_.@'".contains(c));
    if is_plain && name.starts_with(char::is_alphanumeric) && !name.ends_with(' ') && name.len() <= LONGEST_NAME {
        return Ok(());
    }
    Err(UserError::new(format!("{name:?} cannot be a name")).hint(format!(
        "start with a letter or digit, go on with those, spaces or - _ . @ ', and keep within {LONGEST_NAME} bytes"
    )))
}

/// A node's secrets, which never change.
#[derive(Serialize, Deserialize)]
pub struct Identity {
    signing: Hex<32>,
    exchange: Hex<32>,
    /// The key of the account that the node was made with. It lies unused while the node is linked to another.
    account: Hex<32>,
    pub member: Signed<Member>,
    pub relay_token: Option<String>,
}

impl Identity {
    pub fn new(name: String, relay: String, relay_token: Option<String>, secrets: [[u8; 32]; 3]) -> Result<Self> {
        let [signing, exchange, account] = secrets.map(Hex);
        let key = Hex(PublicKey::from(&StaticSecret::from(exchange.0)).to_bytes());
        let member = Signed::new(Member { name, key, relay }, &SigningKey::from_bytes(&signing.0))?;
        Ok(Self { signing, exchange, account, member, relay_token })
    }

    pub fn id(&self) -> Id {
        self.member.signer
    }

    pub fn key(&self) -> SigningKey {
        SigningKey::from_bytes(&self.signing.0)
    }

    pub fn own_account(&self) -> Id {
        wire::address_of(&SigningKey::from_bytes(&self.account.0))
    }

    pub fn roster(&self, version: i64, nodes: Vec<Signed<Member>>) -> Result<Signed<Roster>> {
        let roster = Roster { name: self.member.name.clone(), version, nodes };
        Signed::new(roster, &SigningKey::from_bytes(&self.account.0))
    }

    /// The keys of the log to a peer and of the log from it, unless its key would make them public.
    pub fn logs_with(&self, peer: Id, key: Hex<32>) -> Option<[LogKeys; 2]> {
        let shared = StaticSecret::from(self.exchange.0).diffie_hellman(&key.0.into());
        let keys = |(from, to): (Id, Id)| {
            LogKeys::from_secret(&blake3::derive_key("braid 1 pair", &[shared.to_bytes(), from.0, to.0].concat()))
        };
        shared.was_contributory().then(|| [(self.id(), peer), (peer, self.id())].map(keys))
    }
}

/// One node, and its account.
#[derive(Serialize, Deserialize)]
pub struct Card {
    pub node: Id,
    pub roster: Signed<Roster>,
}

/// A card introduces a node. A grant tells it that it has been linked.
#[derive(Clone, Copy)]
pub enum Paper {
    Card,
    Grant,
}

impl Paper {
    fn name_and_source(self) -> (&'static str, &'static str) {
        match self {
            Self::Card => ("card", "braid node card"),
            Self::Grant => ("grant", "braid node link"),
        }
    }

    pub fn write(self, card: &Card) -> Result<String> {
        Ok(format!("braid-{}.1.{}", self.name_and_source().0, BASE64URL_NOPAD.encode(&serde_json::to_vec(card)?)))
    }

    /// Mail programs wrap long lines, so white space is passed over.
    pub fn read(self, text: &str) -> Result<(Card, Signed<Member>)> {
        let (name, source) = self.name_and_source();
        let read = || {
            let text: String = text.split_whitespace().collect();
            let encoded = text.strip_prefix(&format!("braid-{name}.1."));
            let encoded = encoded.ok_or_else(|| UserError::new(format!("it does not start with `braid-{name}.1.`")))?;
            let json =
                BASE64URL_NOPAD.decode(encoded.as_bytes()).map_err(|_| UserError::new("it is cut or mistyped"))?;
            let card: Card = serde_json::from_slice(&json).context("it is cut or altered")?;
            let member = card.roster.member(card.node).ok_or_else(|| UserError::new("its account does not list it"))?;
            let member = member.clone();
            Ok((card, member))
        };
        read().map_err(|error: UserError| {
            error.context(format_args!("that is not a {name}")).hint(format!("copy the whole line from `{source}`"))
        })
    }
}
