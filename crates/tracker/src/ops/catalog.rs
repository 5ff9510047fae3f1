//! The table of [`OPERATIONS`] that agents may call. The MCP door makes a tool of each.
//!
//! `init`, `secret`, `sync` and `rotate` are not in the table, so no flag can make tools of them.

use braid_base::error::Result;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::{Value, from_value, to_value};
use tokio_util::sync::CancellationToken;

use super::claim::{Claim, Claimed, Release};
use super::deps::{DepAdd, DepCycles, DepList, DepRemove};
use super::edit::{AddComment, Create, Show, Update};
use super::export::Export;
use super::history::{History, Restore};
use super::import::ImportText;
use super::labels::Labels;
use super::lifecycle::{Close, Defer, Delete, Reopen, Undefer};
use super::listing::{List, Ready, Search};
use super::log::Log;
use super::memory::{Forget, Remember};
use super::page::{Paged, PagedBlocked, PagedFind};
use super::plan::Plan;
use super::prime::Prime;
use super::tree::DepTree;
pub use super::wait::MAX_TOOL_WAIT;
use super::wait::{Wait, Waited};
use super::why::Why;
use super::{Mutation, Query, Saved, Session, WithWarnings};

/// The most that an operation can do to a skein. A server serves its own tier and those before it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Tier {
    /// It changes nothing.
    Query,
    /// Another operation can undo what it does.
    Reversible,
    /// It can lose data for good.
    Destructive,
}

/// One operation, with JSON in place of its request and result types so that all of them fit in one table.
pub struct Operation {
    /// The tool's name, without `braid_`.
    pub name: &'static str,
    /// What an agent is told about the tool.
    pub description: &'static str,
    /// The most that it can do to a skein.
    pub tier: Tier,
    /// Whether calling it twice does no more than calling it once.
    pub is_idempotent: bool,
    /// Whether a server has it only with `--extended`.
    pub is_extended: bool,
    /// Derives the schema of its request.
    pub request_schema: fn(&mut SchemaGenerator) -> Schema,
    /// Derives the schema of its result.
    pub result_schema: fn(&mut SchemaGenerator) -> Schema,
    /// Does the part of the work that needs the session.
    pub run: fn(&mut Session, Value) -> Result<OperationOutcome>,
}

/// How far an operation has got by the time that it is done with the session.
pub enum OperationOutcome {
    /// It is over, with this result.
    Finished(Value),
    /// It has only waiting left to do. That needs no session, and so holds up no other call.
    Unfinished(Continuation),
}

/// The rest of an operation, which waits and then gives the result. A long wait ends early if the token is cancelled.
pub type Continuation = Box<dyn FnOnce(&CancellationToken) -> Result<Value> + Send>;

/// Every operation that agents may call, in the order in which a server lists them.
pub static OPERATIONS: [Operation; 33] = [
    query::<Paged<Ready>>(
        "ready",
        "Strands that can be worked on now: awake, with no open blocker. Most urgent first.",
    ),
    query::<PagedBlocked>("blocked", "Strands that wait on an open blocker, with the ids that block each."),
    query::<Paged<List>>(
        "list",
        "Strands by priority, then age. Leaves out closed ones by default. Any tool's `filters` are like \
         [\"--parent ID\", \"--unassigned\"]; also --status A,B, --label, --any-label, --not-label, --assignee @me, \
         --type, --priority, --updated-since 24h, --updated-before, --stuck, \
         --sort created|updated|title|frees, --reverse.",
    ),
    query::<Show>("show", "One whole strand, with prose, comments and edges; with_links adds its children."),
    query::<Paged<Search>>("search", "Find text in ids, titles, prose, labels and comments, closed strands too."),
    query::<DepList>("dep_list", "What a strand depends on (outgoing), and what depends on it (incoming)."),
    query::<DepTree>("dep_tree", "A strand's descendants, by parent-child edges."),
    query::<DepCycles>("dep_cycles", "Cycles among blocking and parent-child edges."),
    query::<Export>("export", "Every strand as JSONL, sorted by id. Large: prefer list or search."),
    reversible::<Create>("create", "Create a strand with its edges. A missing target creates nothing.")
        .not_idempotent(),
    reversible::<Update>("update", "Change the fields given; prose is replaced whole. Empty a field with `clear`.")
        .not_idempotent(),
    reversible::<Close>("close", "Close strands, all or none. Refused while children are open."),
    reversible::<Reopen>("reopen", "Set strands back to open."),
    reversible::<Defer>("defer", "Take strands out of the ready queue for a time."),
    reversible::<Undefer>("undefer", "Set deferred strands back to open now."),
    reversible::<AddComment>("comment", "Add a comment to a strand.").not_idempotent(),
    reversible::<DepAdd>("dep_add", "Make `id` depend on `target`. A cycle is allowed, and reported."),
    reversible::<DepRemove>("dep_remove", "Remove the edges from `id` to `target`."),
    destructive::<Delete>("delete", "Delete strands for good. There is no undo: prefer close."),
    destructive::<ImportText>(
        "import",
        "Import issues, all or none. Overwrites strands of the same id; skips tombstones.",
    ),
    query::<Prime>("prime", "Start here: your claims, claims that you lost, the next work, memories, sync state.")
        .extended(),
    query::<Why>(
        "why",
        "Why a strand is not ready or claimable, down to the root blockers, and what closing it frees.",
    )
    .extended(),
    query::<History>("history", "Who changed a strand, when and how, with overwritten values. The latest changes.")
        .extended(),
    query::<Log>("log", "Who changed what in the whole skein, newest first.").extended(),
    query::<PagedFind>("find", "Is it filed already? The 20 strands that best match some words, closed ones too.")
        .extended(),
    query::<Labels>("labels", "The labels in use, with counts.").extended(),
    operation::<Wait, WithWarnings<Waited>>(
        "wait",
        "Wait until strands are closed or, with no ids, until something is claimable. If timed_out, call again.",
        Tier::Query,
        run_wait,
    )
    .extended(),
    operation::<Claim, Saved<Claimed>>(
        "claim",
        "Take a strand so that no other agent does. With no id, the next one; no `strand` means none is free.",
        Tier::Reversible,
        run_claim,
    )
    .not_idempotent()
    .extended(),
    reversible::<Release>("release", "Give claimed strands back, as open and unassigned.").not_idempotent().extended(),
    reversible::<Plan>("plan", "Create many strands with their edges, all or none. Returns each key's id.")
        .not_idempotent()
        .extended(),
    reversible::<Restore>("restore", "Put a strand's fields back as a version in its history left them.").extended(),
    reversible::<Remember>("remember", "Keep a fact for later agents, which braid_prime shows them. It is never work.")
        .extended(),
    reversible::<Forget>("forget", "End memories.").extended(),
];

