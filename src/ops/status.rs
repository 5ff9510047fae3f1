//! The two overviews that agents subscribe to: the skein's status, and the whole ready queue.

use schemars::JsonSchema;
use serde::Serialize;

use super::listing::{Listing, Ready};
use super::page::{Cut, Detail, LARGEST_REPLY, Record, sized};
use super::{Session, View};
use crate::error::Result;
use crate::skein::Header;
use crate::store::Counts;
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

#[derive(Serialize, JsonSchema)]
pub struct Queue {
    strands: Vec<Record>,
    count: usize,
    total: usize,
}

impl Queue {
    pub fn of(view: &View<'_>) -> Result<Self> {
        const ENVELOPE: usize = 100;
        let selection = Ready::default().selection(view)?;
        let cut = Cut { cursor: None, limit: usize::MAX, size: LARGEST_REPLY - ENVELOPE };
        let (strands, _): (Vec<_>, _) = cut.take(view, &selection, |json| sized(Detail::Brief.record(json)?))?;
        Ok(Self { count: strands.len(), total: view.store.count(&selection)?, strands })
    }
}
