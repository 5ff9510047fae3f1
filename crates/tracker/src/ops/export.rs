//! The export as a tool gives it: whole, or a page at a time.

use std::num::NonZeroUsize;

use braid_base::error::{Result, UserError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::page::{MAX_REPLY_BYTES, PageRequest};
use super::{Query, View};
use crate::store::StrandScope;

/// A reply is in memory four times over before it has left, so pages are kept small.
const EXPORT_PAGE: usize = 1 << 20;

#[derive(Deserialize, JsonSchema)]
pub struct Export {
    /// Page size; default all
    limit: Option<NonZeroUsize>,
    /// next_cursor of the last page
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub struct Exported {
    pub jsonl: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

impl Query for Export {
    type Output = Exported;

    fn answer(self, view: &View<'_>) -> Result<Exported> {
        let limit = self.limit.map_or(usize::MAX, usize::from);
        let is_whole = self.limit.is_none() && self.cursor.is_none();
        let cut = PageRequest {
            cursor: self.cursor.as_deref(),
            max_items: limit,
            max_bytes: if is_whole { MAX_REPLY_BYTES } else { EXPORT_PAGE },
        };
        let (jsonl, next_cursor): (String, _) =
            cut.fetch(view, &StrandScope::AllById.into(), |json| Ok((json.len() + 1, format!("{json}\n"))))?;
        if is_whole && (next_cursor.is_some() || jsonl.len() > MAX_REPLY_BYTES) {
            return Err(UserError::new("the export is over the limit of 4 MiB for one reply")
                .hint("page it: give `limit`, then pass each next_cursor as `cursor`"));
        }
        Ok(Exported { jsonl, next_cursor })
    }
}
