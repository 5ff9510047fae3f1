//! The client's end of a log.

mod clock;
mod dial;
mod handle;
mod keys;
mod one_shot;
mod part;
mod position;
mod progress;
mod remote;
mod syncer;
pub mod wire;

pub use dial::{Dialled, Endpoint, Socket, UPLOAD_PING, dial, parse_relay_url, upload};
pub use handle::{NO_SERVER, OFFLINE_WARNING_PREFIX, SyncHandle, WaitFailure, offline_warning, shared_time};
pub use keys::{EncryptedEntry, EntryKind, LogKeys, Unreadable, decompress_part, max_part_bytes};
pub use one_shot::OneShotClient;
pub use part::{OutboxPart, RandomId};
pub use position::LogPosition;
pub use progress::SyncProgress;
use remote::unanswered;
pub use remote::{Remote, WarningSink};
pub use syncer::{ProtocolClient, SyncThread};
