//! Waiting for strands to close, or for work to turn up. It needs no subscription, which most hosts lack.

use std::time::{Duration, Instant};

use braid_base::error::{Result, UserError};
use braid_core::{Strand, StrandId};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use super::listing::{Filters, Listing, Ready, warn_of_mistyped_filters};
use super::{Session, View, WithWarnings};

const POLL: Duration = Duration::from_millis(25);
/// How many claimable strands a result names.
const MOST_NAMED: usize = 10;

#[derive(Args, Deserialize, JsonSchema)]
pub struct Wait {
    /// Strands that must all be closed; with none, wait for anything claimable that passes the filters
    #[arg(value_name = "ID")]
    #[serde(default)]
    pub ids: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub filters: Filters,
    /// Seconds to wait; at most 50, the default
    #[arg(skip)]
    pub timeout: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
pub struct Waited {
    pub timed_out: bool,
    /// The strands that were named as they now are, or the first claimable ones. Brief records.
    pub strands: Vec<Strand>,
}

impl Wait {
    pub fn run(
        self,
        session: &Session,
        patience: Option<Duration>,
        cancelled: &CancellationToken,
    ) -> Result<WithWarnings<Waited>> {
        if !self.ids.is_empty() && !self.filters.is_empty() {
            return Err(UserError::new("a wait takes ids or filters, not both"));
        }
        let (started, mut seen) = (Instant::now(), None);
        let ids: Vec<_> =
            session.read(|view| view.resolve_all(&self.ids))?.into_iter().map(|strand| strand.id).collect();
        loop {
            let is_over = cancelled.is_cancelled() || patience.is_some_and(|patience| started.elapsed() >= patience);
            let told = session.read_with_warnings(|view| {
                let version = Some(view.store.version(view.now)?);
                (std::mem::replace(&mut seen, version) != version || is_over).then(|| self.look(view, &ids)).transpose()
            })?;
            match told.result {
                Some(result) if is_over || !result.timed_out => {
                    return Ok(WithWarnings { result, warnings: told.warnings });
                }
                _ => std::thread::sleep(POLL),
            }
        }
    }

    /// The result, were the wait to end now.
    fn look(&self, view: &View<'_>, ids: &[StrandId]) -> Result<Waited> {
        let mut strands = Vec::new();
        for id in ids {
            match view.store.strand(id)? {
                Some(_) => strands.push(view.resolve(id)?.into_brief()),
                None => view.warn([format!("{id} was deleted")]),
            }
        }
        if !ids.is_empty() {
            return Ok(Waited { timed_out: !strands.iter().all(Strand::is_closed), strands });
        }
        let selection = Ready { filters: self.filters.clone(), claimable: true }.selection(view)?;
        strands.extend(view.store.first_strands(&selection, MOST_NAMED)?.into_iter().map(Strand::into_brief));
        if strands.is_empty() {
            warn_of_mistyped_filters(view, &selection);
        }
        Ok(Waited { timed_out: strands.is_empty(), strands })
    }
}
