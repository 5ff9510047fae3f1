//! The choice of how to end a tree of processes, which each system carries out in its own way.

/// How a tree's processes are ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// They are killed at once.
    Kill,
    /// They are given a moment to finish, and are then asked to stop, so that they can remove their lock files. Windows has no way to ask.
    AskFirst,
}
