//! One run of the simulation: random actions from a seed, with checks after each and at the end.

use std::collections::BTreeSet;
use std::sync::Arc;

use braid_core::Header;
use braid_log::{Job, JobKind};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::claims::{Contender, Verdict};
use super::network::Network;
use super::process::{Direction, Process};
use super::server::{ServerKind, Upheaval};
use super::writes::RandomWrite;
use crate::generators::{IDS, time_at};
use crate::support::PushStage;

const REPLICA_COUNT: usize = 5;
const ACTION_COUNT: usize = 120;

/// What a schedule can do next. All but `KillHolder` and the last three are done to a process that is picked at random.
#[derive(Clone, Copy)]
enum Action {
    Write,
    Claim,
    CatchUp,
    KillHolder,
    DeliverToRelay,
    DeliverToReplica,
    Settle,
    Connect,
    Disconnect,
    LoseFrame(Direction),
    RepeatFrame(Direction),
    KillInPush,
    Crash,
    CopyStore,
    ShareStore,
    BackUpRelay,
    RestoreRelay,
    WipeRelay,
}

/// Each action, with how often it is chosen compared with the others.
const ACTION_WEIGHTS: [(Action, u32); 15] = [
    (Action::Write, 22),
    (Action::Claim, 14),
    (Action::CatchUp, 3),
    (Action::KillHolder, 3),
    (Action::DeliverToRelay, 24),
    (Action::DeliverToReplica, 24),
    (Action::Settle, 10),
    (Action::Connect, 5),
    (Action::Disconnect, 3),
    (Action::Crash, 2),
    (Action::CopyStore, 1),
    (Action::ShareStore, 1),
    (Action::BackUpRelay, 2),
    (Action::RestoreRelay, 1),
    (Action::WipeRelay, 1),
];

/// The faults that only one kind of server has, in the same form.
const RELAY_FAULT_WEIGHTS: [(Action, u32); 4] = [
    (Action::LoseFrame(Direction::ToRelay), 1),
    (Action::LoseFrame(Direction::ToReplica), 1),
    (Action::RepeatFrame(Direction::ToRelay), 1),
    (Action::RepeatFrame(Direction::ToReplica), 1),
];
const GIT_FAULT_WEIGHTS: [(Action, u32); 1] = [(Action::KillInPush, 10)];

/// Something that the schedules, taken together, must have made happen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    WriteConfirmed,
    WriteTookSeveralEntries,
    ClaimGranted,
    RenewalGranted,
    ClaimLost,
    BidOutdated,
    HolderDiedWithBid,
    ClaimGrantedAfterHolderDied,
    ConnectionCut,
    FrameLost,
    FrameRepeated,
    KilledInPush(PushStage),
    ProcessCrashed,
    StoreCopied,
    StoreShared,
    RelayRestored,
    RelayWiped,
}

impl Event {
    /// All that can happen with this kind of server.
    pub fn all_with(kind: ServerKind) -> BTreeSet<Self> {
        let mut events = BTreeSet::from([
            Self::WriteConfirmed,
            Self::ClaimGranted,
            Self::RenewalGranted,
            Self::ClaimLost,
            Self::BidOutdated,
            Self::HolderDiedWithBid,
            Self::ClaimGrantedAfterHolderDied,
            Self::ConnectionCut,
            Self::ProcessCrashed,
            Self::StoreCopied,
            Self::StoreShared,
            Self::RelayRestored,
            Self::RelayWiped,
        ]);
        match kind {
            ServerKind::Relay => events.extend([Self::WriteTookSeveralEntries, Self::FrameLost, Self::FrameRepeated]),
            ServerKind::Git => events.extend(PushStage::ALL.map(Self::KilledInPush)),
        }
        events
    }
}

#[derive(Debug)]
struct UnconfirmedWrite {
    /// The index of the process whose store has it.
    process: usize,
    revision: i64,
    marker: String,
}

