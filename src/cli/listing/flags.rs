//! The flags that listings share.

use std::num::NonZeroUsize;

use braid_tracker::ops::page::{Detail, parse_limit};
use clap::Args;

/// A listing's own arguments, and the flags that listings share.
#[derive(Args)]
pub struct ListingArgs<L: Args> {
    #[command(flatten)]
    pub listing: L,
    #[command(flatten)]
    pub shape: ListingShape,
}

/// How many strands a listing prints, and how much of each.
#[derive(Args)]
pub struct ListingShape {
    #[command(flatten)]
    pub limit: LimitFlag,
    /// With --json, leave out prose, comments and edges
    #[arg(long)]
    brief: bool,
    /// With --json, add `claim` to each held strand: who holds it, and until when
    #[arg(long)]
    pub with_claims: bool,
}

impl ListingShape {
    /// How much of each record to print as JSON.
    pub fn detail(&self) -> Detail {
        if self.brief { Detail::Brief } else { Detail::Full }
    }
}

/// The `--limit` flag.
#[derive(Args)]
pub struct LimitFlag {
    /// List only the first N
    #[arg(long, value_name = "N", value_parser = parse_limit, allow_negative_numbers = true)]
    limit: Option<NonZeroUsize>,
}

impl LimitFlag {
    /// The most items to list, if the flag is given.
    pub fn given(&self) -> Option<usize> {
        self.limit.map(NonZeroUsize::get)
    }

    /// The most items to list. Without the flag it is `usize::MAX`, which lists them all.
    pub fn max_items(&self) -> usize {
        self.given().unwrap_or(usize::MAX)
    }
}
