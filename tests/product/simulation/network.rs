//! A relay and its clients, joined by queues that a schedule empties, or spoils, a frame at a time.

use std::collections::VecDeque;
use std::fs;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use braid_core::{DocId, Header};
use braid_log::SyncProgress;
use braid_log::wire::{self, Reply};
use braid_relay::{Limits, Relay, Session, Storage};
use braid_tracker::store::{Store, StrandScope};
use braid_tracker::sync::{Replica, ReplicaConnection};
use tempfile::TempDir;
use tokio::runtime::Runtime;

pub struct Network {
    relay: Option<Arc<Relay>>,
    runtime: Runtime,
    stores: usize,
    home: TempDir,
}

/// One process on a store.
pub struct Node {
    pub folder: PathBuf,
    pub replica: Replica,
    pub standing: SyncProgress,
    wire: Option<Wire>,
}

struct Wire {
    link: ReplicaConnection,
    session: Session,
    up: VecDeque<Vec<u8>>,
    down: VecDeque<Vec<u8>>,
}

impl Network {
    pub fn new() -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
        // No schedule cuts the power, so waiting for a disk would only cost time.
        let home = TempDir::new_in("/dev/shm").or_else(|_| TempDir::new()).unwrap();
        let mut network = Self { relay: None, runtime, stores: 0, home };
        network.while_stopped(|_, _| ());
        network
    }

    pub fn back_up(&mut self) {
        self.while_stopped(|database, backup| fs::copy(database, backup).unwrap());
    }

    pub fn restore(&mut self) -> bool {
        self.while_stopped(|database, backup| fs::copy(backup, database).is_ok())
    }

    pub fn wipe(&mut self) -> bool {
        self.while_stopped(|database, _| fs::remove_file(database).is_ok())
    }

    fn while_stopped<T>(&mut self, act: impl FnOnce(&PathBuf, &PathBuf) -> T) -> T {
        let database = self.home.path().join("relay.db");
        self.relay = None;
        let outcome = act(&database, &self.home.path().join("backup.db"));
        let storage = self.runtime.block_on(Storage::open(database.to_str().unwrap(), |why| panic!("{why}")));
        // Entries are small, so that many batches span several.
        self.relay = Some(Relay::new(storage.unwrap(), Limits { entry_bytes: 2048, log_bytes: i64::MAX }));
        outcome
    }

    pub fn new_folder(&mut self) -> PathBuf {
        self.stores += 1;
        self.home.path().join(self.stores.to_string())
    }

    pub fn new_node(&mut self, header: Option<&Header>) -> Node {
        let folder = self.new_folder();
        Store::create(&folder, header).unwrap();
        self.open_node(folder)
    }

    pub fn open_node(&self, folder: PathBuf) -> Node {
        let store = Store::open(&folder).unwrap().without_waiting_for_disk().unwrap();
        let report = Arc::new(|warning: String| assert!(warning.contains("uploading"), "{warning}"));
        let replica =
            Replica::new(store, braid_tracker::sync::log_keys_of(&DocId::from_bytes([1; 32])), report).unwrap();
        Node { folder, replica, standing: SyncProgress::default(), wire: None }
    }

    pub fn connect(&self, node: &mut Node) {
        if node.wire.is_none() {
            let (session, greeting) = Session::start(self.relay.clone().unwrap());
            let Ok((Reply::Hello(hello), _)) = wire::decode(&greeting) else { panic!("no greeting") };
            let link = ReplicaConnection::new("ws://127.0.0.1:1", hello);
            node.wire = Some(Wire { link, session, up: VecDeque::new(), down: VecDeque::new() });
            node.deliver_down(0);
        }
    }

    /// The relay takes some of a node's frames, and sends it what is new.
    pub fn deliver_up(&self, node: &mut Node, most: usize) {
        let Some(wire) = &mut node.wire else { return };
        let outcome = self.runtime.block_on(async {
            for frame in wire.up.drain(..most.min(wire.up.len())) {
                wire.down.extend(wire.session.answer(&frame).await?);
            }
            while let Some(page) = wire.session.next_page().await? {
                wire.down.extend(page);
            }
            Ok::<_, wire::Refused>(())
        });
        if let Err(refused) = outcome {
            // Only an append whose `open` was lost may be refused.
            assert_eq!(refused.code, wire::RefusalCode::Unauthorised);
            node.cut();
        }
    }

    /// Connects, and delivers everything until neither side has more to say.
    pub fn settle(&self, node: &mut Node) {
        self.connect(node);
        node.deliver_down(0);
        for _ in 0..1000 {
            self.deliver_up(node, usize::MAX);
            if node.wire.as_ref().is_none_or(|wire| wire.down.is_empty()) {
                return;
            }
            node.deliver_down(usize::MAX);
        }
        panic!("the link never came to rest");
    }
}

impl Node {
    pub fn deliver_down(&mut self, most: usize) {
        let Some(wire) = &mut self.wire else { return };
        let frames: Vec<_> = wire.down.drain(..most.min(wire.down.len())).collect();
        match wire.link.step(&mut self.replica, &frames) {
            Ok((out, standing)) => {
                wire.up.extend(out);
                self.standing = standing;
            }
            Err(error) => panic!("{error}"),
        }
    }

    /// Ends the connection, and with it the frames on their way. Returns whether there was one.
    pub fn cut(&mut self) -> bool {
        self.standing = SyncProgress::default();
        self.wire.take().is_some()
    }

    pub fn lose(&mut self, upward: bool) -> bool {
        self.queue(upward).and_then(VecDeque::pop_front).is_some()
    }

    pub fn repeat(&mut self, upward: bool) -> bool {
        self.queue(upward).and_then(|queue| queue.front().cloned().map(|frame| queue.push_back(frame))).is_some()
    }

    fn queue(&mut self, upward: bool) -> Option<&mut VecDeque<Vec<u8>>> {
        self.wire.as_mut().map(|wire| if upward { &mut wire.up } else { &mut wire.down })
    }

    pub fn export(&self) -> String {
        let mut export = String::new();
        let keep = |_: &[u8], json: &str| {
            export += json;
            Ok(ControlFlow::Continue(()))
        };
        self.replica.store.read(|store| store.scan_records(&StrandScope::AllById.into(), &[], keep)).unwrap();
        export
    }
}
