//! Runs statements, and converts the values that both stores keep in their columns.

use std::ops::Deref;

use jiff::SignedDuration;
use rusqlite::types::{FromSql, Type};
use rusqlite::{Connection, OptionalExtension, Params, Row};
use serde::de::DeserializeOwned;

use super::error::{Cause, DatabaseError};

/// A connection whose statements are each prepared once, and then kept.
#[derive(Clone, Copy)]
pub struct Sql<'a>(pub &'a Connection);

impl Deref for Sql<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.0
    }
}

impl Sql<'_> {
    /// Runs a statement that returns no rows.
    pub fn execute(self, sql: &str, params: impl Params) -> Result<(), DatabaseError> {
        self.0.prepare_cached(sql)?.execute(params)?;
        Ok(())
    }

    /// The first column of a query's first row, or `None` if it has no rows.
    pub fn one<T: FromSql>(self, sql: &str, params: impl Params) -> Result<Option<T>, DatabaseError> {
        let mut statement = self.0.prepare_cached(sql)?;
        let value = statement.query_row(params, |row| row.get(0)).optional()?;
        Ok(value)
    }

    /// All of a query's rows, each converted by `read_row`.
    pub fn all<T>(
        self,
        sql: &str,
        params: impl Params,
        read_row: fn(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, DatabaseError> {
        let mut statement = self.0.prepare_cached(sql)?;
        let rows = statement.query_map(params, read_row)?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}

/// A time as it is stored: microseconds since 1970, kept within the range of an SQLite integer.
pub fn micros(since_1970: SignedDuration) -> i64 {
    since_1970.as_micros().clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

/// Parses JSON that braid itself stored, so that a failure means damage.
pub fn parse_json<T: DeserializeOwned>(json: &str) -> Result<T, DatabaseError> {
    serde_json::from_str(json).map_err(DatabaseError::damaged)
}

/// Reads a text column as a type that checks its text, such as an id. Text that it refuses counts as damage.
pub fn text_column<T>(row: &Row<'_>, index: usize) -> rusqlite::Result<T>
where
    T: TryFrom<String, Error: Into<Cause>>,
{
    let text: String = row.get(index)?;
    T::try_from(text).map_err(|error| rusqlite::Error::FromSqlConversionFailure(index, Type::Text, error.into()))
}
