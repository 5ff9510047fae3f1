//! The headers of frames. Every name here is a key or a value on the wire.

use braid_base::error::UserError;
use serde::{Deserialize, Serialize};

use super::hex::Hex;

/// Names a log. It is the public half of the key that opens the log.
pub type LogAddress = Hex<32>;
/// Names an entry. The client chooses it, and a log accepts each id once.
pub type EntryId = Hex<16>;
/// Names a relay's database, so relays that share a database have the same id.
pub type RelayId = Hex<16>;
/// A running hash of a log's entries. Two logs with equal chains are equal up to that point.
pub type Chain = Hex<32>;

impl Chain {
    /// The chain of an empty log.
    pub const START: Self = Self([0; 32]);

    /// The chain after one more entry.
    pub fn after_entry(self, id: EntryId, body: &[u8]) -> Self {
        let hash = blake3::Hasher::new().update(&self.0).update(&id.0).update(body).finalize();
        Self(hash.into())
    }
}

/// What a client sends. The relay answers each request with one [`Reply`], in order.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Request {
    /// Proves access to a log, and asks for its entries, now and as they come.
    Open {
        /// The log to open.
        log: LogAddress,
        /// The signature of the challenge in the relay's [`Hello`].
        proof: Hex<64>,
        /// The number of the last entry that the client has, or 0.
        after: i64,
        /// The client's chain after that entry.
        chain: Chain,
    },
    /// Adds the frame's body to a log.
    Append(Append),
    /// Drops a log's oldest entries.
    Trim {
        /// The log to trim.
        log: LogAddress,
        /// The number of the last entry to drop.
        through: i64,
    },
}

/// A request to add an entry to a log.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Append {
    /// The log to add to.
    pub log: LogAddress,
    /// The new entry's id. If the log has this id already, nothing is added.
    pub id: EntryId,
    /// If given, the entry is added only if this is the number of the log's last entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<i64>,
    /// What the entry does to the log, if it does anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<AppendEffect>,
}

/// How an entry closes or reopens its log. The relay cannot read entries, so the request has to say.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AppendEffect {
    /// Closes the log to entries that have no effect.
    Pause,
    /// Opens a paused log again.
    Resume,
    /// Closes the log for good.
    Seal,
}

/// Whether a log takes entries, which depends on the effect of its last one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LogStatus {
    /// It takes any.
    Open,
    /// It takes only one that pauses, resumes or seals it.
    Paused,
    /// It takes none.
    Sealed,
}

impl LogStatus {
    /// The status of a log whose last entry had this effect.
    pub fn after(effect: Option<AppendEffect>) -> Self {
        match effect {
            None | Some(AppendEffect::Resume) => Self::Open,
            Some(AppendEffect::Pause) => Self::Paused,
            Some(AppendEffect::Seal) => Self::Sealed,
        }
    }

    /// Whether the log takes an entry that has this effect.
    pub fn takes(self, effect: Option<AppendEffect>) -> bool {
        match self {
            Self::Open => true,
            Self::Paused => effect.is_some(),
            Self::Sealed => false,
        }
    }
}

impl Append {
    /// Why a log with this status, whose last entry has the number `head`, does not take the entry.
    pub fn refusal(&self, status: LogStatus, head: i64) -> Option<Refused> {
        if !status.takes(self.effect) {
            return Some(self.refuse(RefusalCode::Closed, "the log is closed"));
        }
        if self.head.is_some_and(|required_head| required_head != head) {
            return Some(self.refuse(RefusalCode::HeadMoved, "the log has grown since it was read"));
        }
        None
    }

    /// A refusal that names this entry.
    pub fn refuse(&self, code: RefusalCode, message: impl Into<String>) -> Refused {
        Refused { log: Some(self.log), id: Some(self.id), ..Refused::new(code, message) }
    }
}

