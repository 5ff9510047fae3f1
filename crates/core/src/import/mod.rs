//! Reads a file of issues, from braid or from another tracker, into a checked [`ImportBatch`].
//!
//! The caller opens the file, and writes the batch to a store. One file always gives the same strands.
//!
//! | File | Its step |
//! |---|---|
//! | `detect.rs` | Tells the [`Format`] from the file's shape, and starts the right reader |
//! | `lines.rs` | Cuts JSON lines apart, and checks that each is one object |
//! | `record.rs` | Decides whether an object is a strand, a tombstone (`tombstone.rs`) or neither, and reads it |
//! | `members.rs` | Reads a strand's edges and comments |
//! | `beads.rs` | Gives a record from beads the meaning that it had there |
//! | `foreign/` | Reads the issues of GitHub, Task Master and Backlog.md |
//! | `batch.rs` | Collects the strands, and keeps the last one for each id |
//! | `carried.rs` | Updates a strand from an issue that has only some of its fields |

mod batch;
mod beads;
mod carried;
mod detect;
mod error;
mod fields;
mod foreign;
mod format;
mod grouped_warnings;
mod lines;
mod members;
mod raw_json;
mod record;
mod report;
mod tombstone;

pub use batch::{BatchRecord, ImportBatch};
pub use carried::{CarriedFields, Reimport};
pub use detect::read_file;
pub use foreign::{TaskFile, TaskFolder, read_backlog};
pub use format::{Format, KNOWN_FORMATS, ReadOptions};
pub use grouped_warnings::GroupedWarnings;
pub use report::DroppedFields;
