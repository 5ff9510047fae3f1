//! The export as a tool gives it: whole, or a page at a time.

use std::num::NonZeroUsize;

use braid_base::error::{Result, UserError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::page::{MAX_REPLY_BYTES, PageItem, PageRequest};
use super::{Query, View};
use crate::store::StrandScope;

/// A reply is in memory four times over before it has been sent, so pages are kept small.
const MAX_EXPORT_PAGE_BYTES: usize = 1 << 20;

/// Asks for every strand as a line of JSON, in order of id.
#[derive(Deserialize, JsonSchema)]
pub struct Export {
    /// Page size; default all
    limit: Option<NonZeroUsize>,
    /// next_cursor of the last page
    cursor: Option<String>,
}

/// An export, or one page of it.
#[derive(Serialize, JsonSchema)]
pub struct Exported {
    /// One line for each strand.
    pub jsonl: String,
    /// What to pass as `cursor` for the next page, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_cursor: Option<String>,
}

impl Query for Export {
    type Output = Exported;

    fn answer(self, view: &View<'_>) -> Result<Exported> {
        let wants_pages = self.limit.is_some() || self.cursor.is_some();
        if wants_pages {
            return self.read_page(view, MAX_EXPORT_PAGE_BYTES);
        }

        // A caller who did not ask for pages might take the first one for the whole skein.
        let exported = self.read_page(view, MAX_REPLY_BYTES)?;
        if exported.next_cursor.is_some() || exported.jsonl.len() > MAX_REPLY_BYTES {
            return Err(UserError::new("the export is over the limit of 4 MiB for one reply")
                .hint("page it: give `limit`, then pass each next_cursor as `cursor`"));
        }
        Ok(exported)
    }
}

impl Export {
    /// Reads the lines that fit in `max_bytes`, starting at the cursor. The first line is included however long it is.
    fn read_page(&self, view: &View<'_>, max_bytes: usize) -> Result<Exported> {
        let max_items = self.limit.map_or(usize::MAX, usize::from);
        let request = PageRequest { cursor: self.cursor.as_deref(), max_items, max_bytes };

        let page = request.read_page(view, &StrandScope::AllById.into(), |json| {
            let line = format!("{json}\n");
            Ok(PageItem { bytes: line.len(), value: line })
        })?;
        Ok(Exported { jsonl: page.items.concat(), next_cursor: page.next_cursor })
    }
}
