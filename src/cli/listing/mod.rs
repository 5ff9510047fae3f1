//! What the commands that print many strands share: their `--limit`, and printing as a table or as a JSON array.
//!
//! A skein may hold too many strands to load at once, so each stored record is printed as it is read. Only a table has
//! to keep its rows, to align them.

mod flags;
mod print;
mod records;
mod remarks;
mod table;

pub use flags::{LimitFlag, ListingArgs, ListingShape};
pub use print::{print_listing, print_listing_with, read_and_warn};
pub use records::{Records, StrandSummary};