pub struct Schedule {
    kind: ServerKind,
    seed: u64,
    random: StdRng,
    processes: Vec<Process>,
    /// A replica that never writes, so it has only what the relay has. It is replaced whenever the relay is restarted.
    witness: Process,
    network: Network,
    /// The marker of every write so far. A marker is a unique text that the write leaves in a comment.
    markers: Vec<String>,
    unconfirmed: Vec<UnconfirmedWrite>,
    bid_count: usize,
    contenders: Vec<Contender>,
    /// The tokens of the bids that were passed on from a holder that died.
    orphaned_bids: BTreeSet<String>,
    /// The strand and slot of each claim that has been granted since the relay last lost entries.
    granted_slots: BTreeSet<(&'static str, i64)>,
    events: BTreeSet<Event>,
}

impl Schedule {
    pub fn new(kind: ServerKind, seed: u64) -> Self {
        let mut network = Network::new(kind);
        let header = Header { name: "test".into(), id_prefix: "br".parse().unwrap(), created_at: time_at(0) };
        let mut processes = vec![network.start_on_new_store(Some(&header))];
        while processes.len() < REPLICA_COUNT {
            processes.push(network.start_on_new_store(None));
        }
        let witness = network.start_on_new_store(None);

        Self {
            kind,
            seed,
            random: StdRng::seed_from_u64(seed),
            processes,
            witness,
            network,
            markers: Vec::new(),
            unconfirmed: Vec::new(),
            bid_count: 0,
            contenders: Vec::new(),
            orphaned_bids: BTreeSet::new(),
            granted_slots: BTreeSet::new(),
            events: BTreeSet::new(),
        }
    }

    /// Runs the schedule and its checks, and returns what happened in it.
    pub fn run(mut self) -> BTreeSet<Event> {
        let actions = match self.kind {
            ServerKind::Relay => [ACTION_WEIGHTS.as_slice(), &RELAY_FAULT_WEIGHTS].concat(),
            ServerKind::Git => [ACTION_WEIGHTS.as_slice(), &GIT_FAULT_WEIGHTS].concat(),
        };
        for _ in 0..ACTION_COUNT {
            let (action, _weight) = *actions.choose_weighted(&mut self.random, |(_, weight)| *weight).unwrap();
            let process_index = self.random.random_range(0..self.processes.len());
            self.perform(action, process_index);
            self.check_confirmed_writes_are_in_log();
            self.check_decided_claims();
        }

        self.sync_without_faults();
        self.check_confirmed_writes_are_in_log();
        assert!(self.unconfirmed.is_empty(), "seed {}: never confirmed: {:?}", self.seed, self.unconfirmed);
        self.check_decided_claims();
        assert!(self.contenders.is_empty(), "seed {}: a bid was never answered", self.seed);
        self.check_all_agree_and_have_every_write();
        self.events
    }

