//! The operations that agents may call, each with its tier.
//!
//! `init`, `secret`, `sync` and `rotate` are not here, so no flag can make tools of them.

use std::time::Duration;

use braid_base::error::Result;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, json, to_value};
use tokio_util::sync::CancellationToken;

use super::claim::{Claim, Claimed, Release};
use super::deps::{DepAdd, DepCycles, DepList, DepRemove};
use super::edit::{AddComment, Create, Show, Update};
use super::export::Export;
use super::history::{History, Restore};
use super::import::ImportText;
use super::lifecycle::{Close, Defer, Delete, Reopen, Undefer};
use super::listing::{List, Ready, Search};
use super::page::{Paged, PagedBlocked};
use super::plan::Plan;
use super::prime::Prime;
use super::tree::DepTree;
use super::wait::{Wait, Waited};
use super::why::Why;
use super::{Mutation, Query, Saved, Session, WithWarnings};

/// Hosts give up on a call after a minute.
pub const MAX_TOOL_WAIT: Duration = Duration::from_secs(50);

/// What an operation can do to a skein. A server serves its own tier and those below.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Tier {
    Query,
    Reversible,
    Destructive,
}

pub struct Operation {
    pub name: &'static str,
    pub description: &'static str,
    pub tier: Tier,
    /// Whether calling it twice does no more than calling it once.
    pub is_idempotent: bool,
    /// Whether a server has it only with `--extended`.
    pub is_extended: bool,
    pub request_schema: fn(&mut SchemaGenerator) -> Schema,
    pub result_schema: fn(&mut SchemaGenerator) -> Schema,
    pub run: fn(&mut Session, Value) -> Result<OperationOutcome>,
}

pub enum OperationOutcome {
    Finished(Value),
    /// The rest is waiting, which needs no session and so holds up no other call.
    Unfinished(Continuation),
}

/// It gives up when the token fires.
pub type Continuation = Box<dyn FnOnce(&CancellationToken) -> Result<Value> + Send>;

pub static OPERATIONS: [Operation; 28] = [
    query::<Paged<Ready>>(
        "ready",
        "Strands that can be worked on now: awake, with no open blocker. Most urgent first.",
    ),
    query::<PagedBlocked>("blocked", "Strands that wait on an open blocker, with the ids that block each."),
    query::<Paged<List>>("list", "Strands by priority, then age. Leaves out closed ones by default."),
    query::<Show>("show", "One whole strand, with prose, comments and edges."),
    query::<Paged<Search>>("search", "Find text in ids, titles, prose, labels and comments, closed strands too."),
    query::<DepList>("dep_list", "What a strand depends on (outgoing), and what depends on it (incoming)."),
    query::<DepTree>("dep_tree", "A strand's descendants, by parent-child edges."),
    query::<DepCycles>("dep_cycles", "Cycles among blocking and parent-child edges."),
    query::<Export>("export", "Every strand as JSONL, sorted by id. Large: prefer list or search."),
    reversible::<Create>("create", "Create a strand with its edges. A missing target creates nothing.").accumulates(),
    reversible::<Update>("update", "Change the fields given; prose is replaced whole. Empty a field with `clear`.")
        .accumulates(),
    reversible::<Close>("close", "Close strands, all or none. Refused while children are open."),
    reversible::<Reopen>("reopen", "Set strands back to open."),
    reversible::<Defer>("defer", "Take strands out of the ready queue for a time."),
    reversible::<Undefer>("undefer", "Set deferred strands back to open now."),
    reversible::<AddComment>("comment", "Add a comment to a strand.").accumulates(),
    reversible::<DepAdd>("dep_add", "Make `id` depend on `target`. A cycle is allowed, and reported."),
    reversible::<DepRemove>("dep_remove", "Remove the edges from `id` to `target`."),
    destructive::<Delete>("delete", "Delete strands for good. There is no undo: prefer close."),
    destructive::<ImportText>(
        "import",
        "Import JSONL, all or none. Overwrites strands of the same id; skips tombstones.",
    ),
    query::<Prime>("prime", "Start here: your claims, claims that you lost, the next work, sync state.").extended(),
    query::<Why>(
        "why",
        "Why a strand is not ready or claimable, down to the root blockers, and what closing it frees.",
    )
    .extended(),
    query::<History>("history", "Who changed a strand, when and how, with overwritten values. The latest changes.")
        .extended(),
    operation::<Wait, WithWarnings<Waited>>(
        "wait",
        "Wait until strands are closed or, with no ids, until something is claimable. If timed_out, call again.",
        Tier::Query,
        wait,
    )
    .extended(),
    operation::<Claim, Saved<Claimed>>(
        "claim",
        "Take a strand so that no other agent does. With no id, the next one; no `strand` means none is free.",
        Tier::Reversible,
        |session, request| Ok(OperationOutcome::Finished(json!(from_value::<Claim>(request)?.run(session)?))),
    )
    .accumulates()
    .extended(),
    reversible::<Release>("release", "Give claimed strands back, as open and unassigned.").accumulates().extended(),
    reversible::<Plan>("plan", "Create many strands with their edges, all or none. Returns each key's id.")
        .accumulates()
        .extended(),
    reversible::<Restore>("restore", "Put a strand's fields back as a version in its history left them.").extended(),
];

const fn operation<Request: JsonSchema, Reply: JsonSchema>(
    name: &'static str,
    description: &'static str,
    tier: Tier,
    run: fn(&mut Session, Value) -> Result<OperationOutcome>,
) -> Operation {
    let (request, result) = (Request::json_schema, Reply::json_schema);
    Operation {
        name,
        description,
        tier,
        is_idempotent: true,
        is_extended: false,
        request_schema: request,
        result_schema: result,
        run,
    }
}

const fn query<Q: Query + DeserializeOwned + JsonSchema>(name: &'static str, description: &'static str) -> Operation {
    operation::<Q, WithWarnings<Q::Output>>(name, description, Tier::Query, |session, request| {
        Ok(OperationOutcome::Finished(to_value(session.query(from_value::<Q>(request)?)?)?))
    })
}

const fn reversible<M: Mutation + DeserializeOwned + JsonSchema>(
    name: &'static str,
    description: &'static str,
) -> Operation {
    operation::<M, Saved<M::Output>>(name, description, Tier::Reversible, |session, request| {
        let pending = session.mutate(from_value::<M>(request)?)?.try_map(|result| Ok(to_value(result)?))?;
        Ok(OperationOutcome::Unfinished(Box::new(|_| Ok(to_value(pending.confirm()?)?))))
    })
}

const fn destructive<M: Mutation + DeserializeOwned + JsonSchema>(
    name: &'static str,
    description: &'static str,
) -> Operation {
    Operation { tier: Tier::Destructive, ..reversible::<M>(name, description) }
}

fn wait(session: &mut Session, request: Value) -> Result<OperationOutcome> {
    let wait = from_value::<Wait>(request)?;
    let session = session.opener().open()?;
    let patience = wait.timeout.map_or(MAX_TOOL_WAIT, |seconds| MAX_TOOL_WAIT.min(Duration::from_secs(seconds.into())));
    Ok(OperationOutcome::Unfinished(Box::new(move |cancelled| {
        Ok(json!(wait.run(&session, Some(patience), cancelled)?))
    })))
}

impl Operation {
    const fn extended(self) -> Self {
        Self { is_extended: true, ..self }
    }

    const fn accumulates(self) -> Self {
        Self { is_idempotent: false, ..self }
    }
}
