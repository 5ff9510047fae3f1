//! What JSON and TOML have in common, as a [`Document`].

use std::fmt::Display;

use serde_json::Value;

/// A parsed settings file that keeps its comments and layout. Displaying it gives its text.
///
/// Values are given as JSON in both formats. A change does nothing if its path does not lead to the right kind of value.
pub(super) trait Document: Display {
    /// The value that these keys lead to.
    fn get(&self, path: &[String]) -> Option<Value>;

    /// Adds a member to the end of the object at `object`.
    fn insert(&mut self, object: &[String], key: &str, value: &Value);

    /// Adds an element to the end of the array at `array`.
    fn push(&mut self, array: &[String], value: &Value);

    /// Takes a member out of the object at `object`.
    fn remove_member(&mut self, object: &[String], key: &str);

    /// Takes an element out of the array at `array`.
    fn remove_element(&mut self, array: &[String], index: usize);
}
