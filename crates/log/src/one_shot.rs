//! A short connection that appends one notice to a log, and blocks until it has the relay's answer.
//!
//! A *notice* is an entry which says that the skein was rotated, has moved to another relay, or has moved back. Notices
//! do not go through the sync thread, because they may be for a relay or a log that it does not follow.

use std::io;
use std::time::Duration;

use braid_base::error::UserError;
use futures_util::StreamExt;
use tokio::runtime::Runtime;

use crate::entry::{EncryptedEntry, EntryKind};
use crate::keys::LogKeys;
use crate::position::LogPosition;
use crate::remote::{NoAnswer, Remote};
use crate::transport::{Connection, Incoming, TransportError};
use crate::wire::{self, AppendEffect, FrameError, RefusalCode, Refused, RelayId, Reply};

/// A connection with one log open. It passes over the entries that the relay sends.
pub struct OneShotClient<'a> {
    connection: BlockingConnection,
    keys: &'a LogKeys,
    /// If set, a notice is appended only if this is the number of the log's last entry.
    required_head: Option<i64>,
    /// Whether the relay's log is the one that the caller has read. Nothing is appended to another.
    is_expected_log: bool,
    closing_entry: Option<EntryKind>,
    relay_id: RelayId,
    is_empty: bool,
}

/// What came of [`OneShotClient::append_notice`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoticeOutcome {
    /// The notice is in the log.
    Appended,
    /// The log is closed, or does not end where the notice had to go.
    Rejected,
}

