//! The two overviews that agents subscribe to: the skein's status, and the whole ready queue.

use std::ops::ControlFlow;

use schemars::JsonSchema;
use serde::Serialize;

use super::listing::{Listing, Ready};
use super::page::LARGEST_REPLY;
use super::{Session, View};
use crate::error::Result;
use crate::skein::{Header, Strand};
use crate::store::{Counts, parse};
use crate::sync::Connection;

#[derive(Serialize, JsonSchema)]
pub struct SkeinStatus {
    #[serde(flatten)]
    header: Header,
    author: String,
    counts: Counts,
    connection: Connection,
}

impl SkeinStatus {
    pub fn of(session: &Session) -> Result<Self> {
        let author = session.config.author()?.value;
        session.view(|view| {
            let connection = Connection::of(session.watch(), view.store)?;
            Ok(Self { header: view.store.header()?, author, counts: view.store.counts(view.now)?, connection })
        })
    }
}

/// `{strands, count, total}`. It may be megabytes, so it is written straight into one text.
pub fn ready_queue(view: &View<'_>) -> Result<String> {
    const ENVELOPE: usize = 100;
    let (selection, mut json, mut count) = (Ready::default().selection(view)?, String::from(r#"{"strands":["#), 0);
    view.store.scan(&selection, &[], |_, record| {
        let brief = parse::<Strand>(record)?.brief().to_json();
        if count > 0 && json.len() + brief.len() > LARGEST_REPLY - ENVELOPE {
            return Ok(ControlFlow::Break(()));
        }
        json.extend([if count == 0 { "" } else { "," }, &brief]);
        count += 1;
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(json + &format!(r#"],"count":{count},"total":{}}}"#, view.store.count(&selection)?))
}
