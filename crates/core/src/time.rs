//! Times: [`Time`] keeps the spelling that it came with, and compares as an [`Instant`].

use std::fmt;
use std::sync::LazyLock;

use braid_base::error::{Result, UserError};
use jiff::civil::{self, DateTime};
use jiff::fmt::temporal::Pieces;
use jiff::{SignedDuration, Span, SpanRelativeTo};
use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The time since 1970 began in UTC. `jiff::Timestamp` stops short of
/// `9999-12-31`, which people use for "never".
pub type Instant = SignedDuration;

const EPOCH: DateTime = civil::datetime(1970, 1, 1, 0, 0, 0, 0);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", description = "")]
pub struct Time {
    text: String,
    instant: Instant,
}

impl Time {
    /// The time in our own spelling: UTC, to the microsecond.
    pub fn at(instant: Instant) -> Result<Self> {
        let civil = EPOCH.checked_add(instant).ok().filter(|civil| civil.year() >= 0);
        let civil = civil.ok_or_else(|| UserError::new("the time is outside the years 0 to 9999"))?;
        format!("{civil:.6}Z").try_into()
    }

    /// Reads a time from a file. RFC 3339 keeps its spelling, and a near miss is mended:
    /// a space for `T`, an offset with no colon, or no zone, which is taken as UTC.
    pub fn parse_imported(text: &str) -> Result<Self> {
        static PARTS: LazyLock<Regex> = LazyLock::new(|| {
            let clock = r"\d\d:\d\d:[0-5]\d(?:\.\d+)?|23:59:60";
            let zone = r"Z|([+-](?:[01]\d|2[0-3])):?([0-5]\d)";
            Regex::new(&format!(r"(?i-u)^\d{{4}}-\d\d-\d\d[T ](?:{clock})({zone})?$")).expect("a valid pattern")
        });
        let Self { text, instant } = text.trim().to_owned().try_into()?;
        let Some(parts) = PARTS.captures(&text) else { return Self::at(instant) };
        let zone = match (parts.get(1), parts.get(2)) {
            (_, Some(hours)) => &format!("{}:{}", hours.as_str(), &parts[3]),
            (letter, None) => letter.map_or("Z", |letter| letter.as_str()),
        };
        let local = &text[..parts.get(1).map_or(text.len(), |zone| zone.start())];
        Ok(Self { text: local.replace(' ', "T") + zone, instant })
    }

    /// Reads the end of a deferral: RFC 3339, a date, or a span such as `7d`.
    pub fn parse_wake_time(text: &str, now: Instant) -> Result<Self> {
        let text = text.trim();
        let exact = Pieces::parse(text).ok().filter(|at| at.time().is_some() == at.offset().is_some());
        Self::at(exact.and_then(instant_of).or_else(|| ahead(text, now)).ok_or_else(|| {
            UserError::new(format!("cannot read {text:?} as a time to defer until"))
                .hint("give RFC 3339 (2026-07-01T09:00:00Z), a date (2026-07-01), or a span (36h, 7d, 2w)")
        })?)
    }

    /// Reads the length of a lease, and returns its end. `none` has none.
    pub fn parse_lease_end(text: &str, now: Instant) -> Result<Option<Self>> {
        let end = || {
            let end = ahead(text.trim(), now).filter(|end| *end > now);
            Self::at(end.ok_or_else(|| {
                UserError::new(format!("cannot read {text:?} as a lease")).hint("give a span (30m, 8h, 7d), or none")
            })?)
        };
        (!text.trim().eq_ignore_ascii_case("none")).then(end).transpose()
    }

    pub fn instant(&self) -> Instant {
        self.instant
    }
}

fn ahead(span: &str, now: Instant) -> Option<Instant> {
    let span = span.parse::<Span>().ok().filter(|span| !span.is_negative())?;
    now.checked_add(span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?)
}

fn instant_of(pieces: Pieces<'_>) -> Option<Instant> {
    let offset = match pieces.to_numeric_offset() {
        Some(offset) => offset.seconds(),
        None if pieces.time_zone_annotation().is_some() => return None,
        None => 0,
    };
    let civil = pieces.date().to_datetime(pieces.time().unwrap_or_default());
    Some(civil.duration_since(EPOCH) - SignedDuration::from_secs(offset.into()))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn imported_times() {
        for (given, kept) in [
            ("2026-01-02T03:04:05.123456789-08:00", Some("2026-01-02T03:04:05.123456789-08:00")),
            ("9999-12-31T23:59:59Z", Some("9999-12-31T23:59:59Z")),
            ("2026-01-02 03:04:05", Some("2026-01-02T03:04:05Z")),
            ("2026-01-02 03:04:05+0200", Some("2026-01-02T03:04:05+02:00")),
            ("2026-01-02", Some("2026-01-02T00:00:00.000000Z")),
            ("2026-01-02T03:04[Europe/Paris]", None),
            ("2026-02-30T00:00:00Z", None),
            ("01/02/2026", None),
        ] {
            assert_eq!(Time::parse_imported(given).ok().map(String::from).as_deref(), kept, "{given}");
        }
    }

    #[test]
    fn wake_times() {
        for (given, wakes) in [
            ("36h", Some("1970-01-02T12:00:00.000000Z")),
            ("2w", Some("1970-01-15T00:00:00.000000Z")),
            ("2026-07-01", Some("2026-07-01T00:00:00.000000Z")),
            ("2026-07-01T09:00:00+02:00", Some("2026-07-01T07:00:00.000000Z")),
            ("2026-07-01T09:00:00", None),
            ("-7d", None),
            ("7", None),
            ("999999w", None),
            ("soon", None),
        ] {
            let time = Time::parse_wake_time(given, Instant::ZERO).ok().map(String::from);
            assert_eq!(time.as_deref(), wakes, "{given}");
        }
    }
}