/// How a [`OneShotClient`] fails.
#[derive(Debug, thiserror::Error)]
pub enum OneShotError {
    /// The process could not make an async runtime.
    #[error(transparent)]
    NoRuntime(io::Error),
    /// Connecting, sending or receiving failed.
    #[error(transparent)]
    Transport(#[from] TransportError),
    /// The relay was silent for the whole of the timeout.
    #[error(transparent)]
    NoAnswer(#[from] NoAnswer),
    /// The connection ended before the answer came.
    #[error("the connection was lost")]
    ConnectionLost,
    /// The relay sent something that is not a frame.
    #[error(transparent)]
    BadFrame(#[from] FrameError),
    /// The relay refused the request.
    #[error(transparent)]
    Refused(Refused),
}

impl From<OneShotError> for UserError {
    fn from(error: OneShotError) -> Self {
        Self::new(error.to_string())
    }
}

impl<'a> OneShotClient<'a> {
    /// Opens the log, with no condition on which entries it already has.
    pub fn open(remote: &Remote, keys: &'a LogKeys) -> Result<Self, OneShotError> {
        Self::open_log(remote, keys, None)
    }

    /// Opens the log that the caller has read up to `position`.
    ///
    /// Nothing is appended if the relay's log does not contain that position. A notice is appended only if the log also
    /// still ends there.
    pub fn open_at(remote: &Remote, keys: &'a LogKeys, position: LogPosition) -> Result<Self, OneShotError> {
        Self::open_log(remote, keys, Some(position))
    }

    /// Connects and opens the log. From the relay's answer it notes whether the log contains `position`, and which
    /// entry closed the log, if any did.
    fn open_log(remote: &Remote, keys: &'a LogKeys, position: Option<LogPosition>) -> Result<Self, OneShotError> {
        let mut connection = BlockingConnection::open(remote)?;
        let request = keys.open_frame(&connection.inner.hello, position.unwrap_or_default());
        let (reply, body) = connection.request(request)?;

        let mut is_expected_log = false;
        let mut closing_entry = None;
        let mut relay_id = connection.inner.hello.relay;
        let mut is_empty = true;
        if let Reply::Opened(opened) = reply {
            relay_id = opened.relay.unwrap_or(relay_id);
            is_empty = opened.head == 0;
            is_expected_log = opened.agrees || position.is_none();
            if let Some(closed) = opened.closed
                && let Ok((kind, _body)) = keys.decrypt(closed.id, &body)
            {
                closing_entry = Some(kind);
            }
        }

        let required_head = position.map(|position| position.seq);
        Ok(Self { connection, keys, required_head, is_expected_log, closing_entry, relay_id, is_empty })
    }

    /// The id of the relay that answered.
    pub fn relay_id(&self) -> RelayId {
        self.relay_id
    }

    /// Whether nothing has ever been appended to the log.
    pub fn is_empty(&self) -> bool {
        self.is_empty
    }

    /// What the entry that closed the log says. `None` if the log is open, or that entry cannot be read.
    pub fn closing_entry(&self) -> Option<&EntryKind> {
        self.closing_entry.as_ref()
    }

    /// Appends a *notice*, which is an entry that pauses, resumes or seals the log. Then it closes the connection.
    ///
    /// The outcome is `Rejected` if the log is closed, is not the log that the caller read, or has grown past the
    /// position given to [`Self::open_at`]. Any other refusal is an error.
    pub fn append_notice(
        mut self,
        notice: &EncryptedEntry,
        effect: AppendEffect,
    ) -> Result<NoticeOutcome, OneShotError> {
        if !self.is_expected_log {
            return Ok(NoticeOutcome::Rejected);
        }
        let request = self.keys.append_frame(notice, Some(effect), self.required_head);
        let (reply, _body) = self.connection.request(request)?;
        match reply {
            Reply::Appended { .. } => Ok(NoticeOutcome::Appended),
            _ => Ok(NoticeOutcome::Rejected),
        }
    }
}

/// A transport's connection, for a caller that is not async.
struct BlockingConnection {
    /// This comes first so that it is dropped before the runtime that it belongs to.
    inner: Connection,
    runtime: Runtime,
    timeout: Duration,
}

impl BlockingConnection {
    fn open(remote: &Remote) -> Result<Self, OneShotError> {
        let runtime = braid_system::runtime::single_threaded().map_err(OneShotError::NoRuntime)?;
        let transport = remote.endpoint.transport();
        let ignore_activity = Box::new(|| ());
        let connected = block_on_with_timeout(&runtime, remote.timeout, transport.connect(ignore_activity))?;
        Ok(Self { inner: connected?, runtime, timeout: remote.timeout })
    }

    /// Sends a request, and returns the header and body of its answer. Entries that arrive meanwhile are skipped.
    ///
    /// A `Closed` or `HeadMoved` refusal is returned as the answer, for the caller to act on. Any other is an error.
    fn request(&mut self, request: Vec<u8>) -> Result<(Reply, Vec<u8>), OneShotError> {
        let sent = block_on_with_timeout(&self.runtime, self.timeout, self.inner.sender.send_frame(request))?;
        sent?;

        loop {
            let Incoming::Frame(frame) = self.receive()? else {
                continue;
            };
            let (reply, body) = wire::decode_frame(&frame)?;
            match reply {
                Reply::Entry { .. } | Reply::Reopen | Reply::Unknown => {}
                Reply::Refused(refused) if !matches!(refused.code, RefusalCode::Closed | RefusalCode::HeadMoved) => {
                    return Err(OneShotError::Refused(refused));
                }
                answer => return Ok((answer, body.to_vec())),
            }
        }
    }

    fn receive(&mut self) -> Result<Incoming, OneShotError> {
        match block_on_with_timeout(&self.runtime, self.timeout, self.inner.incoming.next())? {
            Some(incoming) => Ok(incoming?),
            None => Err(OneShotError::ConnectionLost),
        }
    }
}

fn block_on_with_timeout<T>(
    runtime: &Runtime,
    timeout: Duration,
    work: impl Future<Output = T>,
) -> Result<T, NoAnswer> {
    // A timer can be made only inside the runtime, and so in an async block.
    let outcome = runtime.block_on(async { tokio::time::timeout(timeout, work).await });
    outcome.map_err(|_elapsed| NoAnswer { timeout })
}
