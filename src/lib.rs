//! braid, a local-first issue tracker for coding agents.
//!
//! The product is the `braid` binary. This library exists for it, and for the
//! tests, benchmark and fuzz targets; none of it is a stable interface.

#![forbid(unsafe_code)]

#[doc(hidden)]
pub mod cli;
mod config;
mod error;
mod http;
mod mcp;
mod ops;
mod parallel;
#[doc(hidden)]
pub mod relay;
mod secret;
mod share;
#[doc(hidden)]
pub mod skein;
#[doc(hidden)]
pub mod store;
#[doc(hidden)]
pub mod sync;
mod system;
mod text;
mod tls;
mod web;

#[doc(hidden)]
pub use {error::Error, secret::DocId};

#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing {
    pub use crate::mcp::{Foreign, tools::read_arguments};
    pub use crate::share::fuzzing::{Owner, manifest};
}
