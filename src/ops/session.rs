//! An open skein. It gives each operation its transaction, its time and its author.

use std::cell::OnceCell;

use schemars::JsonSchema;
use serde::Serialize;

use super::{Edit, Mutation, Query, View};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::skein::Instant;
use crate::store::Store;

pub struct Session {
    pub config: Config,
    store: Store,
    author: OnceCell<Result<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SyncStatus {
    Confirmed,
    #[expect(dead_code, reason = "part of the published result, though no relay is spoken to")]
    Unconfirmed,
    Offline,
}

/// A mutation's result, with how far the change has got.
#[derive(Serialize, JsonSchema)]
pub struct Saved<T> {
    #[serde(flatten)]
    pub result: T,
    pub sync: SyncStatus,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

pub fn now() -> Instant {
    jiff::Timestamp::now().as_duration()
}

impl Session {
    pub fn open(config: Config) -> Result<Self> {
        if matches!(config.store.try_exists(), Ok(false)) {
            let store = config.store.display();
            return Err(Error::new(format!("this skein has not been fetched yet: there is no store at {store}"))
                .hint("copy that folder from a machine that has the skein, or set BRAID_DATA_DIR to where it is"));
        }
        Ok(Self { store: Store::open(&config.store)?, config, author: OnceCell::new() })
    }

    pub fn author(&self) -> Result<&str> {
        let author = self.author.get_or_init(|| Ok(self.config.author()?.value));
        author.as_deref().map_err(Error::clone)
    }

    pub fn view<T>(&self, read: impl FnOnce(&View<'_>) -> Result<T>) -> Result<T> {
        self.store.read(|store| read(&View { store, doc_id: &self.config.doc_id.value, now: now() }))
    }

    pub fn query<Q: Query>(&self, query: Q) -> Result<Q::Output> {
        self.view(|view| query.answer(view))
    }

    pub fn mutate<M: Mutation>(&mut self, mutation: M) -> Result<Saved<M::Output>> {
        let author = self.author()?.to_owned();
        self.store.write(|store| {
            // The clock is read once the lock is held, so times follow the order of writes.
            let mut edit = Edit::new(store, &self.config.doc_id.value, &author, now())?;
            let result = mutation.apply(&mut edit)?;
            Ok(Saved { result, sync: SyncStatus::Offline, warnings: edit.into_warnings() })
        })
    }
}
