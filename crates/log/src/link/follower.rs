//! Stands in for a connection: it passes this process's jobs to the holder, and shows the holder's progress as its own.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use jiff::SignedDuration;
use tokio::time::sleep;

use super::folder::LinkFolder;
use super::messages::{Answer, Ask};
use crate::handle::SyncHandle;
use crate::job::{Job, JobKind};
use crate::transport::git::FetchMarker;

/// The limits of a [`polling_pause`].
const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);
/// A pause is this part of the time that has been waited so far.
const PART_OF_WAIT_TO_PAUSE: u32 = 6;
/// How often a follower with nothing to wait for checks that the link is still held.
const IDLE_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Why a process has stopped following.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Parting {
    /// The holder has exited, or has lost its connection.
    HolderGone,
    /// The holder did not answer in time. It may be suspended, or waiting for the store.
    HolderStalled,
    /// This process cannot write to the store's folder.
    CannotAsk,
}

/// A process that syncs through the holder.
pub(super) struct Follower<'a> {
    pub link: &'a LinkFolder,
    pub handle: &'a SyncHandle,
    pub fetch_marker: Option<&'a FetchMarker>,
    /// How long to wait for each answer.
    pub answer_timeout: Duration,
    /// How often to ask when nothing is waiting, so as to notice a holder that has stalled.
    pub ping_interval: Duration,
}

/// A job that must end before the holder's progress counts as this process's own.
struct CatchUp {
    started: SystemTime,
    job: Arc<Job>,
}

impl Follower<'_> {
    /// Follows the holder for as long as it can.
    pub(super) async fn run(&self) -> Parting {
        let Err(parting) = self.ask_repeatedly().await;
        self.handle.record_reconnecting();

        if parting == Parting::HolderStalled && self.link.mark_stalled().is_err() {
            return Parting::CannotAsk;
        }
        parting
    }

    async fn ask_repeatedly(&self) -> Result<Infallible, Parting> {
        let follower = rand::random();
        // The holder's connection may have died without its knowing. So this process counts as online only when the
        // relay has answered since it began to follow, just as if it had connected for itself.
        let mut catch_up = (!self.handle.is_between_fetches()).then(|| self.start_catching_up());
        let was_stalled = self.link.is_stalled();

        let mut is_urgent = true;
        loop {
            let jobs = self.handle.unfinished_jobs();
            let kinds = jobs.iter().map(|job| (job.number, job.kind.clone())).collect();
            let answer = self.exchange(&Ask { follower, is_urgent, jobs: kinds }).await?;
            // What a git remote refused earlier it may take now, and catching up has the holder push again.
            if answer.progress.refusal.is_some() && self.handle.is_between_fetches() {
                catch_up = Some(self.start_catching_up());
            }
            self.publish(answer, &jobs, &mut catch_up);

            is_urgent = self.pause(was_stalled).await?;
        }
    }

    fn start_catching_up(&self) -> CatchUp {
        CatchUp { started: SystemTime::now(), job: self.handle.submit(JobKind::CatchUp) }
    }

    /// Posts an ask, and waits for its answer.
    async fn exchange(&self, ask: &Ask) -> Result<Answer, Parting> {
        let posted = self.link.post(ask).map_err(|_| Parting::CannotAsk)?;
        let started = Instant::now();
        loop {
            sleep(polling_pause(started)).await;
            if let Some(answer) = posted.take_answer() {
                return Ok(answer);
            }
            if !self.link.is_held() {
                return Err(Parting::HolderGone);
            }
            if started.elapsed() > self.answer_timeout {
                return Err(Parting::HolderStalled);
            }
        }
    }

    /// Shows an answer to the threads that are waiting.
    fn publish(&self, mut answer: Answer, jobs: &[Arc<Job>], catch_up: &mut Option<CatchUp>) {
        for job in jobs {
            if let Some(outcome) = answer.outcomes.remove(&job.number) {
                job.finish(outcome);
            }
        }

        self.handle.record_earlier_advance(Duration::from_millis(answer.millis_since_advance));
        self.handle.set_clock_offset(answer.clock_offset_millis.map(SignedDuration::from_millis));
        self.handle.set_has_holder(true);
        self.handle.record_contact();

        if let Some(finished) = catch_up.take_if(|catch_up| catch_up.job.outcome().is_some())
            && let Some(marker) = self.fetch_marker
        {
            marker.record(finished.started);
        }
        if catch_up.is_none() {
            self.handle.record_progress(answer.progress);
        }
    }

    /// Waits until there is a reason to ask again, and returns whether that is urgent.
    ///
    /// `was_stalled` says that the link was stalled from the start, so that another process is answering for the holder.
    async fn pause(&self, was_stalled: bool) -> Result<bool, Parting> {
        tokio::select! {
            () = self.handle.woken() => return Ok(true),
            () = sleep(polling_pause(self.handle.start_of_latest_wait())) => {}
        }
        let started = Instant::now();
        while started.elapsed() < self.ping_interval {
            if self.handle.is_awaited() {
                return Ok(true);
            }
            tokio::select! {
                () = self.handle.woken() => return Ok(true),
                () = sleep(IDLE_POLL_INTERVAL) => {}
            }
            if !self.link.is_held() {
                return Err(Parting::HolderGone);
            }
            // Another follower got no answer. If it has no network, it is waiting for this process to connect.
            if !was_stalled && self.link.is_stalled() {
                return Err(Parting::HolderStalled);
            }
        }
        Ok(false)
    }
}

/// How long to pause before looking again for an answer, or asking again, in a wait that began at `started`.
///
/// A long wait means a distant relay or a busy machine. Polling would then gain little, and take time from the holder.
fn polling_pause(started: Instant) -> Duration {
    (started.elapsed() / PART_OF_WAIT_TO_PAUSE).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)
}
