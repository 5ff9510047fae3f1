//! How far this machine's clock is from the relay's, going by the `Date` header of its answer to the handshake.

use jiff::SignedDuration;
use jiff::fmt::rfc2822::DateTimeParser;

/// `Date` counts whole seconds, and servers cache it for about one more.
const UNCERTAINTY: SignedDuration = SignedDuration::from_secs(2);

/// What to add to this machine's time to get the relay's. `None` if the header is not a date.
///
/// The relay wrote the header at some moment between `asked_at` and `answered_at`, which are by this machine's clock.
/// If the date falls in that span, give or take `UNCERTAINTY`, the clocks are taken to agree and the offset is zero.
pub(super) fn clock_offset(
    date_header: &str,
    asked_at: SignedDuration,
    answered_at: SignedDuration,
) -> Option<SignedDuration> {
    let relay_time = DateTimeParser::new().parse_timestamp(date_header).ok()?.as_duration();

    let clocks_may_agree = asked_at - UNCERTAINTY <= relay_time && relay_time <= answered_at + UNCERTAINTY;
    if clocks_may_agree {
        return Some(SignedDuration::ZERO);
    }
    Some(relay_time - answered_at)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The offset in seconds, if the relay's clock said 3600 during a handshake between these two times.
    fn offset_in_seconds(asked_at: i64, answered_at: i64) -> i64 {
        let asked_at = SignedDuration::from_secs(asked_at);
        let answered_at = SignedDuration::from_secs(answered_at);
        clock_offset("Thu, 01 Jan 1970 01:00:00 GMT", asked_at, answered_at).unwrap().as_secs()
    }

    #[test]
    fn only_a_difference_that_the_handshake_cannot_explain_counts() {
        assert_eq!(offset_in_seconds(3601, 3601), 0);
        assert_eq!(offset_in_seconds(3500, 3700), 0);
        assert_eq!(offset_in_seconds(7200, 7200), -3600);
        assert_eq!(offset_in_seconds(0, 0), 3600);
    }

    #[test]
    fn a_header_that_is_not_a_date_gives_no_offset() {
        assert_eq!(clock_offset("soon", SignedDuration::ZERO, SignedDuration::ZERO), None);
    }
}
