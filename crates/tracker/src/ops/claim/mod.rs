//! Taking a strand so that nobody else does, with [`Claim`], and giving it back, with [`Release`].
//!
//! Every door claims by calling [`Claim::run`]. It picks a strand (`choice.rs`), makes a bid for it (`bid.rs`), and has
//! the relay decide between rival bids (`run.rs`). `rivals.rs` and `head_start.rs` only save round trips.

mod bid;
mod choice;
mod head_start;
mod release;
mod request;
mod rivals;
mod run;

pub use release::{Release, Released};
pub use request::{Claim, Claimed};
