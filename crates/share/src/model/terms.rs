//! The terms of an offer: who may call ([`Audience`]), whether a person approves ([`Mode`]), and how often
//! ([`RateLimit`]).

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use braid_base::error::UserError;
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::signed::AccountId;

/// The terms on which a capability is offered.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub audience: Audience,
    pub mode: Mode,
    pub limit: RateLimit,
}

impl Terms {
    /// Whether these terms differ from `other`, and allow no call that `other` does not.
    pub fn are_tighter_than(&self, other: &Self) -> bool {
        if self == other {
            return false;
        }
        let allows_nothing = self.mode == Mode::Off;
        let is_no_wider = self.mode.is_within(other.mode) && self.limit.is_within(other.limit);
        self.audience.is_within(&other.audience) && (allows_nothing || is_no_wider)
    }
}

/// Who may call, besides the owner's own nodes.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Audience {
    /// Nobody else.
    #[default]
    Account,
    /// Every contact.
    Contacts,
    /// These contacts. They are stored by account, so a later contact with the same name does not inherit the access.
    Named(BTreeSet<AccountId>),
}

impl Audience {
    fn is_within(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Account, _) | (_, Self::Contacts) => true,
            (Self::Named(accounts), Self::Named(others)) => accounts.is_subset(others),
            _ => false,
        }
    }
}

/// Who may call, as people write it: `account`, `contacts` or `contact:NAME,…`.
#[derive(Clone, Debug)]
pub enum Access {
    /// Only the owner's own nodes.
    Account,
    /// Every contact as well.
    Contacts,
    /// The contacts with these names as well.
    Named(Vec<String>),
}

/// What happens to a call that passes every check.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    /// It waits for the owner to approve it.
    #[default]
    Ask,
    /// It runs at once.
    Auto,
    /// It is denied.
    Off,
}

impl Mode {
    fn is_within(self, other: Self) -> bool {
        self == other || self == Self::Off || other == Self::Auto
    }

    /// What it means for a call, as a clause for the owner.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Ask => "you approve each call",
            Self::Auto => "calls run unattended",
            Self::Off => "no call runs",
        }
    }
}

/// How many calls one person may make, written as `N/hour` or `N/day`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RateLimit {
    /// The most calls in one period.
    pub calls: u32,
    period: Period,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Period {
    Hour,
    Day,
}

impl RateLimit {
    /// Whether any series of calls that keeps to this limit also keeps to `other`.
    fn is_within(self, other: Self) -> bool {
        let windows_in_other = (other.window().as_secs() / self.window().as_secs()).max(1);
        i64::from(self.calls) * windows_in_other <= i64::from(other.calls)
    }

    /// How far back calls are counted.
    pub(crate) fn window(self) -> SignedDuration {
        match self.period {
            Period::Hour => SignedDuration::from_hours(1),
            Period::Day => SignedDuration::from_hours(24),
        }
    }
}

impl Default for RateLimit {
    fn default() -> Self {
        Self { calls: 100, period: Period::Day }
    }
}

/// Text that is not the term that was asked for.
///
/// The parsers return it as a [`UserError`], because clap and serde show a parser's error as it is.
#[derive(Debug, thiserror::Error)]
enum InvalidTerm {
    #[error("{0:?} is not a valid audience")]
    Access(String),
    #[error("{0:?} is not a valid mode")]
    Mode(String),
    #[error("{0:?} is not a valid limit")]
    RateLimit(String),
}

impl From<InvalidTerm> for UserError {
    fn from(error: InvalidTerm) -> Self {
        let hint = match error {
            InvalidTerm::Access(_) => "give account, contacts or contact:NAME,…",
            InvalidTerm::Mode(_) => "give ask, auto or off",
            InvalidTerm::RateLimit(_) => "give N/hour or N/day, where N is 1 or more",
        };
        Self::new(error.to_string()).hint(hint)
    }
}

impl FromStr for Access {
    type Err = UserError;

    fn from_str(text: &str) -> Result<Self, UserError> {
        const PREFIX: &str = "contact:";

        if let Some(list) = text.trim().strip_prefix(PREFIX) {
            // The prefix may be repeated, as in `contact:ann,contact:bob`.
            let names = list.split(',').map(|name| name.trim().trim_start_matches(PREFIX).to_owned());
            return Ok(Self::Named(names.collect()));
        }
        match text.trim().to_lowercase().as_str() {
            "account" => Ok(Self::Account),
            "contacts" => Ok(Self::Contacts),
            _ => Err(InvalidTerm::Access(text.to_owned()).into()),
        }
    }
}

impl fmt::Display for Access {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Account => f.write_str("account"),
            Self::Contacts => f.write_str("contacts"),
            Self::Named(names) => write!(f, "contact:{}", names.join(",")),
        }
    }
}

impl FromStr for Mode {
    type Err = UserError;

    fn from_str(text: &str) -> Result<Self, UserError> {
        match text.trim().to_ascii_lowercase().as_str() {
            "ask" => Ok(Self::Ask),
            "auto" => Ok(Self::Auto),
            "off" => Ok(Self::Off),
            _ => Err(InvalidTerm::Mode(text.to_owned()).into()),
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Ask => "ask",
            Self::Auto => "auto",
            Self::Off => "off",
        })
    }
}

impl FromStr for RateLimit {
    type Err = UserError;

    fn from_str(text: &str) -> Result<Self, UserError> {
        let invalid = || UserError::from(InvalidTerm::RateLimit(text.to_owned()));

        let lower_case = text.to_lowercase();
        let (calls, period) = lower_case.split_once('/').ok_or_else(invalid)?;
        let calls = match calls.trim().parse() {
            Ok(0) | Err(_) => return Err(invalid()),
            Ok(calls) => calls,
        };
        let period = match period.trim() {
            "hour" => Period::Hour,
            "day" => Period::Day,
            _ => return Err(invalid()),
        };
        Ok(Self { calls, period })
    }
}

impl fmt::Display for RateLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.period {
            Period::Hour => write!(f, "{}/hour", self.calls),
            Period::Day => write!(f, "{}/day", self.calls),
        }
    }
}

/// Makes a type a string in JSON, which is written by its `Display` and read by its `FromStr`.
macro_rules! string_in_json {
    ($name:ident) => {
        impl Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let text = String::deserialize(deserializer)?;
                text.parse().map_err(serde::de::Error::custom)
            }
        }

        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                String::json_schema(generator)
            }
        }
    };
}

string_in_json!(Access);
string_in_json!(Mode);
string_in_json!(RateLimit);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_within_another_only_if_no_hour_or_day_can_hold_more_calls() {
        let is_within = |one: &str, other: &str| RateLimit::is_within(one.parse().unwrap(), other.parse().unwrap());

        assert!(is_within("4/hour", "96/day"));
        assert!(!is_within("4/hour", "95/day"));
        assert!(is_within("5/day", "5/hour"));
        assert!(!is_within("6/day", "5/hour"));
    }
}
