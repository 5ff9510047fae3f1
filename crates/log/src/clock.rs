//! How far this machine's clock is from the relay's, going by the `Date` of its answer to the handshake.

use jiff::SignedDuration;
use jiff::fmt::rfc2822::DateTimeParser;

/// `Date` counts whole seconds, and servers cache it for about one more.
const UNCERTAINTY: SignedDuration = SignedDuration::from_secs(2);

/// What to add to this machine's time to get the relay's. It is zero unless the header
/// shows a difference. `asked` and `answered` are this machine's times around the handshake.
pub fn offset(date: &str, asked: SignedDuration, answered: SignedDuration) -> Option<SignedDuration> {
    let stamped = DateTimeParser::new().parse_timestamp(date).ok()?.as_duration();
    let least = stamped - answered;
    let most = stamped - asked;
    let is_explained = least - UNCERTAINTY <= SignedDuration::ZERO && SignedDuration::ZERO <= most + UNCERTAINTY;
    Some(if is_explained { SignedDuration::ZERO } else { least })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_difference_that_the_handshake_cannot_explain_counts() {
        let seconds = |asked, answered| {
            let [asked, answered] = [asked, answered].map(SignedDuration::from_secs);
            offset("Thu, 01 Jan 1970 01:00:00 GMT", asked, answered).map(|offset| offset.as_secs())
        };
        assert_eq!(seconds(3601, 3601), Some(0));
        assert_eq!(seconds(3500, 3700), Some(0));
        assert_eq!(seconds(7200, 7200), Some(-3600));
        assert_eq!(seconds(0, 0), Some(3600));
        assert_eq!(offset("soon", SignedDuration::ZERO, SignedDuration::ZERO), None);
    }
}