    /// Performs one action. If it causes a fault, that is recorded in `events`.
    fn perform(&mut self, action: Action, process_index: usize) {
        let process = &mut self.processes[process_index];
        match action {
            Action::Write => self.write(process_index),
            Action::Claim => self.claim(process_index),
            Action::CatchUp => process.accept_job(Arc::new(Job::new(JobKind::CatchUp, 0))),
            Action::KillHolder => self.kill_a_holder(),
            Action::DeliverToRelay => self.network.deliver_to_relay(process, self.random.random_range(1..8)),
            Action::DeliverToReplica => process.deliver_to_replica(self.random.random_range(1..8)),
            Action::Settle => self.network.settle(process),
            Action::Connect => self.network.connect(process),
            Action::Disconnect => {
                if process.is_connected() {
                    process.disconnect();
                    self.events.insert(Event::ConnectionCut);
                }
            }
            Action::LoseFrame(direction) => {
                if let Some(frames) = process.frames_in_flight(direction) {
                    frames.pop_front();
                    self.events.insert(Event::FrameLost);
                }
            }
            Action::RepeatFrame(direction) => {
                if let Some(frames) = process.frames_in_flight(direction) {
                    frames.push_back(frames[0].clone());
                    self.events.insert(Event::FrameRepeated);
                }
            }
            Action::KillInPush => {
                let stage = *PushStage::ALL.choose(&mut self.random).unwrap();
                if self.network.interrupt_push(process, stage) {
                    self.replace_process(process_index);
                    self.events.insert(Event::KilledInPush(stage));
                }
            }
            Action::Crash => {
                self.replace_process(process_index);
                self.events.insert(Event::ProcessCrashed);
            }
            Action::CopyStore => {
                let on_copy = self.network.start_on_copy_of(&process.folder);
                self.processes.push(on_copy);
                self.events.insert(Event::StoreCopied);
            }
            Action::ShareStore => {
                let on_same_store = Process::start(process.folder.clone());
                self.processes.push(on_same_store);
                self.events.insert(Event::StoreShared);
            }
            Action::BackUpRelay => self.restart_relay(Upheaval::BackUp),
            Action::RestoreRelay => {
                if self.network.server.has_backup() {
                    self.restart_relay(Upheaval::Restore);
                    self.forget_claims();
                    self.events.insert(Event::RelayRestored);
                }
            }
            Action::WipeRelay => {
                self.restart_relay(Upheaval::Wipe);
                self.forget_claims();
                self.events.insert(Event::RelayWiped);
            }
        }
    }

    /// Commits a random write to one process's store, and remembers it as not yet confirmed.
    fn write(&mut self, process_index: usize) {
        let process = &mut self.processes[process_index];
        let write = RandomWrite::new(self.markers.len(), &mut self.random);
        let revision = write.commit(&process.folder, &mut self.random);
        process.poll();

        // Only the relay's entries are made small.
        if write.takes_several_entries() && self.kind == ServerKind::Relay {
            self.events.insert(Event::WriteTookSeveralEntries);
        }
        self.unconfirmed.push(UnconfirmedWrite { process: process_index, revision, marker: write.marker.clone() });
        self.markers.push(write.marker);
    }

    /// Has a command bid for a random strand, with this process as the holder of its link.
    fn claim(&mut self, process_index: usize) {
        let holder = &mut self.processes[process_index];
        if self.random.random_bool(0.5) {
            self.network.settle(holder);
        }
        // Bids are for only two of the strands, so that many have rivals.
        let strand_id = IDS[..2].choose(&mut self.random).unwrap();
        self.bid_count += 1;
        if let Some(contender) = Contender::bid(holder, strand_id, self.bid_count, &mut self.random) {
            holder.accept_job(contender.job.clone());
            self.contenders.push(contender);
        }
    }

    /// Kills a process that has a bid to send or to hear about. What it has sent may still reach the relay.
    fn kill_a_holder(&mut self) {
        let has_bid =
            |process: &Process| process.unfinished_jobs().iter().any(|job| matches!(job.kind, JobKind::Append { .. }));
        let Some(process_index) = self.processes.iter().position(has_bid) else {
            return;
        };
        self.network.deliver_to_relay(&mut self.processes[process_index], self.random.random_range(0..4));
        self.replace_process(process_index);
        self.events.insert(Event::HolderDiedWithBid);
    }

    /// Kills a process and starts another on its store, which the commands that were waiting give their jobs to.
    fn replace_process(&mut self, process_index: usize) {
        let process = &mut self.processes[process_index];
        let jobs = process.unfinished_jobs();
        *process = Process::start(process.folder.clone());

        for job in jobs {
            let owners = self.contenders.iter().filter(|contender| Arc::ptr_eq(&contender.job, &job));
            self.orphaned_bids.extend(owners.map(|contender| contender.token.clone()));
            process.accept_job(job);
        }
    }

    /// A relay that has lost entries may grant a slot again. Commands that were waiting for it have given up.
    fn forget_claims(&mut self) {
        self.granted_slots.clear();
        self.contenders.clear();
        for process in &mut self.processes {
            process.drop_jobs();
        }
    }

