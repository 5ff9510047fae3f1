//! The judgements that steps make of text and JSON.
//!
//! [`secrets`] and [`schemas`] hold rules that apply in every scenario, whether or not a step asks for them.

pub mod pattern;
pub mod portability;
pub mod schemas;
pub mod secrets;
