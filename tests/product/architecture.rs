//! Checks the way that imports point.
