//! Whether a strand can be worked on now, whoever asks. The answer is a [`Readiness`].

use crate::Instant;

/// Which of the `ready` and `blocked` listings a strand is in, if either.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readiness {
    /// It is awake, and has no blocker.
    Ready,
    /// It is awake, and has at least one blocker.
    Blocked,
    /// It is not awake: it is closed, or deferred, or has a status such as `blocked` that only an edit ends.
    Asleep,
}

impl Readiness {
    /// The readiness at `now` of a strand, given its [`awake_from`](crate::Strand::awake_from) and whether any of its
    /// edges leads to [a blocker](super::edges::is_blocker).
    pub fn of(awake_from: Option<Instant>, has_blockers: bool, now: Instant) -> Self {
        if !is_awake(awake_from, now) {
            Self::Asleep
        } else if has_blockers {
            Self::Blocked
        } else {
            Self::Ready
        }
    }
}

/// Whether a strand with this [`awake_from`](crate::Strand::awake_from) is awake at `now`.
pub fn is_awake(awake_from: Option<Instant>, now: Instant) -> bool {
    awake_from.is_some_and(|wake_time| wake_time <= now)
}
