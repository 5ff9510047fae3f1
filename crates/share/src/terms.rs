//! The terms of an offer: who may call, how, and how often.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use braid_base::error::{Result, UserError};
use braid_core::Instant;
use serde::{Deserialize, Serialize};

use super::signed::Id;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub audience: Audience,
    pub mode: Mode,
    pub limit: Limit,
}

/// Who may call, beside the account's own nodes. A contact is kept by key, so whoever next has their name gains nothing.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Audience {
    #[default]
    Account,
    Contacts,
    Named(BTreeSet<Id>),
}

/// An audience as people write it.
#[derive(Clone, Debug)]
pub enum Access {
    Account,
    Contacts,
    Named(Vec<String>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Mode {
    #[default]
    Ask,
    Auto,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    pub calls: u32,
    hourly: bool,
}

impl Limit {
    pub fn window(self) -> Instant {
        Instant::from_hours(if self.hourly { 1 } else { 24 })
    }
}

impl Default for Limit {
    fn default() -> Self {
        Self { calls: 100, hourly: false }
    }
}

impl FromStr for Access {
    type Err = UserError;

    fn from_str(text: &str) -> Result<Self> {
        let name = |name: &str| name.trim().trim_start_matches("contact:").to_owned();
        match (text.trim().to_lowercase().as_str(), text.trim().strip_prefix("contact:")) {
            ("account", _) => Ok(Self::Account),
            ("contacts", _) => Ok(Self::Contacts),
            (_, Some(names)) => Ok(Self::Named(names.split(',').map(name).collect())),
            _ => {
                Err(UserError::new(format!("{text:?} is no audience")).hint("give account, contacts or contact:NAME,…"))
            }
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

    fn from_str(text: &str) -> Result<Self> {
        let known = [Self::Ask, Self::Auto, Self::Off].into_iter();
        let mut named = known.filter(|mode| mode.to_string().eq_ignore_ascii_case(text.trim()));
        named.next().ok_or_else(|| UserError::new(format!("{text:?} is no mode")).hint("give ask, auto or off"))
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

impl FromStr for Limit {
    type Err = UserError;

    fn from_str(text: &str) -> Result<Self> {
        let lower = text.to_lowercase();
        match lower.split_once('/').map(|(calls, window)| (calls.trim().parse(), window.trim())) {
            Some((Ok(calls @ 1..), window @ ("hour" | "day"))) => Ok(Self { calls, hourly: window == "hour" }),
            _ => {
                Err(UserError::new(format!("{text:?} is no limit")).hint("give N/hour or N/day, where N is 1 or more"))
            }
        }
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.calls, if self.hourly { "hour" } else { "day" })
    }
}

macro_rules! as_text_in_json {
    ($($name:ident),*) => {$(
        impl Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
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
    )*};
}
as_text_in_json!(Access, Mode, Limit);
