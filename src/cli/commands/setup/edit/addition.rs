//! An [`Addition`] is the smallest change that braid makes to a settings file.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// One value to put in a settings file. A `path` is the keys that lead to it from the top.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Addition {
    /// A member of an object. If the object has that key already, the user's value stays.
    Member { path: Vec<String>, value: Value },
    /// An element at the end of an array, unless the array has it already.
    Element { path: Vec<String>, value: Value },
}

impl Addition {
    pub fn member(path: &[&str], value: impl Into<Value>) -> Self {
        Self::Member { path: owned(path), value: value.into() }
    }

    pub fn element(path: &[&str], value: impl Into<Value>) -> Self {
        Self::Element { path: owned(path), value: value.into() }
    }
}

/// A path, as an [`Addition`] keeps it.
pub(super) fn owned(path: &[&str]) -> Vec<String> {
    path.iter().map(|key| (*key).to_owned()).collect()
}