    /// Finds the contenders that have had their answer since the last call, and checks those that were granted a claim.
    fn check_decided_claims(&mut self) {
        for contender in std::mem::take(&mut self.contenders) {
            let process = self.processes.iter().find(|process| process.folder == contender.folder).unwrap();
            match contender.verdict(process) {
                None => self.contenders.push(contender),
                Some(Verdict::Granted) => self.check_granted_claim(&contender),
                Some(Verdict::Lost) => _ = self.events.insert(Event::ClaimLost),
                Some(Verdict::Outdated) => _ = self.events.insert(Event::BidOutdated),
                Some(Verdict::Undecided) => {}
            }
        }
    }

    /// Checks that nobody else was granted the claim's slot, and that the log has the claim.
    fn check_granted_claim(&mut self, winner: &Contender) {
        let Contender { strand_id, slot, token, .. } = winner;
        let is_only_winner = self.granted_slots.insert((strand_id, *slot));
        assert!(is_only_winner, "seed {}: slot {slot} of {strand_id} was granted twice", self.seed);

        self.network.settle(&mut self.witness);
        let history =
            self.witness.replica.store.read(|reader| Ok(reader.document(strand_id)?.unwrap().save()?)).unwrap();
        let is_in_log = memchr::memmem::find(&history, token.as_bytes()).is_some();
        assert!(is_in_log, "seed {}: {token} was granted, but is not in the log", self.seed);

        self.events.insert(if winner.is_renewal { Event::RenewalGranted } else { Event::ClaimGranted });
        if self.orphaned_bids.contains(token) {
            self.events.insert(Event::ClaimGrantedAfterHolderDied);
        }
    }

    /// Ends every connection, and restarts the relay in the given way.
    fn restart_relay(&mut self, upheaval: Upheaval) {
        self.disconnect_all();
        self.witness.disconnect();
        self.network.put_server_through(upheaval);
        self.witness = self.network.start_on_new_store(None);
    }

    fn disconnect_all(&mut self) {
        for process in &mut self.processes {
            process.disconnect();
        }
    }

    /// Finds the writes that have been confirmed since the last call. Checks that each is in the log, by syncing the
    /// witness and looking for the write's marker in its export.
    fn check_confirmed_writes_are_in_log(&mut self) {
        for write in std::mem::take(&mut self.unconfirmed) {
            if !self.processes[write.process].progress.is_confirmed(write.revision) {
                self.unconfirmed.push(write);
                continue;
            }

            self.network.settle(&mut self.witness);
            let is_in_log = self.witness.export().contains(&write.marker);
            assert!(is_in_log, "seed {}: {} was confirmed, but is not in the log", self.seed, write.marker);
            self.events.insert(Event::WriteConfirmed);
        }
    }

    /// Gives every process a new connection, on which it sends all that it has and then fetches what the others sent.
    fn sync_without_faults(&mut self) {
        self.disconnect_all();
        for _round in ["send", "fetch"] {
            for process in &mut self.processes {
                self.network.settle(process);
            }
        }
    }

    /// Checks that every replica, and a new one, has the same export and nothing left to send or apply. That export
    /// must have each write's marker exactly once.
    fn check_all_agree_and_have_every_write(&mut self) {
        let seed = self.seed;
        let mut newcomer = self.network.start_on_new_store(None);
        self.network.settle(&mut newcomer);
        let export = newcomer.export();

        for process in self.processes.iter().chain([&newcomer]) {
            assert_eq!(process.export(), export, "seed {seed}");
            let checked = process.replica.store.read(|reader| {
                assert!(reader.is_fetched()?, "seed {seed}");
                assert_eq!(reader.count_documents_with_pending_updates()?, 0, "seed {seed}");
                assert_eq!(reader.oldest_unconfirmed_revision()?, None, "seed {seed}");
                Ok(())
            });
            checked.unwrap();
        }
        for marker in &self.markers {
            let comment_count = export.matches(&format!(r#""text":"{marker}"#)).count();
            assert_eq!(comment_count, 1, "seed {seed}: {marker}");
        }
    }
}
