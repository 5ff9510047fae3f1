//! The client's end of a log: an ordered list of encrypted entries that a relay keeps but cannot read.
//!
//! A skein syncs through one log, and two nodes exchange messages through a pair. This crate knows nothing of either.
//! `spec/protocol.md` is the specification. From the bottom up:
//!
//! - [`wire`] has the frames that a client and a relay exchange.
//! - [`LogKeys`] encrypt and decrypt entries, and prove to the relay that the client may open the log.
//! - A [`transport::Transport`] carries frames, to a relay or to what keeps the log in a git remote.
//! - A [`ProtocolClient`] is a state machine with no socket: it takes the frames that came, and returns those to send.
//! - A [`SyncThread`] keeps such a client connected, and other threads wait on its [`SyncHandle`].
//!   They give it a [`Job`] when they need one particular answer from the relay.
//! - With [`LinkSettings`], the sync threads of several processes share one connection.
//! - A [`OneShotClient`] makes a short connection of its own, to append one notice.

mod connection_loop;
mod entry;
mod handle;
mod job;
mod keys;
mod link;
mod one_shot;
mod part;
mod position;
mod progress;
mod protocol_client;
mod remote;
mod sync_thread;
pub mod transport;
mod warnings;
pub mod wire;

pub use entry::{EncryptedEntry, EntryKind, Unreadable};
pub use handle::{ConnectionState, NO_SERVER, SyncHandle, WaitFailure, WaitFailureKind, shared_time};
pub use job::{Job, JobKind, JobOutcome};
pub use keys::LogKeys;
pub use link::{LinkSettings, is_link_held};
pub use one_shot::{NoticeOutcome, OneShotClient, OneShotError};
pub use part::{OutboxPart, PartError, RandomId, max_part_bytes, unpack_part};
pub use position::LogPosition;
pub use progress::SyncProgress;
pub use protocol_client::{ProtocolClient, Step};
pub use remote::{Destination, Endpoint, NoAnswer, Remote};
pub use sync_thread::{Start, SyncThread};
pub use warnings::{WarningSink, offline_warning};
