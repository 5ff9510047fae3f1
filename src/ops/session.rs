//! An open skein. It gives each operation its transaction, its time and its author,
//! and with a sync server it catches up first and waits for confirmation after.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;

use super::context::Caller;
use super::online::{Access, Online, Pace, Receipt};
use super::{Edit, Mutation, Query, View};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::skein::Header;
use crate::store::{Reader, Store, Waiting};
use crate::sync::{Keys, Report, Watch, shared_time};

pub struct Session {
    pub config: Config,
    /// Dropped before the store, so that the store's last connection is the durable one.
    online: Option<Arc<Online>>,
    store: Store,
    pace: Pace,
}

/// Opens more sessions on a skein, for work that must hold up no other. They share one connection to the relay.
#[derive(Clone)]
pub struct Opener {
    config: Config,
    online: Option<Arc<Online>>,
    pace: Pace,
}

impl Opener {
    pub fn open(&self) -> Result<Session> {
        let Self { config, online, pace } = self.clone();
        Ok(Session { store: Store::open(&config.store)?, config, online, pace })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SyncStatus {
    Confirmed,
    Unconfirmed,
    Offline,
}

/// A query's result.
#[derive(Serialize, JsonSchema)]
pub struct Told<T> {
    #[serde(flatten)]
    pub result: T,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl<T> Told<T> {
    /// The result, once the warnings have been given.
    pub fn said(self, report: &Report) -> T {
        self.warnings.into_iter().for_each(&**report);
        self.result
    }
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

/// A change that is saved here. Waiting for the relay needs no session, and so holds up no other call.
pub struct Pending<T> {
    result: T,
    warnings: Vec<String>,
    receipt: Option<Receipt>,
}

impl<T> Pending<T> {
    pub fn try_map<U>(self, map: impl FnOnce(T) -> Result<U>) -> Result<Pending<U>> {
        Ok(Pending { result: map(self.result)?, warnings: self.warnings, receipt: self.receipt })
    }

    /// For a change whose standing with the relay is known already.
    pub(super) fn unconfirmed(self) -> Told<T> {
        Told { result: self.result, warnings: self.warnings }
    }

    pub fn confirm(self) -> Result<Saved<T>> {
        let Self { result, mut warnings, receipt } = self;
        let sync = receipt.map_or(Ok(SyncStatus::Offline), |receipt| receipt.redeem(&mut warnings))?;
        Ok(Saved { result, sync, warnings })
    }
}

/// Opens a skein's store. Where there is none and a sync server is set, it starts an empty one to fetch into.
pub(super) fn open_store(config: &Config) -> Result<Store> {
    if matches!(config.store.try_exists(), Ok(false)) {
        if config.sync_server.is_none() {
            return Err(unfetched(config));
        }
        Store::create(&config.store, None)?;
    }
    Store::open(&config.store)
}

pub(super) fn check_usable(config: &Config, store: &Reader<'_>) -> Result<()> {
    match store.seal()? {
        Some(seal) => Err(Keys::of(&config.doc_id.value).rotated(&seal)),
        None if store.is_fetched()? => Ok(()),
        None => Err(unfetched(config)),
    }
}

/// Why the doc id in the settings is of no more use, if this machine knows that.
pub fn rotation_notice(config: &Config) -> Option<Error> {
    let seal = Store::open(&config.store).ok()?.read(|store| store.seal()).ok()??;
    Some(Keys::of(&config.doc_id.value).rotated(&seal))
}

pub(super) fn unfetched(config: &Config) -> Error {
    let error = Error::new(format!("this skein has not been fetched yet into {}", config.store.display()));
    error.hint(match config.sync_server {
        Some(_) => {
            "run `braid sync` here, and on a machine that has the skein if the sync server lacks it; \
             if only a backup is left, take sync_server out of the settings and `braid import` it"
        }
        None => {
            "run `braid sync --server URL` with its sync server, or set BRAID_DATA_DIR to where its store is; \
             if the store is lost, `braid import` a backup"
        }
    })
}

impl Session {
    pub fn open(config: Config, pace: Pace, report: Report) -> Result<Self> {
        let store = open_store(&config)?;
        Ok(Self { online: Online::start(&config, pace, report)?.map(Arc::new), store, config, pace })
    }

    pub fn opener(&self) -> Opener {
        Opener { config: self.config.clone(), online: self.online.clone(), pace: self.pace }
    }

    /// Shows when an operation is waiting for another process or for the relay.
    pub fn waiting(&self) -> &Waiting {
        self.store.waiting()
    }

    pub(super) fn online(&self) -> Option<&Online> {
        self.online.as_deref()
    }

    pub fn watch(&self) -> Option<&Watch> {
        self.online().map(Online::watch)
    }

    pub fn view<T>(&self, read: impl FnOnce(&View<'_>) -> Result<T>) -> Result<T> {
        Ok(self.tell(read)?.result)
    }

    pub fn tell<T>(&self, read: impl FnOnce(&View<'_>) -> Result<T>) -> Result<Told<T>> {
        self.catch_up(Access::Read)?;
        let caller = Caller::new(&self.config, self.watch(), self.pace);
        self.store.read(|store| {
            check_usable(&self.config, store)?;
            Ok(Told { result: read(&caller.view(store, shared_time(self.watch())))?, warnings: caller.take_warnings() })
        })
    }

    pub fn query<Q: Query>(&self, query: Q) -> Result<Told<Q::Output>> {
        self.tell(|view| query.answer(view))
    }

    pub fn mutate<M: Mutation>(&mut self, mutation: M) -> Result<Pending<M::Output>> {
        self.edit(|edit| mutation.apply(edit))
    }

    /// Runs one transaction.
    pub fn edit<T>(&mut self, apply: impl FnOnce(&mut Edit<'_, '_>) -> Result<T>) -> Result<Pending<T>> {
        self.transact(None, apply)
    }

    pub(super) fn is_fetched(&self) -> Result<bool> {
        self.store.read(|store| store.is_fetched())
    }

    /// Runs one transaction, which first starts the skein under this header if the store has none.
    pub(super) fn transact<T>(
        &mut self,
        header: Option<&Header>,
        apply: impl FnOnce(&mut Edit<'_, '_>) -> Result<T>,
    ) -> Result<Pending<T>> {
        let author = self.config.author()?.value;
        self.catch_up(Access::Write)?;
        let caller = Caller::new(&self.config, self.online.as_deref().map(Online::watch), self.pace);
        self.store.write(|store| {
            if let Some(header) = header {
                store.start(header)?;
            }
            check_usable(&self.config, store)?;
            // The clock is read once the lock is held, so times follow the order of writes.
            let mut edit = Edit::new(store, &caller, &author)?;
            let result = apply(&mut edit)?;
            edit.finish()?;
            let warnings = caller.take_warnings();
            let revision = store.resulting_revision()?;
            Ok(Pending { result, warnings, receipt: self.online.as_ref().map(|online| online.receipt(revision)) })
        })
    }

    pub(super) fn catch_up(&self, access: Access) -> Result<()> {
        self.online.as_ref().map_or(Ok(()), |online| online.catch_up(&self.store, access))
    }
}
