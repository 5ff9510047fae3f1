//! What braid needs from the machine that it runs on. Nothing here knows of skeins, logs or nodes.
//!
//! - [`clock`], [`environment`], [`files`] and [`runtime`] wrap the operating system.
//! - [`platform`] holds all that differs between Linux, macOS and Windows.
//! - [`sqlite`] makes and opens the SQLite files that a skein and a node are stored in.
//! - [`http`] is what the three HTTP servers share, and [`tls`] what the clients share.

pub mod clock;
pub mod environment;
pub mod files;
pub mod http;
pub mod platform;
pub mod runtime;
pub mod sqlite;
pub mod tls;