/// Makes an entry for the table. By default it is idempotent and needs no `--extended`: the methods `not_idempotent`
/// and `extended` change that.
const fn operation<Request: JsonSchema, Reply: JsonSchema>(
    name: &'static str,
    description: &'static str,
    tier: Tier,
    run: fn(&mut Session, Value) -> Result<OperationOutcome>,
) -> Operation {
    Operation {
        name,
        description,
        tier,
        is_idempotent: true,
        is_extended: false,
        request_schema: Request::json_schema,
        result_schema: Reply::json_schema,
        run,
    }
}

const fn query<Q: Query + DeserializeOwned + JsonSchema>(name: &'static str, description: &'static str) -> Operation {
    operation::<Q, WithWarnings<Q::Output>>(name, description, Tier::Query, run_query::<Q>)
}

const fn reversible<M: Mutation + DeserializeOwned + JsonSchema>(
    name: &'static str,
    description: &'static str,
) -> Operation {
    operation::<M, Saved<M::Output>>(name, description, Tier::Reversible, run_mutation::<M>)
}

const fn destructive<M: Mutation + DeserializeOwned + JsonSchema>(
    name: &'static str,
    description: &'static str,
) -> Operation {
    operation::<M, Saved<M::Output>>(name, description, Tier::Destructive, run_mutation::<M>)
}

impl Operation {
    const fn extended(self) -> Self {
        Self { is_extended: true, ..self }
    }

    const fn not_idempotent(self) -> Self {
        Self { is_idempotent: false, ..self }
    }
}

fn run_query<Q: Query + DeserializeOwned>(session: &mut Session, request: Value) -> Result<OperationOutcome> {
    let query: Q = from_value(request)?;
    let result = session.query(query)?;
    Ok(OperationOutcome::Finished(to_value(result)?))
}

/// Saves the change now, and leaves the wait for the relay's confirmation to the continuation.
fn run_mutation<M: Mutation + DeserializeOwned>(session: &mut Session, request: Value) -> Result<OperationOutcome> {
    let mutation: M = from_value(request)?;
    let pending = session.mutate(mutation)?;
    // The continuation may run on another thread, so the result is turned into JSON, which is always `Send`.
    let pending = pending.try_map(|result| Ok(to_value(result)?))?;

    Ok(OperationOutcome::Unfinished(Box::new(|_cancelled| {
        let saved = pending.confirm()?;
        Ok(to_value(saved)?)
    })))
}

/// A claim needs the session until the relay has answered, so it leaves no continuation.
fn run_claim(session: &mut Session, request: Value) -> Result<OperationOutcome> {
    let claim: Claim = from_value(request)?;
    let saved = claim.run(session)?;
    Ok(OperationOutcome::Finished(to_value(saved)?))
}

/// Only opens a second session. The continuation does all the waiting in that one, so other calls can use `session`.
fn run_wait(session: &mut Session, request: Value) -> Result<OperationOutcome> {
    let wait: Wait = from_value(request)?;
    let timeout = wait.tool_timeout();
    let own_session = session.opener().open()?;

    Ok(OperationOutcome::Unfinished(Box::new(move |cancelled| {
        let waited = wait.run(&own_session, Some(timeout), cancelled)?;
        Ok(to_value(waited)?)
    })))
}
