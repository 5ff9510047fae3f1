//! Times. A [`Time`] keeps the spelling that it came with, so that an export gives back what was imported. To compare
//! two, use their [`Instant`]s.

use std::fmt;
use std::sync::LazyLock;

use braid_base::error::{Result, UserError};
use jiff::civil::{self, DateTime};
use jiff::fmt::temporal::Pieces;
use jiff::{SignedDuration, Span, SpanRelativeTo};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A point in time, as the time since 1970 began in UTC.
///
/// It is not a `jiff::Timestamp`, because that stops short of `9999-12-31`, which people use for "never".
/// A length of time has the same type, and is always written as `SignedDuration`.
pub type Instant = SignedDuration;

const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

/// RFC 3339, or a near miss: a space for the `T`, an offset with no colon, or no zone.
static NEARLY_RFC_3339: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"(?<date>\d{4}-\d\d-\d\d)";
    let clock = r"(?<clock>\d\d:\d\d:[0-5]\d(?:\.\d+)?|23:59:60)";
    let offset = r"(?<hours>[+-](?:[01]\d|2[0-3])):?(?<minutes>[0-5]\d)";
    let pattern = format!(r"(?i-u)^{date}(?<separator>[T ]){clock}(?:(?<utc>Z)|{offset})?$");
    Regex::new(&pattern).expect("a valid pattern")
});

/// A point in time, with the text that spells it. Two are equal only if they are spelled alike.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", description = "")]
pub struct Time {
    text: String,
    instant: Instant,
}

impl Time {
    /// The time in braid's own spelling: UTC, to the microsecond.
    pub fn at(instant: Instant) -> Result<Self> {
        match EPOCH.checked_add(instant) {
            // Reading the text back drops the nanoseconds from the instant too.
            Ok(utc) if utc.year() >= 0 => Self::try_from(format!("{utc:.6}Z")),
            _ => Err(UserError::new("the time is outside the years 0 to 9999")),
        }
    }

    /// The start of 1970, which stands in for a time that is not known.
    pub(crate) fn epoch() -> Self {
        Self { text: "1970-01-01T00:00:00.000000Z".to_owned(), instant: Instant::ZERO }
    }

    /// Reads a time from an imported file. A time with no zone is taken as UTC.
    ///
    /// Valid RFC 3339 keeps its spelling. A near miss, such as a space in place of the `T`, is corrected. Any other
    /// form, such as a date alone, is spelled as [`Time::at`] spells it.
    pub fn parse_imported(text: &str) -> Result<Self> {
        let Self { text, instant } = Self::try_from(text.trim().to_owned())?;
        match corrected_to_rfc_3339(&text) {
            Some(text) => Ok(Self { text, instant }),
            None => Self::at(instant),
        }
    }

    /// Reads the end of a deferral: RFC 3339, a date, or a span from `now` such as `7d`.
    pub fn parse_wake_time(text: &str, now: Instant) -> Result<Self> {
        let text = text.trim();
        match parse_date_or_zoned_time(text).or_else(|| parse_span_from(now, text)) {
            Some(instant) => Self::at(instant),
            None => Err(UserError::new(format!("cannot read {text:?} as a time to defer until"))
                .hint("give RFC 3339 (2026-07-01T09:00:00Z), a date (2026-07-01), or a span (36h, 7d, 2w)")),
        }
    }

    /// Reads a time to look back to: RFC 3339, a date, or a span before `now` such as `7d`.
    pub fn parse_past_time(text: &str, now: Instant) -> Result<Instant> {
        let text = text.trim();
        let span = text.strip_suffix(" ago").unwrap_or(text);
        let start_of_span = || now.checked_sub(parse_span_from(Instant::ZERO, span)?);
        parse_date_or_zoned_time(text).or_else(start_of_span).ok_or_else(|| {
            UserError::new(format!("cannot read {text:?} as a time"))
                .hint("give a span (30m, 24h, 7d, 2w), a date (2026-07-01), or RFC 3339 (2026-07-01T09:00:00Z)")
        })
    }

    /// Reads the length of a lease that starts `now`, and returns its end. The length `none` gives a lease with no end.
    pub fn parse_lease_end(text: &str, now: Instant) -> Result<Option<Self>> {
        let length = text.trim();
        if length.eq_ignore_ascii_case("none") {
            return Ok(None);
        }
        match parse_span_from(now, length) {
            Some(end) if end > now => Ok(Some(Self::at(end)?)),
            _ => {
                Err(UserError::new(format!("cannot read {text:?} as a lease"))
                    .hint("give a span (30m, 8h, 7d), or none"))
            }
        }
    }

