//! The two overviews that agents subscribe to: the skein's status, and the whole ready queue.

use std::ops::ControlFlow;

use braid_base::error::Result;
use braid_core::{Header, Strand};
use braid_system::sqlite::parse_json;
use schemars::JsonSchema;
use serde::Serialize;

use super::listing::{Listing, Ready};
use super::page::MAX_REPLY_BYTES;
use super::{Session, View};
use crate::store::Counts;
use crate::sync::ConnectionStatus;

#[derive(Serialize, JsonSchema)]
pub struct SkeinStatus {
    #[serde(flatten)]
    header: Header,
    author: String,
    counts: Counts,
    connection: ConnectionStatus,
}

impl SkeinStatus {
    pub fn of(session: &Session) -> Result<Self> {
        let author = session.config.author()?.value;
        session.read(|view| {
            let connection = ConnectionStatus::of(session.sync_handle(), view.store)?;
            Ok(Self { header: view.store.header()?, author, counts: view.store.counts(view.now)?, connection })
        })
    }
}

/// `{strands, count, total}`. It may be megabytes, so it is written straight into one text.
pub fn ready_queue_json(view: &View<'_>) -> Result<String> {
    const ENVELOPE: usize = 100;
    let (selection, mut json, mut count) = (Ready::default().selection(view)?, String::from(r#"{"strands":["#), 0);
    view.store.scan_records(&selection, &[], |_, record| {
        let brief = parse_json::<Strand>(record)?.into_brief().to_json();
        if count > 0 && json.len() + brief.len() > MAX_REPLY_BYTES - ENVELOPE {
            return Ok(ControlFlow::Break(()));
        }
        json.extend([if count == 0 { "" } else { "," }, &brief]);
        count += 1;
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(json + &format!(r#"],"count":{count},"total":{}}}"#, view.store.count_strands(&selection)?))
}
