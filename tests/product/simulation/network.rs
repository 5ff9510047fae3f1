//! The simulation's relay and the folders of its stores, all in one temporary folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use braid_core::Header;
use braid_log::wire::RefusalCode;
use braid_relay::{Limits, Relay, Storage};
use braid_tracker::store::Store;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::process::{Direction, Process};

/// Entries are small, so that many batches take several.
const LIMITS: Limits = Limits { max_entry_bytes: 2048, max_log_bytes: i64::MAX };
/// A connection that is still busy after this many exchanges is taken to be in an endless loop.
const MAX_EXCHANGES: usize = 1000;

pub struct Network {
    /// `None` while the relay is stopped.
    relay: Option<Arc<Relay>>,
    runtime: Runtime,
    store_count: usize,
    home: TempDir,
}

impl Network {
    pub fn new() -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        // No schedule cuts the power, so waiting for a disk would only cost time.
        let home = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
        let mut network = Self { relay: None, runtime, store_count: 0, home };
        network.start_relay();
        network
    }

    fn database_file(&self) -> PathBuf {
        self.home.path().join("relay.db")
    }

    fn backup_file(&self) -> PathBuf {
        self.home.path().join("backup.db")
    }

    fn start_relay(&mut self) {
        let database = self.database_file();
        let storage = self.runtime.block_on(Storage::open(database.to_str().unwrap())).unwrap();
        self.relay = Some(Relay::new(storage, LIMITS));
    }

    /// Stops the relay. Every process must have disconnected first, since a session keeps the database open.
    fn stop_relay(&mut self) {
        self.relay = None;
    }

    pub fn has_backup(&self) -> bool {
        self.backup_file().exists()
    }

    pub fn back_up_relay(&mut self) {
        self.stop_relay();
        fs::copy(self.database_file(), self.backup_file()).unwrap();
        self.start_relay();
    }

    /// Takes the relay back to its last backup. It keeps its id, and loses the entries that came later.
    pub fn restore_relay(&mut self) {
        self.stop_relay();
        fs::copy(self.backup_file(), self.database_file()).unwrap();
        self.start_relay();
    }

    /// Restarts the relay with a new id and no entries.
    pub fn wipe_relay(&mut self) {
        self.stop_relay();
        fs::remove_file(self.database_file()).unwrap();
        self.start_relay();
    }

    /// Starts a process on a new store. With a `header`, the store holds a new skein. With none, it is empty until it
    /// fetches the skein from the relay.
    pub fn start_on_new_store(&mut self, header: Option<&Header>) -> Process {
        let folder = self.next_store_folder();
        Store::create(&folder, header).unwrap();
        Process::start(folder)
    }

    /// Starts a process on a copy of a store's files.
    pub fn start_on_copy_of(&mut self, original: &Path) -> Process {
        let copy = self.next_store_folder();
        fs::create_dir(&copy).unwrap();
        for name in ["skein.db", "skein.db-wal"] {
            if original.join(name).exists() {
                fs::copy(original.join(name), copy.join(name)).unwrap();
            }
        }
        Process::start(copy)
    }

    fn next_store_folder(&mut self) -> PathBuf {
        self.store_count += 1;
        self.home.path().join(self.store_count.to_string())
    }

    pub fn connect(&self, process: &mut Process) {
        process.connect(self.relay.as_ref().unwrap());
    }

    /// Has the relay answer up to `max_frames` of a process's frames. A refusal ends the connection.
    pub fn deliver_to_relay(&self, process: &mut Process, max_frames: usize) {
        if let Err(refused) = self.runtime.block_on(process.deliver_to_relay(max_frames)) {
            // The only request that may be refused is an append whose `open` was lost.
            assert_eq!(refused.code, RefusalCode::Unauthorised);
            process.disconnect();
        }
    }

    /// Connects a process, and delivers frames both ways until neither side has more to say.
    pub fn settle(&self, process: &mut Process) {
        self.connect(process);
        process.poll();
        for _ in 0..MAX_EXCHANGES {
            self.deliver_to_relay(process, usize::MAX);
            if process.frames_in_flight(Direction::ToReplica).is_none() {
                return;
            }
            process.deliver_to_replica(usize::MAX);
        }
        panic!("the connection never came to rest");
    }
}
