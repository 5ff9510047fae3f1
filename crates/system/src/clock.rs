//! This machine's wall clock.

use jiff::{SignedDuration, Timestamp};

/// The time since the start of 1970, in UTC.
pub fn now() -> SignedDuration {
    Timestamp::now().as_duration()
}
