//! A short connection of its own, to leave one notice or claim in a log.

use braid_base::error::{Result, UserError};
use futures_util::StreamExt;
use tokio::runtime::Runtime;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::Message;

use super::{EncryptedEntry, EntryKind, LogKeys, LogPosition, Remote};
use crate::wire::{self, AppendEffect, Hello, RefusalCode, Reply};
use crate::{Dialled, Socket, dial, upload};

pub struct OneShotClient<'a> {
    pub hello: Hello,
    /// What the entry that closed the log says.
    pub closed_by: Option<EntryKind>,
    /// The head at which a notice must go in, if any, and whether the relay's log is the same up to there.
    head: Option<i64>,
    agrees: bool,
    socket: Socket,
    runtime: Runtime,
    remote: &'a Remote,
    keys: &'a LogKeys,
}

impl<'a> OneShotClient<'a> {
    /// With a mark, a notice goes in only right after it.
    pub fn open(remote: &'a Remote, keys: &'a LogKeys, at: Option<LogPosition>) -> Result<Self> {
        let runtime = braid_system::runtime::single_threaded()?;
        let Dialled { socket, hello, .. } = patiently(&runtime, remote, dial(&remote.endpoint, || ()))?;
        let head = at.map(|at| at.seq);
        let mut line = Self { hello, closed_by: None, head, agrees: false, socket, runtime, remote, keys };
        if let (Reply::Opened(opened), closing) = line.ask(keys.open_frame(&hello, at.unwrap_or_default()))? {
            line.agrees = opened.agrees || at.is_none();
            line.closed_by = opened.closed.and_then(|closed| Some(keys.decrypt(closed.id, &closing).ok()?.0));
        }
        Ok(line)
    }

    /// Returns whether the notice is in the log. It is not if the log has gone past the mark, or is closed.
    pub fn post(&mut self, notice: &EncryptedEntry, effect: AppendEffect) -> Result<bool> {
        let frame = self.keys.append_frame(notice, Some(effect), self.head);
        Ok(self.agrees && matches!(self.ask(frame)?, (Reply::Appended { .. }, _)))
    }

    /// Appends wherever the log now ends. Returns the entry's place, and whether its id was new.
    pub fn append(mut self, entry: &EncryptedEntry) -> Result<(i64, bool)> {
        let reply = self.agrees.then(|| self.ask(self.keys.append_frame(entry, None, None))).transpose()?;
        match reply {
            Some((Reply::Appended { seq, fresh, .. }, _)) => Ok((seq, fresh)),
            _ => Err(UserError::new("the log is closed, or is not the one that this replica has read")),
        }
    }

    fn ask(&mut self, frame: Vec<u8>) -> Result<(Reply, Vec<u8>)> {
        patiently(&self.runtime, self.remote, upload(&mut self.socket, frame))?;
        loop {
            let next =
                async { Ok(self.socket.next().await.ok_or_else(|| UserError::new("the connection was lost"))??) };
            let Message::Binary(frame) = patiently(&self.runtime, self.remote, next)? else { continue };
            match wire::decode(&frame)? {
                (Reply::Entry { .. } | Reply::Unknown, _) => {}
                (Reply::Refused(refused), _)
                    if !matches!(refused.code, RefusalCode::Closed | RefusalCode::HeadMoved) =>
                {
                    return Err(refused.into());
                }
                (reply, body) => return Ok((reply, body.to_vec())),
            }
        }
    }
}

fn patiently<T>(runtime: &Runtime, remote: &Remote, work: impl Future<Output = Result<T>>) -> Result<T> {
    let outcome = runtime.block_on(async { timeout(remote.timeout, work).await });
    outcome.unwrap_or_else(|_| Err(super::unanswered(remote.timeout)))
}