/// What a relay sends.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Reply {
    /// The first frame of every connection.
    Hello(Hello),
    /// Answers [`Request::Open`]. If the log is closed, the frame's body is the entry that closed it.
    Opened(Opened),
    /// An entry of an open log, which is the frame's body. A client is sent its own entries too.
    Entry {
        /// The log that has the entry.
        log: LogAddress,
        /// The entry's number, counted from 1.
        seq: i64,
        /// The id under which it was appended.
        id: EntryId,
        /// The log's chain after it.
        chain: Chain,
    },
    /// Answers [`Request::Append`], once the entry is on disk.
    Appended {
        /// The log that has the entry.
        log: LogAddress,
        /// The id in the request.
        id: EntryId,
        /// The number of the entry with that id.
        seq: i64,
        /// False if the log had an entry with that id already.
        fresh: bool,
    },
    /// Answers [`Request::Trim`].
    Trimmed {
        /// The log that was trimmed.
        log: LogAddress,
        /// The number of the last entry that has been dropped.
        through: i64,
    },
    /// Answers any request that was not carried out.
    Refused(Refused),
    /// Asks the client to open its log again, because what it was told may no longer hold. Only the git transport
    /// sends this. A relay ends the connection.
    Reopen,
    /// A type from a later release, which clients pass over.
    #[serde(other)]
    Unknown,
}

/// The relay's greeting.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Hello {
    /// A client that sees another id than last time knows that the relay was wiped or replaced.
    pub relay: RelayId,
    /// Random bytes that proofs must sign, so that a proof is of no use on another connection.
    pub challenge: Hex<32>,
    /// The size of the largest entry that this relay takes.
    pub max_entry_bytes: usize,
}

/// Where a log stands, and from where the relay will send its entries.
#[derive(Debug, Serialize, Deserialize)]
pub struct Opened {
    /// The log that was opened.
    pub log: LogAddress,
    /// Whether the log has the position that the client gave. If not, the relay sends all the entries that it has.
    pub agrees: bool,
    /// The relay sends the entries that come after this number.
    pub after: i64,
    /// The log's chain at `after`.
    pub chain: Chain,
    /// The number of the log's last entry, or 0.
    pub head: i64,
    /// How the log was closed, if it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closed: Option<Closed>,
    /// Stands in for the greeting's id. Only the git transport gives it, since there each log has an id of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub relay: Option<RelayId>,
    /// How many small appends are worth sending at once. Only the git transport gives it, since they share a push.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<usize>,
}

/// How a log was closed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Closed {
    /// The id of the entry that closed it.
    pub id: EntryId,
    /// True if it is closed for good, and false if it is paused.
    pub sealed: bool,
}

/// Why the relay did not carry out a request.
#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{} refused: {message}", code.refuser())]
pub struct Refused {
    /// The reason, for programs.
    pub code: RefusalCode,
    /// The reason, for people.
    pub message: String,
    /// The log, if an append was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub log: Option<LogAddress>,
    /// The entry's id, if an append was refused.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<EntryId>,
}

impl Refused {
    /// A refusal that names no log or entry.
    pub fn new(code: RefusalCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), log: None, id: None }
    }
}

impl From<Refused> for UserError {
    fn from(refused: Refused) -> Self {
        Self::new(refused.to_string())
    }
}

/// The reasons for a refusal. The connection outlasts `Full`, `Declined`, `Closed` and `HeadMoved`, and ends after
/// the others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RefusalCode {
    /// The entry would take the log past its quota.
    Full,
    /// A git remote answered, but did not take the push.
    Declined,
    /// The log is paused or sealed.
    Closed,
    /// The log's last entry is not the one that the append named.
    HeadMoved,
    /// The frame does not parse.
    Malformed,
    /// The entry is over the relay's limit.
    TooLarge,
    /// The connection has as many logs open as it may.
    TooManyLogs,
    /// The proof is wrong, or the log was not opened.
    Unauthorised,
    /// The relay's database failed. An append may or may not have been stored.
    Unavailable,
    /// A code from a later release.
    #[serde(other)]
    Unknown,
}

impl RefusalCode {
    fn refuser(self) -> &'static str {
        if self == Self::Declined { "the git remote" } else { "the relay" }
    }
}
