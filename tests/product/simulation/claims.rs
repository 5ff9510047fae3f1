//! The simulation's claims. Each is made as a command makes it: as a bid, which the process that holds the link sends.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use braid_core::{AddedClaim, ChangeStamp, ClaimKind, ClaimSlot, DocId, Lease};
use braid_log::{Job, JobKind, JobOutcome};
use braid_tracker::store::Reader;
use braid_tracker::sync::{encrypt_claim, log_keys_of};
use rand::RngExt;
use rand::rngs::StdRng;
use serde_json::Value;

use super::process::{DOC_ID_BYTES, Process};
use crate::generators::time_at;

/// A command that has made a bid, and waits to learn what became of it.
pub struct Contender {
    /// The folder of its store.
    pub folder: PathBuf,
    pub strand_id: &'static str,
    pub slot: i64,
    pub token: String,
    pub is_renewal: bool,
    pub job: Arc<Job>,
    /// Which of the logs that the store has followed the bid is for.
    epoch: u64,
}

/// What a contender is told.
#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Granted,
    Lost,
    /// The bid required the log to end where the store had read to, and it did not.
    Outdated,
    /// The store has gone over to another log.
    Undecided,
}

impl Contender {
    /// Bids for a strand that is free, or renews the claim that this store has on it. `None` if it can do neither, or
    /// if the log may lack a change that the bid would depend on.
    pub fn bid(holder: &Process, strand_id: &'static str, number: usize, random: &mut StdRng) -> Option<Self> {
        let bid = holder.replica.store.read(|reader| {
            let Some((strand, claims)) = reader.strand_and_claims(strand_id)? else {
                return Ok(None);
            };
            let author = author_at(&holder.folder);
            let how = match claims.current_lease() {
                None => ClaimKind::Claimed,
                Some(lease) if lease.holder == author => ClaimKind::Renewed,
                Some(_) => return Ok(None),
            };
            let (epoch, applied_seq) = epoch_and_position(reader);
            if strand.is_closed() || epoch == 0 || reader.oldest_unconfirmed_revision()?.is_some() {
                return Ok(None);
            }

            let time = time_at(number as i64);
            let stamp = ChangeStamp { author: &author, agent: None, time: &time, random: random.random() };
            let lease = Lease { holder: author.clone(), agent: None, until: None, how };
            let document = reader.document(strand_id)?.unwrap();
            let AddedClaim { token, slot, update } =
                document.add_claim(&format!("bid-{number}."), &lease, ClaimSlot::GrantedNext, &stamp)?;

            let doc_id = DocId::from_bytes(DOC_ID_BYTES);
            let entry = encrypt_claim(&log_keys_of(&doc_id), &doc_id, strand_id, document.generation(), slot, &update)?;
            // A command that has not waited to catch up says where the log must end.
            let has_waited = holder.progress.caught_up && random.random_bool(0.5);
            let head = if has_waited { None } else { Some(applied_seq) };
            let job = Arc::new(Job::new(JobKind::Append { entry, epoch, head }, 0));

            let is_renewal = how == ClaimKind::Renewed;
            Ok(Some(Self { folder: holder.folder.clone(), strand_id, slot, token, is_renewal, job, epoch }))
        });
        bid.unwrap()
    }

    /// What the contender is told, by the rules of `spec/protocol.md`. `None` if it must go on waiting.
    ///
    /// `process` is any process on its store.
    pub fn verdict(&self, process: &Process) -> Option<Verdict> {
        let seq = match self.job.outcome()? {
            JobOutcome::Appended(seq) | JobOutcome::IdTaken(seq) => *seq,
            JobOutcome::HeadMoved => return Some(Verdict::Outdated),
            JobOutcome::Refused(_) => return Some(Verdict::Undecided),
            JobOutcome::CaughtUp => panic!("a bid was answered as if it were a catch-up"),
        };

        let verdict = process.replica.store.read(|reader| {
            let (epoch, applied_seq) = epoch_and_position(reader);
            if epoch != self.epoch {
                return Ok(Some(Verdict::Undecided));
            }
            if applied_seq < seq {
                return Ok(None);
            }

            let (_strand, claims) = reader.strand_and_claims(self.strand_id)?.unwrap();
            assert!(claims.next_slot() > self.slot, "the entry that has the slot was read, but not its claim");
            let is_in_force = claims.in_force().is_some_and(|(token, _)| *token == self.token);
            Ok(Some(if is_in_force { Verdict::Granted } else { Verdict::Lost }))
        });
        verdict.unwrap()
    }
}

/// Each store has an author of its own.
fn author_at(folder: &Path) -> String {
    format!("author-{}", folder.file_name().unwrap().display())
}

/// Which log the store follows, and the number of the last entry that it has applied.
fn epoch_and_position(reader: &Reader<'_>) -> (u64, i64) {
    let cursor: Value = reader.sync_cursor().unwrap();
    (cursor["epoch"].as_u64().unwrap_or(0), cursor["at"]["seq"].as_i64().unwrap_or(0))
}
