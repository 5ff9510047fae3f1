//! Serves the tools that other people offer this node, for `braid mcp --shared`.
//!
//! [`SharedTools`] lists and calls them. Their schemas come from other people's servers and may use all of JSON Schema,
//! so each is published as a `PortableSchema`, which every host accepts.

mod portable_schema;
mod replies;
mod shape;
mod simplifier;
mod tools;

#[cfg(feature = "fuzzing")]
pub use portable_schema::PortableSchema;
pub(super) use tools::SharedTools;
