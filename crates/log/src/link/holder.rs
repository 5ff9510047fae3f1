//! What a connected, long-running process does for the other processes on its store.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::sleep;

use super::folder::LinkFolder;
use super::messages::{Answer, Ask};
use crate::handle::SyncHandle;
use crate::job::Job;
use crate::progress::SyncProgress;

/// How often the folder is checked for asks, when nobody has been waiting lately.
const IDLE_POLL_INTERVAL: Duration = Duration::from_millis(25);
/// How often it is checked after an urgent ask, since more will follow.
const BUSY_POLL_INTERVAL: Duration = Duration::from_millis(1);
const STAYS_BUSY_FOR: Duration = Duration::from_secs(1);
/// A job is dropped once its follower has not asked about it for this long.
const JOB_KEPT_FOR: Duration = Duration::from_secs(2);
const TIDY_INTERVAL: Duration = Duration::from_secs(60);

/// Runs beside this process's own connection: it takes the link, and answers asks. The link is given up when that
/// connection ends, so that nobody waits for a holder that cannot help.
///
/// It returns only if another process holds the link and is running. This process should then follow that one.
pub(super) async fn serve(link: &LinkFolder, handle: &SyncHandle) {
    let mut lock = None;
    let mut followers = Followers::default();
    let mut last_tidied: Option<Instant> = None;

    loop {
        if lock.is_none() {
            lock = link.try_hold();
        }
        if lock.is_some() {
            link.clear_stalled();
        } else if link.has_working_holder() {
            return;
        }

        if let Some(progress) = handle.progress() {
            link.answer_asks(|ask| followers.answer(ask, &progress, handle));
        }
        followers.drop_abandoned_jobs();
        if last_tidied.is_none_or(|time| time.elapsed() > TIDY_INTERVAL) {
            link.remove_abandoned_messages();
            last_tidied = Some(Instant::now());
        }
        sleep(followers.poll_interval()).await;
    }
}

/// What the holder remembers between asks.
#[derive(Default)]
struct Followers {
    /// The jobs that it has taken on, by their follower and their number there.
    jobs: HashMap<(u64, u64), AcceptedJob>,
    last_urgent_ask: Option<Instant>,
}

struct AcceptedJob {
    job: Arc<Job>,
    last_asked: Instant,
}

impl Followers {
    fn poll_interval(&self) -> Duration {
        let is_busy = self.last_urgent_ask.is_some_and(|time| time.elapsed() < STAYS_BUSY_FOR);
        if is_busy { BUSY_POLL_INTERVAL } else { IDLE_POLL_INTERVAL }
    }

    /// Takes on those of the ask's jobs that are new, and reports on all of them.
    fn answer(&mut self, ask: Ask, progress: &SyncProgress, handle: &SyncHandle) -> Answer {
        if ask.is_urgent {
            self.last_urgent_ask = Some(Instant::now());
            // The follower may have put something in the outbox.
            handle.wake();
        }

        let mut outcomes = BTreeMap::new();
        for (number, kind) in ask.jobs {
            let accept = || AcceptedJob { job: handle.submit(kind), last_asked: Instant::now() };
            let accepted = self.jobs.entry((ask.follower, number)).or_insert_with(accept);
            accepted.last_asked = Instant::now();
            if let Some(outcome) = accepted.job.outcome() {
                outcomes.insert(number, outcome.clone());
            }
        }

        Answer {
            progress: progress.clone(),
            clock_offset_millis: handle.clock_offset().map(|offset| offset.as_millis() as i64),
            millis_since_advance: handle.time_since_advance().as_millis() as u64,
            outcomes,
        }
    }

    fn drop_abandoned_jobs(&mut self) {
        self.jobs.retain(|_, accepted| accepted.last_asked.elapsed() < JOB_KEPT_FOR);
    }
}
