//! The node's small, slowly changing state. Each [`Record`] is kept as JSON, under its kind and its key.

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::StoreResult;
use super::transaction::Tx;
use crate::model::capability::Capability;
use crate::model::identity::{Identity, Roster};
use crate::model::offer::OfferedTool;
use crate::model::people::{Contact, Peer};
use crate::model::pin::Discovery;
use crate::model::server::Server;
use crate::model::signed::Signed;

/// The key of a record that is the only one of its kind.
pub const SINGLETON_KEY: &str = "";

/// A type that is kept in the `records` table.
pub trait Record: Serialize + DeserializeOwned {
    /// The `kind` of its rows.
    const KIND: &str;

    /// What tells it apart from the other records of its kind.
    fn record_key(&self) -> String;
}

impl Tx<'_> {
    /// The record with this key, if there is one.
    pub fn get<R: Record>(&self, key: impl Display) -> StoreResult<Option<R>> {
        self.query_one("SELECT json FROM records WHERE kind = ? AND key = ?", (R::KIND, key.to_string()))
    }

    /// Every record of one kind, in the order in which they were first put.
    pub fn all<R: Record>(&self) -> StoreResult<Vec<R>> {
        self.query_all("SELECT json FROM records WHERE kind = ? ORDER BY rowid", [R::KIND])
    }

    /// Adds a record, or replaces the one with its key. A record that has not changed is not written.
    pub fn put<R: Record>(&self, record: &R) -> StoreResult<()> {
        let json = serde_json::to_string(record)?;
        let sql = "INSERT INTO records VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET json = ?3 WHERE json <> ?3";
        self.sql.execute(sql, (R::KIND, record.record_key(), json))?;
        Ok(())
    }

    /// Deletes the record with this key, if there is one.
    pub fn delete<R: Record>(&self, key: impl Display) -> StoreResult<()> {
        self.sql.execute("DELETE FROM records WHERE kind = ? AND key = ?", (R::KIND, key.to_string()))?;
        Ok(())
    }
}

impl Record for Identity {
    const KIND: &str = "identity";

    fn record_key(&self) -> String {
        SINGLETON_KEY.to_owned()
    }
}

/// This is the roster of the node's own account. A contact's is part of the [`Contact`].
impl Record for Signed<Roster> {
    const KIND: &str = "roster";

    fn record_key(&self) -> String {
        SINGLETON_KEY.to_owned()
    }
}

impl Record for Contact {
    const KIND: &str = "contact";

    fn record_key(&self) -> String {
        self.account().to_string()
    }
}

impl Record for Peer {
    const KIND: &str = "peer";

    fn record_key(&self) -> String {
        self.id.to_string()
    }
}

impl Record for OfferedTool {
    const KIND: &str = "offered";

    fn record_key(&self) -> String {
        self.manifest.id.clone()
    }
}

impl Record for Server {
    const KIND: &str = "server";

    fn record_key(&self) -> String {
        self.key()
    }
}

impl Record for Discovery {
    const KIND: &str = "discovery";

    fn record_key(&self) -> String {
        self.server_key.clone()
    }
}

impl Record for Capability {
    const KIND: &str = "capability";

    fn record_key(&self) -> String {
        self.id.clone()
    }
}
