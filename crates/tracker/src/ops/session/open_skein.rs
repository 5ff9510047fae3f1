//! The [`Session`] itself, and the [`SessionOpener`] that makes more of them.

use std::sync::Arc;

use braid_base::error::Result;
use braid_core::Header;
use braid_log::{SyncHandle, WarningSink, shared_time};

use super::pending_write::PendingWrite;
use super::results::WithWarnings;
use super::usable_store::{check_usable, open_store};
use crate::config::Config;
use crate::ops::context::{Caller, Edit, View};
use crate::ops::online::{OnlineSync, SessionMode, StoreAccess};
use crate::ops::operation::{Mutation, Query};
use crate::store::{Store, WaitIndicator};

/// An open skein: its settings, its store, and the thread that syncs it if it has one.
pub struct Session {
    /// The settings that the session was opened with.
    pub config: Config,
    /// This is declared before the store so that it is dropped first. The sync thread's connection does not wait for
    /// the disk, and the last connection to close must be one that does.
    online: Option<Arc<OnlineSync>>,
    store: Store,
    mode: SessionMode,
}

impl Session {
    /// Opens the store and starts syncing. Warnings that belong to no one operation go to `report`.
    pub fn open(config: Config, mode: SessionMode, report: WarningSink) -> Result<Self> {
        let store = open_store(&config)?;
        let online = OnlineSync::start(&config, mode, report)?;
        Ok(Self { config, online: online.map(Arc::new), store, mode })
    }

    /// Runs a query.
    pub fn query<Q: Query>(&self, query: Q) -> Result<WithWarnings<Q::Output>> {
        self.read_with_warnings(|view| query.answer(view))
    }

    /// Runs a mutation. Its changes are on disk when this returns.
    pub fn mutate<M: Mutation>(&mut self, mutation: M) -> Result<PendingWrite<M::Output>> {
        self.edit(|edit| mutation.apply(edit))
    }

    /// As [`Session::read_with_warnings`], for a caller that has no use for the warnings.
    pub fn read<T>(&self, read: impl FnOnce(&View<'_>) -> Result<T>) -> Result<T> {
        Ok(self.read_with_warnings(read)?.result)
    }

    /// Runs `read` on one consistent state of the skein.
    pub fn read_with_warnings<T>(&self, read: impl FnOnce(&View<'_>) -> Result<T>) -> Result<WithWarnings<T>> {
        self.catch_up(StoreAccess::Read)?;
        self.read_without_catching_up(read)
    }

    /// As [`Session::read_with_warnings`], on the store as it is.
    pub(in crate::ops) fn read_without_catching_up<T>(
        &self,
        read: impl FnOnce(&View<'_>) -> Result<T>,
    ) -> Result<WithWarnings<T>> {
        let caller = Caller::new(&self.config, self.sync_handle(), self.mode);

        let result = self.store.read(|reader| {
            check_usable(&self.config, reader)?;
            let now = shared_time(self.sync_handle());
            read(&View::new(reader, &caller, now))
        })?;

        Ok(WithWarnings { result, warnings: caller.take_warnings() })
    }

    /// Runs `apply` in one write transaction. If it fails, nothing is saved.
    pub fn edit<T>(&mut self, apply: impl FnOnce(&mut Edit<'_, '_>) -> Result<T>) -> Result<PendingWrite<T>> {
        self.transact(None, apply)
    }

    /// As [`Session::edit`], for a store that holds no skein. The same transaction first starts one with this header.
    pub(crate) fn start_skein_and_edit<T>(
        &mut self,
        header: &Header,
        apply: impl FnOnce(&mut Edit<'_, '_>) -> Result<T>,
    ) -> Result<PendingWrite<T>> {
        self.transact(Some(header), apply)
    }

    /// Runs `apply` in one write transaction, and collects its warnings. With `new_header`, it first starts a skein in
    /// the empty store.
    fn transact<T>(
        &mut self,
        new_header: Option<&Header>,
        apply: impl FnOnce(&mut Edit<'_, '_>) -> Result<T>,
    ) -> Result<PendingWrite<T>> {
        // These two steps may be slow, so they come before the store is locked.
        let author = self.config.author()?.value;
        self.catch_up(StoreAccess::Write)?;

        let online = self.online.as_deref();
        let caller = Caller::new(&self.config, online.map(OnlineSync::sync_handle), self.mode);

        self.store.write(|writer| {
            if let Some(header) = new_header {
                writer.start_skein(header)?;
            }
            check_usable(&self.config, writer)?;

            let mut edit = Edit::new(writer, &caller, &author)?;
            let result = apply(&mut edit)?;
            edit.finish()?;

            let revision = writer.resulting_revision()?;
            let confirmation = online.map(|online| online.pending_confirmation(revision));
            Ok(PendingWrite { result, warnings: caller.take_warnings(), confirmation })
        })
    }

    /// Waits for the store to catch up with the relay's log. Only the first call waits, and being offline is no error.
    pub(in crate::ops) fn catch_up(&self, access: StoreAccess) -> Result<()> {
        match &self.online {
            Some(online) => online.catch_up(&self.store, access),
            None => Ok(()),
        }
    }

    /// Whether the store holds a skein, and is not just an empty one that waits for its first sync.
    pub(crate) fn is_fetched(&self) -> Result<bool> {
        self.store.read(|reader| reader.is_fetched())
    }

    pub(in crate::ops) fn online(&self) -> Option<&OnlineSync> {
        self.online.as_deref()
    }

    /// The state of the connection to the relay. `None` if the session has no sync thread.
    pub fn sync_handle(&self) -> Option<&SyncHandle> {
        self.online().map(OnlineSync::sync_handle)
    }

    /// Shows other threads when an operation is waiting for another process or for the relay.
    pub fn wait_indicator(&self) -> &WaitIndicator {
        self.store.wait_indicator()
    }

    /// The means to open more sessions on this skein.
    pub fn opener(&self) -> SessionOpener {
        SessionOpener { config: self.config.clone(), online: self.online.clone(), mode: self.mode }
    }
}

/// Opens more sessions on a skein, so that slow work need not hold up other calls.
#[derive(Clone)]
pub struct SessionOpener {
    config: Config,
    online: Option<Arc<OnlineSync>>,
    mode: SessionMode,
}

impl SessionOpener {
    /// Opens a session with its own connection to the store. It shares the first session's connection to the relay.
    pub fn open(&self) -> Result<Session> {
        let store = Store::open(&self.config.store_folder)?;
        Ok(Session { config: self.config.clone(), online: self.online.clone(), store, mode: self.mode })
    }
}
