//! Reads a JSONL file of strands, from braid or from beads, into a checked [`ImportBatch`].
//!
//! The caller opens the file, and writes the batch to a store. One file always gives the same strands.
//!
//! | File | Its step |
//! |---|---|
//! | `batch.rs` | Runs the other steps on each line, and keeps the last line for each id |
//! | `lines.rs` | Cuts the input into lines, and checks that each is one JSON object |
//! | `record.rs` | Decides whether an object is a strand, a tombstone (`tombstone.rs`) or neither, and reads it |
//! | `members.rs` | Reads a strand's edges and comments |
//! | `beads.rs` | Gives a record from beads the meaning that it had there |

mod batch;
mod beads;
mod error;
mod fields;
mod grouped_warnings;
mod lines;
mod members;
mod raw_json;
mod record;
mod report;
mod tombstone;

pub use batch::ImportBatch;
pub use grouped_warnings::GroupedWarnings;
pub use report::DroppedFields;
