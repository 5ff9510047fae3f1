//! What the two databases have in common: the tables, and a way to run a statement and read its rows.

use std::time::Duration;

use braid_log::wire::Hex;

use super::error::{DatabaseFailure, OpenError};

/// The statements that make the tables.
pub(super) const SCHEMA: &str = include_str!("schema.sql");
/// The version of the tables.
pub(super) const FORMAT: i64 = 1;
/// A database that takes longer than this over one job counts as down.
pub(super) const JOB_TIMEOUT: Duration = Duration::from_secs(30);

/// Fails unless the tables are in the format that this release uses.
pub(super) fn check_format(format: i64) -> Result<(), OpenError> {
    if format == FORMAT { Ok(()) } else { Err(OpenError::NewerFormat(format)) }
}

/// A connection or a transaction, in either database.
pub(super) trait Sql {
    /// Runs one statement, whose parameters are written `$1`, `$2` and so on, and returns its rows.
    async fn query(&self, statement: &'static str, params: Vec<Value>) -> Result<Vec<Row>, DatabaseFailure>;

    /// As [`Sql::query`], for a statement that returns one row or none.
    async fn query_one(&self, statement: &'static str, params: Vec<Value>) -> Result<Option<Row>, DatabaseFailure> {
        let rows = self.query(statement, params).await?;
        Ok(rows.into_iter().next())
    }
}

/// The two kinds of value that the tables hold.
pub(super) enum Value {
    Number(i64),
    Bytes(Vec<u8>),
}

impl From<i64> for Value {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl From<Vec<u8>> for Value {
    fn from(bytes: Vec<u8>) -> Self {
        Self::Bytes(bytes)
    }
}

impl<const N: usize> From<Hex<N>> for Value {
    fn from(bytes: Hex<N>) -> Self {
        Self::Bytes(bytes.0.to_vec())
    }
}

/// A row of a result. Its columns are taken one at a time, from left to right.
pub(super) struct Row(std::vec::IntoIter<Value>);

impl Row {
    pub(super) fn new(columns: Vec<Value>) -> Self {
        Self(columns.into_iter())
    }

    pub(super) fn next_number(&mut self) -> Result<i64, DatabaseFailure> {
        match self.0.next() {
            Some(Value::Number(number)) => Ok(number),
            _ => Err(DatabaseFailure::new("a column holds no number")),
        }
    }

    pub(super) fn next_bytes(&mut self) -> Result<Vec<u8>, DatabaseFailure> {
        match self.0.next() {
            Some(Value::Bytes(bytes)) => Ok(bytes),
            _ => Err(DatabaseFailure::new("a column holds no bytes")),
        }
    }

    /// Takes a column of exactly `N` bytes, such as an id or a chain.
    pub(super) fn next_array<const N: usize>(&mut self) -> Result<Hex<N>, DatabaseFailure> {
        match self.next_bytes()?.try_into() {
            Ok(array) => Ok(Hex(array)),
            Err(_) => Err(DatabaseFailure::new("a column has the wrong length")),
        }
    }
}
