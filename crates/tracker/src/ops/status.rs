//! The two overviews that agents subscribe to: the skein's status, and the whole ready queue.

use std::ops::ControlFlow;

use braid_base::error::Result;
use braid_core::{Header, Strand, Time};
use braid_system::sqlite::parse_json;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::listing::{Listing, Ready};
use super::page::MAX_REPLY_BYTES;
use super::{Session, View};
use crate::config::Config;
use crate::store::Counts;
use crate::sync::ConnectionStatus;

/// Room that a reply keeps for the text around its strands: the brackets, the keys and the two counts.
const ENVELOPE_BYTES: usize = 100;

/// The resource `braid://skein`: what the skein is, who is using it, how much it holds, and whether it is in sync.
#[derive(Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct SkeinStatus {
    #[serde(flatten)]
    header: Header,
    author: String,
    counts: Counts,
    connection: ConnectionStatus,
    /// Only with a git remote, which is asked from time to time: `connection` holds as of then.
    #[serde(skip_serializing_if = "Option::is_none")]
    last_fetch: Option<Time>,
}

impl SkeinStatus {
    /// The status of the session's skein now.
    pub fn of(session: &Session) -> Result<Self> {
        let author = session.config.author()?.value;
        session.read(|view| {
            let connection = ConnectionStatus::of(session.sync_handle(), view.store)?;
            let header = view.store.header()?;
            let counts = view.store.counts(view.now)?;
            Ok(Self { header, author, counts, connection, last_fetch: last_fetch(&session.config) })
        })
    }
}

fn last_fetch(config: &Config) -> Option<Time> {
    let time = config.git_server()?.fetch_marker(&config.store_folder).last_fetch()?;
    Time::at(Timestamp::try_from(time).ok()?.as_duration()).ok()
}

/// The resource `braid://ready`, as JSON: `{strands, count, total}`. It has as many strands as fit in one reply.
///
/// It may be megabytes long, so it is written straight into one string.
pub fn ready_queue_json(view: &View<'_>) -> Result<String> {
    let selection = Ready::default().selection(view)?;
    let mut json = String::from(r#"{"strands":["#);
    let mut count = 0;

    view.store.scan_records(&selection, &[], |_, record| {
        let brief = parse_json::<Strand>(record)?.into_brief().to_json();
        // The first strand goes in whatever its size is.
        if count > 0 {
            if json.len() + brief.len() > MAX_REPLY_BYTES - ENVELOPE_BYTES {
                return Ok(ControlFlow::Break(()));
            }
            json.push(',');
        }
        json.push_str(&brief);
        count += 1;
        Ok(ControlFlow::Continue(()))
    })?;

    let total = view.store.count_strands(&selection)?;
    json.push_str(&format!(r#"],"count":{count},"total":{total}}}"#));
    Ok(json)
}
