//! A strand's [`Priority`].

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use braid_base::error::{Result, UserError};
use schemars::JsonSchema;
use serde::Deserialize;

const VALID_PRIORITIES: RangeInclusive<i64> = 0..=4;
const DEFAULT_PRIORITY: i64 = 2;

/// A priority that a person or an agent may set or filter by, from 0 (critical) to 4 (backlog). Only an import brings
/// other numbers.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "i64")]
#[schemars(description = "")]
pub struct Priority(i64);

impl Priority {
    /// Reads a priority that is written as `1` or `P1`, and does not check its range.
    pub fn parse_number(text: &str) -> Result<i64> {
        let text = text.trim();
        let digits = text.strip_prefix(['P', 'p']).unwrap_or(text);
        digits.parse().map_err(|_| not_a_priority(format!("{text:?}")))
    }

    /// The number.
    pub fn get(self) -> i64 {
        self.0
    }
}

impl Default for Priority {
    fn default() -> Self {
        Self(DEFAULT_PRIORITY)
    }
}

impl TryFrom<i64> for Priority {
    type Error = UserError;

    fn try_from(number: i64) -> Result<Self> {
        if !VALID_PRIORITIES.contains(&number) {
            return Err(not_a_priority(number));
        }
        Ok(Self(number))
    }
}

impl FromStr for Priority {
    type Err = UserError;

    fn from_str(text: &str) -> Result<Self> {
        Self::try_from(Self::parse_number(text)?)
    }
}

fn not_a_priority(given: impl fmt::Display) -> UserError {
    UserError::new(format!("priority {given} is not an integer from 0 to 4")).hint("0 is critical and 4 is backlog")
}
