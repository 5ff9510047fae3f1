//! Scans of many strands. A [`Selection`] says which, and [`Reader::scan_records`](crate::store::Reader::scan_records)
//! visits them. [`Reader::scan_log`](crate::store::Reader::scan_log) visits their entries in the log.

mod log;
mod narrowing;
mod position;
mod scan;
mod selection;
mod sql;

pub use log::{LogRow, LogSelection};
pub use selection::{Selection, SortKey, StrandScope};
pub use sql::register_sql_functions;
