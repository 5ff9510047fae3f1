//! The request of each listing, and which strands it means.

use braid_base::error::{Result, counted};
use braid_core::search::WordQuery;
use braid_core::{Status, limits};
use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::filters::Filters;
use crate::ops::View;
use crate::store::{Selection, StrandScope};

/// A request for many strands.
pub trait Listing {
    /// How many strands to give if no limit is named, for a listing whose later strands are seldom wanted.
    const DEFAULT_LIMIT: Option<usize> = None;

    /// Checks the request, and says which strands the store is to scan.
    fn selection(self, view: &View<'_>) -> Result<Selection>;
}

/// Lists the strands that can be worked on now: those that are awake, and have no blocker.
#[derive(Args, Default, Deserialize, JsonSchema)]
pub struct Ready {
    /// What they must also match.
    #[command(flatten)]
    #[serde(flatten)]
    pub filters: Filters,
    /// Only those that you could claim now
    #[arg(long)]
    #[serde(default)]
    pub claimable: bool,
}

impl Listing for Ready {
    fn selection(self, view: &View<'_>) -> Result<Selection> {
        if self.claimable {
            let scope = StrandScope::Claimable(view.now, view.author()?);
            return self.filters.into_selection(view, scope);
        }
        self.filters.into_selection(view, StrandScope::Ready(view.now))
    }
}

/// Lists strands, by default all that are neither closed nor memories.
#[derive(Args, Deserialize, JsonSchema)]
pub struct List {
    /// Only these statuses, as in open,in_progress
    #[arg(skip)]
    #[serde(rename = "status")]
    pub named_status: Option<Status>,
    /// Include closed strands
    #[arg(long, conflicts_with = "status")]
    #[serde(default)]
    pub all: bool,
    /// What they must also match.
    #[command(flatten)]
    #[serde(flatten)]
    pub filters: Filters,
}

impl Listing for List {
    fn selection(mut self, view: &View<'_>) -> Result<Selection> {
        self.filters.status.extend(self.named_status);
        let scope = if self.all || !self.filters.status.is_empty() {
            StrandScope::All
        } else if self.filters.r#type.is_some() {
            StrandScope::Unclosed
        } else {
            StrandScope::Work
        };

        let mut selection = self.filters.into_selection(view, scope)?;
        // The strands of one status have an index of their own.
        if selection.statuses.len() == 1 {
            selection.scope = StrandScope::Status(selection.statuses.remove(0));
        }
        Ok(selection)
    }
}

/// Lists the strands that have some text in them, closed ones too.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Search {
    /// Text to find, in any letter case
    pub text: String,
    /// As CLI flags; see braid_list
    #[command(flatten)]
    #[serde(default, deserialize_with = "Filters::deserialize_list")]
    #[schemars(with = "Vec<String>")]
    pub filters: Filters,
}

impl Listing for Search {
    fn selection(self, view: &View<'_>) -> Result<Selection> {
        limits::PROSE.check_not_blank("the search text", &self.text)?;
        view.doc_id.check_absent_from(&self.text)?;
        Ok(Selection { text: Some(self.text), ..self.filters.into_selection(view, StrandScope::All)? })
    }
}

/// Lists the strands that have any of some words, closed ones too. The best matches come first.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Find {
    /// Plain words, such as a title
    #[arg(skip)]
    pub text: String,
    /// Plain words in any order, such as the title that you have in mind
    #[arg(required = true)]
    #[serde(skip)]
    pub words: Vec<String>,
    /// As CLI flags; see braid_list
    #[command(flatten)]
    #[serde(default, deserialize_with = "Filters::deserialize_list")]
    #[schemars(with = "Vec<String>")]
    pub filters: Filters,
}

impl Listing for Find {
    const DEFAULT_LIMIT: Option<usize> = Some(20);

    fn selection(self, view: &View<'_>) -> Result<Selection> {
        // A tool gives only `text`, and a command only `words`.
        let text = self.text + &self.words.join(" ");
        view.doc_id.check_absent_from(&text)?;
        view.warn(view.store.outdated_index_warning()?);
        Ok(Selection { words: Some(WordQuery::new(&text)?), ..self.filters.into_selection(view, StrandScope::All)? })
    }
}

/// Lists the strands that are awake, and have a blocker.
#[derive(Args, Deserialize, JsonSchema)]
pub struct Blocked {
    /// As CLI flags; see braid_list
    #[command(flatten)]
    #[serde(default, deserialize_with = "Filters::deserialize_list")]
    #[schemars(with = "Vec<String>")]
    pub filters: Filters,
}

impl Listing for Blocked {
    fn selection(self, view: &View<'_>) -> Result<Selection> {
        // A strand whose status is `blocked` does not count as awake, so this listing leaves it out. Users would not
        // expect that, and are warned.
        let count_left_out = view.store.count_with_status(&Status::BLOCKED)?;
        if count_left_out > 0 {
            let strands = counted(count_left_out, "strand");
            view.warn([format!("this leaves out {strands} with the status blocked: `braid list --status blocked`")]);
        }
        self.filters.into_selection(view, StrandScope::Blocked(view.now))
    }
}
