//! [`Tx`], one transaction on a node's store, and the times and versions that it hands out.

use std::path::Path;

use braid_base::error::UserError;
use braid_core::Time;
use braid_system::clock;
use braid_system::sqlite::{Sql, parse_json};
use jiff::SignedDuration;
use rusqlite::{Connection, Params};
use serde::de::DeserializeOwned;

use super::error::{StoreError, StoreResult};
use super::locks::has_daemon;
use crate::model::identity::Identity;
use crate::model::limits::OFFER_LIFETIME;

/// One transaction.
pub struct Tx<'a> {
    pub(super) sql: Sql<'a>,
    folder: &'a Path,
    /// This node's keys. For its relay, which can change, see [`Tx::own_relay`].
    pub identity: &'a Identity,
    /// When the transaction began. Every check in it uses this one reading of the clock.
    pub now: Time,
}

impl<'a> Tx<'a> {
    /// Wraps a connection that has begun a transaction.
    pub(super) fn new(connection: &'a Connection, identity: &'a Identity, folder: &'a Path) -> StoreResult<Self> {
        let now = Time::at(clock::now()).map_err(clock_out_of_range)?;
        Ok(Self { sql: Sql(connection), folder, identity, now })
    }

    /// Whether a daemon is answering this node's requests.
    pub fn has_daemon(&self) -> bool {
        has_daemon(self.folder)
    }

    /// A version number, for a roster or a state message, that is higher than `last`.
    ///
    /// It is the time in milliseconds, unless that is not higher than `last`. Using the clock means that a store which
    /// is restored from a backup does not repeat versions that peers have already seen.
    pub fn version_after(&self, last: i64) -> i64 {
        let clock_millis = self.now.instant().as_millis() as i64;
        clock_millis.max(last.saturating_add(1))
    }

    /// A time that is later than `last`: the present time, or one microsecond after `last` if the clock is not ahead of
    /// it.
    ///
    /// If `last` is the latest time that can be stored, it is returned unchanged.
    pub fn time_after(&self, last: &Time) -> Time {
        let just_after_last = last.instant() + SignedDuration::from_micros(1);
        let next = self.now.instant().max(just_after_last);
        Time::at(next).unwrap_or_else(|_| last.clone())
    }

    /// When an offer lapses if it is made or renewed now.
    pub fn expiry_of_new_offer(&self) -> StoreResult<Time> {
        Time::at(self.now.instant() + OFFER_LIFETIME).map_err(clock_out_of_range)
    }

    /// Runs a query whose one column is JSON, and parses every row.
    pub(super) fn query_all<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> StoreResult<Vec<T>> {
        let rows: Vec<String> = self.sql.all(sql, params, |row| row.get(0))?;
        let mut values = Vec::with_capacity(rows.len());
        for json in rows {
            values.push(parse_json(&json)?);
        }
        Ok(values)
    }

    /// Runs a query whose one column is JSON, and parses the first row if there is one.
    pub(super) fn query_one<T: DeserializeOwned>(&self, sql: &str, params: impl Params) -> StoreResult<Option<T>> {
        match self.sql.one::<String>(sql, params)? {
            Some(json) => Ok(Some(parse_json(&json)?)),
            None => Ok(None),
        }
    }
}

fn clock_out_of_range(cause: impl Into<UserError>) -> StoreError {
    StoreError::Clock(cause.into())
}
