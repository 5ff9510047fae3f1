//! Scans of many strands. A [`Selection`] says which, and [`Reader::scan_records`](crate::store::Reader::scan_records)
//! visits them.

mod scan;
mod selection;
mod sql;

pub use selection::{Selection, StrandScope};
pub use sql::register_sql_functions;
