//! The simulation's server and the folders of its stores, and the delivery of frames between them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use braid_core::Header;
use braid_log::wire::RefusalCode;
use braid_log::{Job, JobKind};
use braid_tracker::store::Store;
use tempfile::TempDir;
use tokio::runtime::Runtime;

use super::process::{Direction, Process};
use super::server::{Server, ServerKind, Upheaval};
use crate::support::{PushStage, wait_until};

/// A connection that is still busy after this many exchanges is taken to be in an endless loop.
const MAX_EXCHANGES: usize = 1000;
const HELD_PUSH_POLL_INTERVAL: Duration = Duration::from_millis(2);

pub struct Network {
    pub server: Server,
    runtime: Runtime,
    store_count: usize,
    home: TempDir,
}

impl Network {
    pub fn new(kind: ServerKind) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        // No schedule cuts the power, so waiting for a disk would only cost time.
        let home = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
        let server = runtime.block_on(Server::start(kind, home.path()));
        Self { server, runtime, store_count: 0, home }
    }

    pub fn put_server_through(&mut self, upheaval: Upheaval) {
        self.runtime.block_on(self.server.go_through(upheaval));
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
        self.runtime.block_on(process.connect(&self.server));
    }

    /// Has the relay answer up to `max_frames` of a process's frames. A refusal ends the connection.
    pub fn deliver_to_relay(&self, process: &mut Process, max_frames: usize) {
        if let Err(refused) = self.runtime.block_on(process.deliver_to_relay(max_frames)) {
            // The only request that may be refused is an append whose `open` was lost.
            assert_eq!(refused.code, RefusalCode::Unauthorised);
            process.disconnect();
        }
    }

    /// Has a git remote take a process's frames. If they lead to a push, this ends the connection, and with it git, once
    /// the push has reached `stage`. Returns whether it did.
    pub fn interrupt_push(&self, process: &mut Process, stage: PushStage) -> bool {
        let Server::Git { remote, .. } = &self.server else {
            unreachable!("a relay takes no pushes");
        };
        remote.hold_next_push(stage);
        let is_held = async {
            while remote.held_push().is_none() {
                tokio::time::sleep(HELD_PUSH_POLL_INTERVAL).await;
            }
        };
        let was_held = self.runtime.block_on(async {
            tokio::select! {
                answered = process.deliver_to_relay(usize::MAX) => answered.map(|()| false).unwrap(),
                () = is_held => true,
            }
        });

        if was_held {
            process.disconnect();
            // The runtime drops the connection's task only when it next runs.
            self.runtime.block_on(tokio::task::yield_now());
            wait_until("git has ended", || remote.has_held_push_ended() && !remote.is_ref_locked());
        }
        remote.release();
        was_held
    }

    /// Connects a process, and delivers frames both ways until neither side has more to say.
    pub fn settle(&self, process: &mut Process) {
        // A git remote sends nothing unasked.
        if process.is_connected() && matches!(self.server, Server::Git { .. }) {
            process.accept_job(Arc::new(Job::new(JobKind::CatchUp, 0)));
        }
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
