//! braid's issue tracker, without any user interface.
//!
//! The layers, from the bottom:
//!
//! - [`config`] finds out which skein a command means, and who is asking.
//! - [`store`] keeps one skein in an SQLite file.
//! - [`sync`] exchanges a store's changes with a relay's log.
//! - [`ops`] has the operations, such as `create` and `claim`.
//!
//! A door loads the settings with [`ops::settings::load`], opens an [`ops::Session`], and gives it requests to run.

pub mod config;
pub mod ops;
pub mod store;
pub mod sync;
