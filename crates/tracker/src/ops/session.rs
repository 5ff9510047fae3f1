//! An open skein. It gives each operation its transaction, its time and its author,
//! and with a sync server it catches up first and waits for confirmation after.

use std::sync::Arc;

use braid_base::error::{Result, UserError};
use braid_core::Header;
use braid_log::{SyncHandle, WarningSink, shared_time};
use schemars::JsonSchema;
use serde::Serialize;

use super::context::Caller;
use super::online::{OnlineSync, PendingConfirmation, SessionMode, StoreAccess};
use super::{Edit, Mutation, Query, View};
use crate::config::Config;
use crate::store::{Reader, Store, WaitIndicator};

pub struct Session {
    pub config: Config,
    /// Dropped before the store, so that the store's last connection is the durable one.
    online: Option<Arc<OnlineSync>>,
    store: Store,
    pace: SessionMode,
}

/// Opens more sessions on a skein, for work that must hold up no other. They share one connection to the relay.
#[derive(Clone)]
pub struct SessionOpener {
    config: Config,
    online: Option<Arc<OnlineSync>>,
    pace: SessionMode,
}

impl SessionOpener {
    pub fn open(&self) -> Result<Session> {
        let Self { config, online, pace } = self.clone();
        Ok(Session { store: Store::open(&config.store_folder)?, config, online, pace })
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
pub struct WithWarnings<T> {
    #[serde(flatten)]
    pub result: T,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}

impl<T> WithWarnings<T> {
    /// The result, once the warnings have been given.
    pub fn emit_warnings(self, report: &WarningSink) -> T {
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
pub struct PendingWrite<T> {
    result: T,
    warnings: Vec<String>,
    receipt: Option<PendingConfirmation>,
}

impl<T> PendingWrite<T> {
    pub fn try_map<U>(self, map: impl FnOnce(T) -> Result<U>) -> Result<PendingWrite<U>> {
        Ok(PendingWrite { result: map(self.result)?, warnings: self.warnings, receipt: self.receipt })
    }

    /// For a change whose standing with the relay is known already.
    pub(super) fn skip_confirmation(self) -> WithWarnings<T> {
        WithWarnings { result: self.result, warnings: self.warnings }
    }

    pub fn confirm(self) -> Result<Saved<T>> {
        let Self { result, mut warnings, receipt } = self;
        let sync = receipt.map_or(Ok(SyncStatus::Offline), |receipt| receipt.wait(&mut warnings))?;
        Ok(Saved { result, sync, warnings })
    }
}

/// Opens a skein's store. Where there is none and a sync server is set, it starts an empty one to fetch into.
pub(super) fn open_store(config: &Config) -> Result<Store> {
    if matches!(config.store_folder.try_exists(), Ok(false)) {
        if config.sync_server.is_none() {
            return Err(not_fetched_error(config));
        }
        Store::create(&config.store_folder, None)?;
    }
    Store::open(&config.store_folder)
}

pub(super) fn check_usable(config: &Config, store: &Reader<'_>) -> Result<()> {
    match store.seal()? {
        Some(seal) => Err(crate::sync::rotated_error(&crate::sync::log_keys_of(&config.doc_id.value), &seal)),
        None if store.is_fetched()? => Ok(()),
        None => Err(not_fetched_error(config)),
    }
}

/// Why the doc id in the settings is of no more use, if this machine knows that.
pub fn rotation_notice(config: &Config) -> Option<UserError> {
    let seal = Store::open(&config.store_folder).ok()?.read(|store| store.seal()).ok()??;
    Some(crate::sync::rotated_error(&crate::sync::log_keys_of(&config.doc_id.value), &seal))
}

pub(super) fn not_fetched_error(config: &Config) -> UserError {
    let error = UserError::new(format!("this skein has not been fetched yet into {}", config.store_folder.display()));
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
    pub fn open(config: Config, pace: SessionMode, report: WarningSink) -> Result<Self> {
        let store = open_store(&config)?;
        Ok(Self { online: OnlineSync::start(&config, pace, report)?.map(Arc::new), store, config, pace })
    }

    pub fn opener(&self) -> SessionOpener {
        SessionOpener { config: self.config.clone(), online: self.online.clone(), pace: self.pace }
    }

    /// Shows when an operation is waiting for another process or for the relay.
    pub fn wait_indicator(&self) -> &WaitIndicator {
        self.store.wait_indicator()
    }

    pub(super) fn online(&self) -> Option<&OnlineSync> {
        self.online.as_deref()
    }

    pub fn sync_handle(&self) -> Option<&SyncHandle> {
        self.online().map(OnlineSync::sync_handle)
    }

    pub fn read<T>(&self, read: impl FnOnce(&View<'_>) -> Result<T>) -> Result<T> {
        Ok(self.read_with_warnings(read)?.result)
    }

    pub fn read_with_warnings<T>(&self, read: impl FnOnce(&View<'_>) -> Result<T>) -> Result<WithWarnings<T>> {
        self.catch_up(StoreAccess::Read)?;
        let caller = Caller::new(&self.config, self.sync_handle(), self.pace);
        self.store.read(|store| {
            check_usable(&self.config, store)?;
            Ok(WithWarnings {
                result: read(&caller.view(store, shared_time(self.sync_handle())))?,
                warnings: caller.take_warnings(),
            })
        })
    }

    pub fn query<Q: Query>(&self, query: Q) -> Result<WithWarnings<Q::Output>> {
        self.read_with_warnings(|view| query.answer(view))
    }

    pub fn mutate<M: Mutation>(&mut self, mutation: M) -> Result<PendingWrite<M::Output>> {
        self.edit(|edit| mutation.apply(edit))
    }

    /// Runs one transaction.
    pub fn edit<T>(&mut self, apply: impl FnOnce(&mut Edit<'_, '_>) -> Result<T>) -> Result<PendingWrite<T>> {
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
    ) -> Result<PendingWrite<T>> {
        let author = self.config.author()?.value;
        self.catch_up(StoreAccess::Write)?;
        let caller = Caller::new(&self.config, self.online.as_deref().map(OnlineSync::sync_handle), self.pace);
        self.store.write(|store| {
            if let Some(header) = header {
                store.start_skein(header)?;
            }
            check_usable(&self.config, store)?;
            // The clock is read once the lock is held, so times follow the order of writes.
            let mut edit = Edit::new(store, &caller, &author)?;
            let result = apply(&mut edit)?;
            edit.finish()?;
            let warnings = caller.take_warnings();
            let revision = store.resulting_revision()?;
            Ok(PendingWrite {
                result,
                warnings,
                receipt: self.online.as_ref().map(|online| online.pending_confirmation(revision)),
            })
        })
    }

    pub(super) fn catch_up(&self, access: StoreAccess) -> Result<()> {
        self.online.as_ref().map_or(Ok(()), |online| online.catch_up(&self.store, access))
    }
}
