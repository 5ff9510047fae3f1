//! Types for the parts of a step's sentence, and helpers that many steps share.

use std::convert::Infallible;
use std::num::ParseIntError;
use std::str::FromStr;

use cucumber::gherkin::Step;
use serde_json::Value;

use crate::text::list_items;
use crate::world::World;

/// A part of a sentence that may be left out. Cucumber gives a group that did not match as empty text.
pub struct Optional<T>(Option<T>);

impl<T: FromStr> FromStr for Optional<T> {
    type Err = T::Err;

    fn from_str(text: &str) -> Result<Self, T::Err> {
        if text.is_empty() {
            return Ok(Self(None));
        }
        Ok(Self(Some(text.parse()?)))
    }
}

impl<T> Optional<T> {
    /// The value for a part that was left out. It is for a step that calls another step's function.
    pub const LEFT_OUT: Self = Self(None);

    /// The value of this part, or `default` if the sentence leaves it out.
    pub fn unwrap_or(self, default: T) -> T {
        self.0.unwrap_or(default)
    }

    /// Whether the sentence has this part.
    pub fn is_given(&self) -> bool {
        self.0.is_some()
    }
}

impl Optional<String> {
    /// The text of this part, if the sentence has it.
    pub fn text(&self) -> Option<&str> {
        self.0.as_deref()
    }
}

/// A number, or the word `no`.
pub struct Count {
    pub number: usize,
}

impl FromStr for Count {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = if text == "no" { 0 } else { text.parse()? };
        Ok(Self { number })
    }
}

/// When what a step says must be true.
#[derive(Clone, Copy, PartialEq)]
pub enum Timing {
    Now,
    /// The step begins `in time`, and so waits for it.
    Eventually,
}

impl FromStr for Timing {
    type Err = Infallible;

    fn from_str(prefix: &str) -> Result<Self, Infallible> {
        Ok(if prefix.is_empty() { Self::Now } else { Self::Eventually })
    }
}

impl Timing {
    /// Runs the command `line` with `--json`, and returns its result. `Eventually` repeats the command until
    /// `is_wanted` holds. `Now` runs it once and ignores `is_wanted`, so the caller must check the result.
    pub async fn query(self, world: &World, line: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        match self {
            Self::Now => world.query(line).await,
            Self::Eventually => world.query_until(line, is_wanted).await,
        }
    }
}

/// The rows of the step's table, which it must have.
pub fn table_rows(step: &Step) -> &[Vec<String>] {
    &step.table.as_ref().expect("a table").rows
}

/// The items of a list such as `b, a`, sorted, for a step to which their order does not matter.
pub fn sorted_items(list: &str) -> Vec<&str> {
    let mut items = list_items(list);
    items.sort_unstable();
    items
}

/// The items of a result that must be an array.
pub fn as_list(result: &Value) -> &[Value] {
    result.as_array().expect("a list")
}
