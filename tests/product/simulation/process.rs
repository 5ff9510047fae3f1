//! One process that syncs a store. Its connection to the relay is a pair of queues, whose frames a schedule delivers,
//! loses or repeats.

use std::collections::VecDeque;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use braid_core::DocId;
use braid_log::wire::Refused;
use braid_log::{Job, ProtocolClient, SyncProgress};
use braid_tracker::store::{Store, StrandScope};
use braid_tracker::sync::{Replica, ReplicaConnection, log_keys_of};

use super::server::{Server, ServerEnd};

pub const DOC_ID_BYTES: [u8; 32] = [1; 32];

/// A replica, with its connection if it has one.
pub struct Process {
    /// The folder of its store, which other processes may share.
    pub folder: PathBuf,
    pub replica: Replica,
    /// What the replica last reported on its current connection.
    pub progress: SyncProgress,
    connection: Option<Connection>,
    /// What it has been asked to do as the holder of its store's link. Each new connection takes on the unfinished
    /// ones.
    jobs: Vec<Arc<Job>>,
}

/// Both ends of a connection, and the frames that are on their way between them.
struct Connection {
    replica_end: ReplicaConnection,
    relay_end: ServerEnd,
    to_relay: VecDeque<Vec<u8>>,
    to_replica: VecDeque<Vec<u8>>,
}

#[derive(Clone, Copy)]
pub enum Direction {
    ToRelay,
    ToReplica,
}

impl Process {
    /// Starts a process on a store that exists. It is not connected.
    pub fn start(folder: PathBuf) -> Self {
        let store = Store::open(&folder).unwrap().without_waiting_for_disk().unwrap();
        let keys = log_keys_of(&DocId::from_bytes(DOC_ID_BYTES));
        // The only warning to expect is that the relay has lost entries.
        let report = Arc::new(|warning: String| assert!(warning.contains("uploading"), "{warning}"));
        let replica = Replica::new(store, keys, report).unwrap();
        Self { folder, replica, progress: SyncProgress::default(), connection: None, jobs: Vec::new() }
    }

    pub fn is_connected(&self) -> bool {
        self.connection.is_some()
    }

    /// Makes a connection, unless there is one.
    pub async fn connect(&mut self, server: &Server) {
        if self.is_connected() {
            return;
        }
        let (relay_end, hello) = server.accept(&self.folder).await;
        let mut replica_end = self.replica.new_connection("ws://127.0.0.1:1", hello);
        for job in self.unfinished_jobs() {
            self.replica.accept_job(&mut replica_end, &job);
        }
        self.connection =
            Some(Connection { replica_end, relay_end, to_relay: VecDeque::new(), to_replica: VecDeque::new() });
        self.poll();
    }

    /// Takes on a job for another process on its store.
    pub fn accept_job(&mut self, job: Arc<Job>) {
        if let Some(connection) = &mut self.connection {
            self.replica.accept_job(&mut connection.replica_end, &job);
        }
        self.jobs.push(job);
        self.poll();
    }

    pub fn unfinished_jobs(&self) -> Vec<Arc<Job>> {
        self.jobs.iter().filter(|job| job.outcome().is_none()).cloned().collect()
    }

    /// Forgets its jobs, as when those who asked for them have given up.
    pub fn drop_jobs(&mut self) {
        self.jobs.clear();
    }

    /// Ends the connection, and with it the frames that are on their way.
    pub fn disconnect(&mut self) {
        self.connection = None;
        self.progress = SyncProgress::default();
    }

    /// Runs one step of the replica with no incoming frames, so that it queues whatever it has to send.
    pub fn poll(&mut self) {
        self.deliver_to_replica(0);
    }

    /// Gives the replica up to `max_frames` of the relay's frames in one step, and queues what it sends.
    pub fn deliver_to_replica(&mut self, max_frames: usize) {
        let Some(connection) = &mut self.connection else {
            return;
        };
        let frames = take_front(&mut connection.to_replica, max_frames);
        let step = self.replica.advance(&mut connection.replica_end, &frames).unwrap();
        connection.to_relay.extend(step.frames_to_send);
        self.progress = step.progress.unwrap_or_default();
    }

    /// Gives the relay up to `max_frames` of the replica's frames, and queues its answers and all the new entries.
    pub async fn deliver_to_relay(&mut self, max_frames: usize) -> Result<(), Refused> {
        let Some(connection) = &mut self.connection else {
            return Ok(());
        };
        let requests = take_front(&mut connection.to_relay, max_frames);
        connection.to_replica.extend(connection.relay_end.answer(requests).await?);
        Ok(())
    }

    /// The frames that are on their way in one direction. `None` if there are none.
    pub fn frames_in_flight(&mut self, direction: Direction) -> Option<&mut VecDeque<Vec<u8>>> {
        let connection = self.connection.as_mut()?;
        let queue = match direction {
            Direction::ToRelay => &mut connection.to_relay,
            Direction::ToReplica => &mut connection.to_replica,
        };
        if queue.is_empty() { None } else { Some(queue) }
    }

    /// The export lines of all the store's strands, in the order of their ids.
    pub fn export(&self) -> String {
        let mut export = String::new();
        let append_line = |_sort_key: &[u8], line: &str| {
            export.push_str(line);
            Ok(ControlFlow::Continue(()))
        };
        let all_strands = StrandScope::AllById.into();
        self.replica.store.read(|reader| reader.scan_records(&all_strands, &[], append_line)).unwrap();
        export
    }
}

/// Takes the first `max_frames` out of a queue, or all if it has fewer.
fn take_front(queue: &mut VecDeque<Vec<u8>>, max_frames: usize) -> Vec<Vec<u8>> {
    let count = max_frames.min(queue.len());
    queue.drain(..count).collect()
}
