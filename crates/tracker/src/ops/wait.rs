//! The [`Wait`] operation: waiting for strands to close, or for one to become claimable.
//!
//! It polls the store inside one call, because most hosts do not support MCP's subscriptions.

use std::thread;
use std::time::{Duration, Instant};

use braid_base::error::{Result, UserError};
use braid_core::{Strand, StrandId};
use braid_log::WarningSink;
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::listing::{Filters, Listing, Ready, warn_of_mistyped_filters};
use super::{Session, SessionMode, View, WithWarnings};
use crate::config::Config;

/// The longest that any tool waits. Hosts give up on a call after a minute.
pub const MAX_TOOL_WAIT: Duration = Duration::from_secs(50);
/// How often a wait asks whether the store has changed.
const POLL_INTERVAL: Duration = Duration::from_millis(25);
/// The most claimable strands that a result names.
const MAX_STRANDS_NAMED: usize = 10;

/// A request to wait until some strands are closed or, with no ids, until any strand is claimable.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Wait {
    /// Strands that must all be closed; with none, wait for anything claimable that passes the filters
    #[arg(value_name = "ID")]
    #[serde(default)]
    ids: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    filters: Filters,
    // Only the tool has this. The command's `--timeout` takes fractions, and has no limit.
    /// Seconds to wait; at most 50, the default
    #[arg(skip)]
    timeout: Option<u32>,
}

/// How a wait ended.
#[derive(Serialize, JsonSchema)]
pub struct Waited {
    /// Whether it ended before what it was waiting for had happened.
    pub timed_out: bool,
    /// Brief records of the strands that were named, or of the first claimable ones.
    pub strands: Vec<Strand>,
}

impl Wait {
    /// Runs the wait for a caller that has no session open. With no timeout, it may wait for ever.
    pub fn run_in_new_session(
        self,
        config: Config,
        timeout: Option<Duration>,
        report: WarningSink,
    ) -> Result<WithWarnings<Waited>> {
        // A wait may last as long as a server does, so it follows changes to the sync settings as a server would.
        let session = Session::open(config, SessionMode::Server, report)?;
        self.run(&session, timeout, &CancellationToken::new())
    }

    /// How long the tool waits for this request.
    pub(super) fn tool_timeout(&self) -> Duration {
        match self.timeout {
            Some(seconds) => Duration::from_secs(seconds.into()).min(MAX_TOOL_WAIT),
            None => MAX_TOOL_WAIT,
        }
    }

    /// Blocks until the condition holds, the timeout passes or the token is cancelled.
    pub(super) fn run(
        self,
        session: &Session,
        timeout: Option<Duration>,
        cancelled: &CancellationToken,
    ) -> Result<WithWarnings<Waited>> {
        if !self.ids.is_empty() && !self.filters.is_empty() {
            return Err(UserError::new("a wait takes ids or filters, not both"));
        }

        let started = Instant::now();
        let condition = session.read(|view| self.into_condition(view))?;
        let mut checked_version = None;

        loop {
            let has_timed_out = timeout.is_some_and(|timeout| started.elapsed() >= timeout);
            let must_end = has_timed_out || cancelled.is_cancelled();

            let poll = session.read_with_warnings(|view| {
                // Checking the condition may be slow, so skip it while the version is unchanged. The version changes
                // with each write, and whenever a deferral or a lease ends.
                let version = Some(view.store.version(view.now)?);
                if version == checked_version && !must_end {
                    return Ok(None);
                }
                checked_version = version;
                Ok(Some(condition.result_now(view)?))
            })?;

            if let Some(result) = poll.result
                && (must_end || !result.timed_out)
            {
                return Ok(WithWarnings { result, warnings: poll.warnings });
            }
            thread::sleep(POLL_INTERVAL);
        }
    }

    /// Turns the request into the condition to wait for. Its ids are resolved only here, so a strand that is created or
    /// deleted during the wait cannot change what they mean.
    fn into_condition(self, view: &View<'_>) -> Result<Condition> {
        if self.ids.is_empty() {
            return Ok(Condition::AnyClaimable(Box::new(self.filters)));
        }
        let strands = view.resolve_all(&self.ids)?;
        let ids = strands.into_iter().map(|strand| strand.id).collect();
        Ok(Condition::AllClosed(ids))
    }
}

/// What a wait is waiting for.
enum Condition {
    AllClosed(Vec<StrandId>),
    AnyClaimable(Box<Filters>),
}

impl Condition {
    /// The result that the wait would have if it ended now. Its `timed_out` is true if the condition does not hold yet.
    fn result_now(&self, view: &View<'_>) -> Result<Waited> {
        match self {
            Self::AllClosed(ids) => check_all_closed(view, ids),
            Self::AnyClaimable(filters) => check_any_claimable(view, filters),
        }
    }
}

/// The result of a wait for these strands to close, if it ended now. A deleted strand gives a warning, and is no longer
/// waited for.
fn check_all_closed(view: &View<'_>, ids: &[StrandId]) -> Result<Waited> {
    let mut strands = Vec::new();
    for id in ids {
        if view.store.strand(id)?.is_none() {
            view.warn([format!("{id} was deleted")]);
            continue;
        }
        // Resolving the id also warns the caller if they have lost their claim on it.
        let strand = view.resolve(id)?;
        strands.push(strand.into_brief());
    }

    let are_all_closed = strands.iter().all(Strand::is_closed);
    Ok(Waited { timed_out: !are_all_closed, strands })
}

fn check_any_claimable(view: &View<'_>, filters: &Filters) -> Result<Waited> {
    let selection = Ready { filters: filters.clone(), claimable: true }.selection(view)?;
    let claimable = view.store.first_strands(&selection, MAX_STRANDS_NAMED)?;
    if claimable.is_empty() {
        warn_of_mistyped_filters(view, &selection);
    }

    Ok(Waited { timed_out: claimable.is_empty(), strands: claimable.into_iter().map(Strand::into_brief).collect() })
}
