//! What a store that has never met a relay reports on its first connection.

use std::sync::Arc;

use braid_core::DocId;
use braid_log::wire::{self, Chain, Closed, Hello, Hex, Opened, Reply};
use braid_log::{ProtocolClient, SyncProgress};
use tempfile::TempDir;

use super::ReplicaConnection;
use crate::store::Store;
use crate::sync::{Replica, log_keys_of};

/// A new store, and a connection on which the relay has sent only its greeting.
struct Fixture {
    replica: Replica,
    connection: ReplicaConnection,
    _folder: TempDir,
}

impl Fixture {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store_folder = folder.path().join("store");
        Store::create(&store_folder, None).unwrap();
        let store = Store::open(&store_folder).unwrap();
        let keys = log_keys_of(&DocId::from_bytes([1; 32]));
        let replica = Replica::new(store, keys, Arc::new(drop)).unwrap();

        let hello = Hello { relay: Hex([4; 16]), challenge: Hex([3; 32]), max_entry_bytes: 1 << 20 };
        let connection = replica.new_connection("ws://relay", hello);
        Self { replica, connection, _folder: folder }
    }

    fn receive(&mut self, frames: &[Vec<u8>]) -> Option<SyncProgress> {
        self.replica.advance(&mut self.connection, frames).unwrap().progress
    }

    /// Lets the connection take its first step, which needs no frame from the relay.
    fn ask_to_open_log(&mut self) -> Option<SyncProgress> {
        self.receive(&[])
    }

    /// Receives the relay's answer that the log is empty.
    fn receive_opened(&mut self, closed: Option<Closed>) -> Option<SyncProgress> {
        let log = self.replica.keys.address;
        let opened =
            Opened { log, agrees: true, after: 0, chain: Chain::START, head: 0, closed, relay: None, window: None };
        self.receive(&[wire::encode_frame(&Reply::Opened(opened), &[])])
    }
}

#[test]
fn a_greeting_alone_is_not_being_online() {
    let mut fixture = Fixture::new();

    assert!(fixture.ask_to_open_log().is_none());
    assert!(fixture.receive_opened(None).is_some());
}

/// Such a store's outbox is empty because it never kept one. That must not be taken as the relay having its changes.
#[test]
fn a_store_that_was_sealed_before_it_met_a_relay_confirms_nothing() {
    let mut fixture = Fixture::new();
    let any_seal = [2; 64];
    fixture.replica.store.write(|writer| writer.set_seal(&any_seal)).unwrap();

    fixture.ask_to_open_log();
    let progress = fixture.receive_opened(Some(Closed { id: Hex([2; 16]), sealed: true })).unwrap();

    assert!(progress.is_rotated);
    let first_revision = 0;
    assert!(!progress.is_confirmed(first_revision));
}