    /// The time in UTC for people to read, as in `2026-07-01T09:00Z`.
    pub fn to_the_minute(&self) -> String {
        match Self::at(self.instant) {
            // The first 16 characters are the date, hour and minute.
            Ok(utc) => format!("{:.16}Z", utc.text),
            Err(_) => self.text.clone(),
        }
    }

    /// The point in time, whatever its spelling.
    pub fn instant(&self) -> Instant {
        self.instant
    }
}

impl TryFrom<String> for Time {
    type Error = UserError;

    fn try_from(text: String) -> Result<Self> {
        match Pieces::parse(&text).ok().and_then(instant_of) {
            Some(instant) => Ok(Self { text, instant }),
            None => Err(UserError::new(format!("cannot read {text:?} as a time"))
                .hint("write it in RFC 3339, like 2026-07-01T09:00:00Z")),
        }
    }
}

impl From<Time> for String {
    fn from(time: Time) -> Self {
        time.text
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

/// The text with as few changes as make it RFC 3339, or `None` if it is not even a near miss.
fn corrected_to_rfc_3339(text: &str) -> Option<String> {
    let parts = NEARLY_RFC_3339.captures(text)?;
    let separator = if &parts["separator"] == " " { "T" } else { &parts["separator"] };

    let mut corrected = [&parts["date"], separator, &parts["clock"]].concat();
    if let Some(hours) = parts.name("hours") {
        corrected.extend([hours.as_str(), ":", &parts["minutes"]]);
    } else if let Some(utc) = parts.name("utc") {
        corrected.push_str(utc.as_str());
    } else {
        corrected.push('Z');
    }
    Some(corrected)
}

/// Reads a date alone, or a date and time with an offset from UTC.
///
/// A time of day with no offset gives `None`, since the user may mean either their own zone or UTC.
fn parse_date_or_zoned_time(text: &str) -> Option<Instant> {
    let pieces = Pieces::parse(text).ok()?;
    if pieces.time().is_some() != pieces.offset().is_some() {
        return None;
    }
    instant_of(pieces)
}

/// The instant that lies a span such as `36h` after `start`. A negative span is refused.
fn parse_span_from(start: Instant, text: &str) -> Option<Instant> {
    let span: Span = text.parse().ok()?;
    if span.is_negative() {
        return None;
    }
    let duration = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
    start.checked_add(duration)
}

/// The instant that a parsed date and time stand for. A missing time of day means midnight, and a missing offset UTC.
fn instant_of(pieces: Pieces<'_>) -> Option<Instant> {
    let offset_seconds = match pieces.to_numeric_offset() {
        Some(offset) => offset.seconds(),
        // A named zone alone would need this machine's database of time zones, and machines differ in that.
        None if pieces.time_zone_annotation().is_some() => return None,
        None => 0,
    };
    let local = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    Some(local.duration_since(EPOCH) - SignedDuration::from_secs(offset_seconds.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_epoch_has_braids_own_spelling() {
        assert_eq!(Time::epoch(), Time::at(Instant::ZERO).unwrap());
    }

    #[test]
    fn an_imported_time_is_kept_corrected_or_refused() {
        let cases = [
            ("2026-01-02T03:04:05.123456789-08:00", Some("2026-01-02T03:04:05.123456789-08:00")),
            ("9999-12-31T23:59:59Z", Some("9999-12-31T23:59:59Z")),
            ("2026-01-02t03:04:05z", Some("2026-01-02t03:04:05z")),
            ("2026-01-02 03:04:05", Some("2026-01-02T03:04:05Z")),
            ("2026-01-02 03:04:05+0200", Some("2026-01-02T03:04:05+02:00")),
            ("2026-01-02", Some("2026-01-02T00:00:00.000000Z")),
            ("2026-01-02T03:04[Europe/Paris]", None),
            ("2026-02-30T00:00:00Z", None),
            ("01/02/2026", None),
        ];

        for (given, expected) in cases {
            let kept = Time::parse_imported(given).ok().map(String::from);
            assert_eq!(kept.as_deref(), expected, "{given}");
        }
    }

    #[test]
    fn a_wake_time_is_a_span_a_date_or_a_time_with_a_zone() {
        let cases = [
            ("36h", Some("1970-01-02T12:00:00.000000Z")),
            ("2w", Some("1970-01-15T00:00:00.000000Z")),
            ("2026-07-01", Some("2026-07-01T00:00:00.000000Z")),
            ("2026-07-01T09:00:00+02:00", Some("2026-07-01T07:00:00.000000Z")),
            ("2026-07-01T09:00:00", None),
            ("-7d", None),
            ("7", None),
            ("999999w", None),
            ("soon", None),
        ];

        for (given, expected) in cases {
            let wake_time = Time::parse_wake_time(given, Instant::ZERO).ok().map(String::from);
            assert_eq!(wake_time.as_deref(), expected, "{given}");
        }
    }
}
