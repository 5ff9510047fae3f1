//! The flags that listings share.

use std::num::NonZeroUsize;

use braid_base::error::{Result, UserError};
use clap::Args;

/// A listing's own arguments, and the flags that listings share.
#[derive(Args)]
pub struct ListingArgs<L: Args> {
    #[command(flatten)]
    pub listing: L,
    #[command(flatten)]
    pub limit: LimitFlag,
    /// With --json, add `claim` to each held strand: who holds it, and until when
    #[arg(long)]
    pub with_claims: bool,
}

/// The `--limit` flag.
#[derive(Args)]
pub struct LimitFlag {
    /// List only the first N
    #[arg(long, value_name = "N", value_parser = parse_limit, allow_negative_numbers = true)]
    limit: Option<NonZeroUsize>,
}

impl LimitFlag {
    /// The most items to list. Without the flag it is `usize::MAX`, which lists them all.
    pub fn max_items(&self) -> usize {
        self.limit.map_or(usize::MAX, NonZeroUsize::get)
    }
}

fn parse_limit(text: &str) -> Result<NonZeroUsize> {
    text.parse()
        .map_err(|_| UserError::new("--limit must be a whole number, 1 or more").hint("leave it out to list all"))
}
