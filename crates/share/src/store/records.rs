//! The node's small, slowly changing state, kept as JSON by kind and key.

use std::fmt::Display;

use braid_base::error::Result;
use braid_log::LogPosition;
use braid_log::wire::LogAddress;
use braid_system::sqlite::parse_json;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Tx;
use crate::capability::Capability;
use crate::directory::{Contact, Offered, Peer};
use crate::identity::{Identity, Roster};
use crate::server::{Discovery, Server, SignIn};
use crate::signed::{Id, Signed};

pub trait Record: Serialize + DeserializeOwned {
    const KIND: &str;

    fn key(&self) -> String;
}

/// How far a log has been read.
#[derive(Serialize, Deserialize)]
pub struct Progress {
    pub log: LogAddress,
    pub at: LogPosition,
}

macro_rules! records {
    ($($kind:literal: |$record:ident: $type:ty| $key:expr,)*) => {$(
        impl Record for $type {
            const KIND: &str = $kind;

            fn key(&self) -> String {
                let $record = self;
                $key.to_string()
            }
        }
    )*};
}

records! {
    "identity": |_only: Identity| "",
    "roster": |_only: Signed<Roster>| "",
    "contact": |contact: Contact| contact.roster.signer,
    "peer": |peer: Peer| peer.id,
    "progress": |progress: Progress| progress.log,
    "offered": |offered: Offered| offered.manifest.id,
    "server": |server: Server| server.target.key(),
    "discovery": |discovery: Discovery| discovery.server,
    "capability": |capability: Capability| capability.id,
}

impl Tx<'_> {
    pub fn get<R: Record>(&self, key: impl Display) -> Result<Option<R>> {
        let sql = "SELECT json FROM records WHERE kind = ? AND key = ?";
        Ok(self.sql.one::<String>(sql, (R::KIND, key.to_string()))?.map(|json| parse_json(&json)).transpose()?)
    }

    /// In the order in which they were first put.
    pub fn all<R: Record>(&self) -> Result<Vec<R>> {
        self.parsed("SELECT json FROM records WHERE kind = ? ORDER BY rowid", [R::KIND])
    }

    pub fn put<R: Record>(&self, record: &R) -> Result<()> {
        let sql = "INSERT INTO records VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET json = ?3 WHERE json <> ?3";
        Ok(self.sql.execute(sql, (R::KIND, record.key(), serde_json::to_string(record)?))?)
    }

    pub fn delete<R: Record>(&self, key: impl Display) -> Result<()> {
        Ok(self.sql.execute("DELETE FROM records WHERE kind = ? AND key = ?", (R::KIND, key.to_string()))?)
    }

    pub(super) fn parsed<T: DeserializeOwned>(&self, sql: &str, params: impl rusqlite::Params) -> Result<Vec<T>> {
        self.sql.all(sql, params, |row| row.get::<_, String>(0))?.iter().map(|json| Ok(parse_json(json)?)).collect()
    }

    /// The roster of this node's account.
    pub fn roster(&self) -> Result<Signed<Roster>> {
        Ok(self.get("")?.ok_or_else(|| braid_system::sqlite::DatabaseError::damaged("the node has no account"))?)
    }

    pub fn server_of(&self, capability: &Capability) -> Result<Server> {
        Ok(self
            .get(&capability.server)?
            .ok_or_else(|| braid_system::sqlite::DatabaseError::damaged(format!("{} has no server", capability.id)))?)
    }

    /// Changes a server, if it is still there.
    pub fn edit_server(&self, key: &str, edit: impl FnOnce(&mut Server)) -> Result<()> {
        let Some(mut server) = self.get(key)? else { return Ok(()) };
        edit(&mut server);
        self.put(&server)
    }

    /// Signs in or out. A server that has been signed out of is not ready until the next sign-in.
    pub fn set_sign_in(&self, server: &str, sign_in: Option<SignIn>) -> Result<()> {
        self.edit_server(server, |server| {
            server.sign_in = sign_in;
            server.asks_sign_in = true;
        })
    }

    /// What to call a caller who is no longer one of our people.
    pub fn former_name(&self, account: Id) -> Result<String> {
        let name = self.get::<Contact>(account)?.map(|contact| contact.name);
        Ok(format!("{} (removed)", name.unwrap_or_else(|| "a node".to_owned())))
    }
}
