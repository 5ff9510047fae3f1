//! [`Log`] lists the changes of the whole skein, newest first.

use std::num::NonZeroUsize;
use std::ops::ControlFlow;

use braid_base::error::{Result, UserError};
use braid_core::{Instant, Time, limits};
use braid_system::sqlite::micros;
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::listing::{Filters, warn_of_mistyped_filters};
use super::page::{MAX_PAGE_BYTES, parse_limit, size_in_json_array};
use super::{Query, View};
use crate::store::{LogRow, LogSelection, StrandScope};

const DEFAULT_LIMIT: usize = 50;

/// Asks for the latest changes to any strand.
#[derive(Args, Deserialize, JsonSchema)]
#[command(mut_arg("sort", |flag| flag.hide(true)), mut_arg("reverse", |flag| flag.hide(true)))]
pub struct Log {
    /// Only since then: a span such as 24h or 7d, a date, or RFC 3339
    #[arg(long, value_name = "WHEN")]
    pub since: Option<String>,
    /// Only by this author, agent or host; @me is you
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    /// Page size; default 50
    #[arg(long, value_name = "N", value_parser = parse_limit, help = "Only the newest N; default 50, or all with --since")]
    pub limit: Option<NonZeroUsize>,
    /// Of the strands, as CLI flags; see braid_list
    #[command(flatten)]
    #[serde(default, deserialize_with = "Filters::deserialize_list")]
    #[schemars(with = "Vec<String>")]
    pub filters: Filters,
    /// next_cursor of the last page
    #[arg(skip)]
    pub cursor: Option<String>,
    /// Whether the result may be of any size. It is off for an agent, whose context the reply must fit.
    #[arg(skip = true)]
    #[serde(skip)]
    pub is_unabridged: bool,
}

/// The result of a [`Log`].
#[derive(Serialize, JsonSchema)]
pub struct LogPage {
    /// Newest first.
    pub changes: Vec<LoggedChange>,
    /// What to pass as `cursor` for earlier changes, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

/// One change to one strand.
#[derive(Serialize, JsonSchema)]
pub struct LoggedChange {
    /// When it was made, in UTC.
    pub time: Time,
    /// Who made it.
    pub author: String,
    /// Which of their agents made it, if it names one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// The strand's id.
    pub id: String,
    /// The strand's title now. Absent if it is deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strand_title: Option<String>,
    /// What the change did, on one line.
    pub summary: String,
    /// For an edit, its version in the strand's history.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
}

/// How far a reader of the log has got. Many changes may have one time, so it also counts those.
#[derive(Clone, Copy, Default)]
struct LogCursor {
    /// The time of the last change that was read.
    time: Option<Instant>,
    /// How many changes of that very time were read.
    count: usize,
}

impl Query for Log {
    type Output = LogPage;

    fn answer(self, view: &View<'_>) -> Result<LogPage> {
        let start = self.cursor.as_deref().map(LogCursor::parse).transpose()?.unwrap_or_default();
        let max_bytes = if self.is_unabridged { usize::MAX } else { MAX_PAGE_BYTES };
        let max_changes = match self.limit {
            Some(limit) => limit.get(),
            None if self.is_unabridged && self.since.is_some() => usize::MAX,
            None => DEFAULT_LIMIT,
        };
        let selection = self.into_selection(view, start)?;
        view.warn(view.store.outdated_index_warning()?);

        let mut page = LogPage { changes: Vec::new(), next_cursor: None };
        let mut page_bytes = 0;
        let mut cursor = LogCursor::default();
        view.store.scan_log(&selection, |row| {
            let next = cursor.after(row.time);
            if start.has_not_reached(next)
                && let Some(change) = LoggedChange::of(row)
            {
                page_bytes += size_in_json_array(&change)?;
                if page.changes.len() == max_changes || (page_bytes > max_bytes && !page.changes.is_empty()) {
                    page.next_cursor = cursor.to_text();
                    return Ok(ControlFlow::Break(()));
                }
                page.changes.push(change);
            }
            cursor = next;
            Ok(ControlFlow::Continue(()))
        })?;

        if page.changes.is_empty() {
            warn_of_empty_log(view, selection)?;
        }
        Ok(page)
    }
}

impl Log {
    fn into_selection(self, view: &View<'_>, start: LogCursor) -> Result<LogSelection> {
        if self.filters.sort.is_some() || self.filters.reverse {
            return Err(UserError::new("the log is always newest first").hint("leave out --sort and --reverse"));
        }
        if let Some(name) = &self.by {
            limits::NAME.check_not_blank("the name", name)?;
        }
        let mut strands = None;
        if !self.filters.is_empty() {
            strands = Some(self.filters.into_selection(view, StrandScope::All)?);
        }

        Ok(LogSelection {
            since: self.since.map(|text| Time::parse_past_time(&text, view.now)).transpose()?,
            until: start.time,
            by: self.by.map(|name| view.resolve_name(name)).transpose()?,
            strands,
        })
    }
}

/// Says why there may be no changes to show. For a quiet skein, that is when it last changed.
fn warn_of_empty_log(view: &View<'_>, selection: LogSelection) -> Result<()> {
    if let Some(strands) = &selection.strands {
        warn_of_mistyped_filters(view, strands);
    }
    if selection.since.is_none() {
        return Ok(());
    }
    view.store.scan_log(&LogSelection { since: None, ..selection }, |latest| {
        view.warn([format!("no change is that recent; the latest was at {}", Time::at(latest.time)?)]);
        Ok(ControlFlow::Break(()))
    })
}

impl LoggedChange {
    /// `None` for a change whose time has no spelling in UTC, because it lies outside the years 0 to 9999.
    fn of(row: LogRow) -> Option<Self> {
        let LogRow { time, id, title, author, agent, summary, version } = row;
        Some(Self { time: Time::at(time).ok()?, author, agent, id, strand_title: title, summary, version })
    }
}

impl LogCursor {
    /// The cursor after one more change, which was made at `time`.
    fn after(self, time: Instant) -> Self {
        let earlier_count = if self.time == Some(time) { self.count } else { 0 };
        Self { time: Some(time), count: earlier_count + 1 }
    }

    /// Whether a reader that stopped here has yet to see the change that ends at `other`.
    fn has_not_reached(self, other: Self) -> bool {
        self.time != other.time || self.count < other.count
    }

    fn to_text(self) -> Option<String> {
        Some(format!("{}_{}", micros(self.time?), self.count))
    }

    fn parse(text: &str) -> Result<Self> {
        if let Some((time, count)) = text.split_once('_')
            && let (Ok(time), Ok(count)) = (time.parse(), count.parse())
        {
            return Ok(Self { time: Some(Instant::from_micros(time)), count });
        }
        Err(super::page::foreign_cursor_error())
    }
}
