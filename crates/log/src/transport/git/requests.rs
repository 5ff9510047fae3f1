//! A client's requests, and how a relay would answer them from a log. Nothing here touches the remote.

use std::collections::{HashMap, VecDeque};
use std::time::SystemTime;

use super::error::Result;
use super::index::{LogState, Snapshot};
use super::layout::{Entry, FULL_COMMIT_BYTES};
use crate::position::LogPosition;
use crate::wire::{Append, Closed, LogAddress, LogStatus, Opened, RefusalCode, Reply};

/// How many small appends a client may send at once, to share a push.
const WINDOW: usize = 4096;

/// What a client asks for. The key that opens a log is not checked, since it is the remote that admits a client.
pub(super) enum Request {
    Open { log: LogAddress, position: LogPosition, asked_at: SystemTime },
    Append(Append, Vec<u8>),
    Ping,
}

/// What is to become of the appends at the front of the queue, if the log is still as `known` has it.
pub(super) struct Plan {
    pub known: LogState,
    /// The entries that the log takes.
    pub entries: Vec<Entry>,
    /// One for each append, to be given once those entries are pushed.
    pub replies: Vec<Reply>,
}

/// The answer to a client that opens the log at `position`, and the entry that closed the log if one did.
pub(super) fn describe(log: &Snapshot<'_>, address: LogAddress, position: LogPosition) -> Result<(Opened, Vec<u8>)> {
    let agrees = log.contains(position)?;
    let LogPosition { seq: after, chain } = if agrees { position } else { LogPosition::default() };
    let head = log.state.end.seq;

    let mut closed = None;
    let mut closing_entry = Vec::new();
    if log.state.status() != LogStatus::Open
        && let Some(last) = log.page_after(head - 1)?.pop()
    {
        closed = Some(Closed { id: last.id, sealed: log.state.status() == LogStatus::Sealed });
        closing_entry = last.body;
    }

    let relay = Some(log.state.relay);
    Ok((Opened { log: address, agrees, after, chain, head, closed, relay, window: Some(WINDOW) }, closing_entry))
}

/// Decides on as many appends as fit in one commit, as a relay would if they came one after another.
///
/// `is_client_current` is false if they were made for a log that has since been deleted or rewound.
pub(super) fn plan(log: &Snapshot<'_>, queue: &VecDeque<Request>, is_client_current: bool) -> Result<Plan> {
    let mut plan = Plan { known: log.state.clone(), entries: Vec::new(), replies: Vec::new() };
    let mut status = log.state.status();
    let mut head = log.state.end.seq;
    let mut new_ids = HashMap::new();
    let mut bytes = 0;

    for (append, body) in leading_appends(queue) {
        if bytes >= FULL_COMMIT_BYTES {
            break;
        }
        let Append { log: address, id, effect, .. } = *append;
        // A notice that is tied to no position is right for any log.
        let is_for_any_log = effect.is_some() && append.head.is_none();

        let reply = if !is_client_current && !is_for_any_log {
            Reply::Refused(append.refuse(RefusalCode::HeadMoved, "the log has been replaced since it was read"))
        } else if let Some(seq) = new_ids.get(&id).copied().or(log.seq_of(id)?) {
            Reply::Appended { log: address, id, seq, fresh: false }
        } else if let Some(refused) = append.refusal(status, head) {
            Reply::Refused(refused)
        } else {
            head += 1;
            status = LogStatus::after(effect);
            bytes += body.len();
            new_ids.insert(id, head);
            plan.entries.push(Entry { id, effect, body: body.to_vec() });
            Reply::Appended { log: address, id, seq: head, fresh: true }
        };
        plan.replies.push(reply);
    }
    Ok(plan)
}

/// The appends that come before any other request, each with its body.
pub(super) fn leading_appends(queue: &VecDeque<Request>) -> impl Iterator<Item = (&Append, &[u8])> {
    queue.iter().map_while(|request| match request {
        Request::Append(append, body) => Some((append, body.as_slice())),
        _ => None,
    })
}
