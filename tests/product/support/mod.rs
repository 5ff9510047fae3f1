//! What the tests share.
//!
//! - [`Project`] is a folder in which the real binary runs, and [`Replica`] is a project that syncs.
//! - [`Relay`] is a running `braid relay`, and [`Database`] is where it keeps its logs.
//! - [`GitRemote`] is a bare repository, which keeps logs in place of a relay.
//! - [`RelayClient`] and [`SkeinKeys`] speak the sync protocol with none of braid's own code.
//! - [`Process`] is any server that must end with its test.

pub mod http;
pub mod mcp;

mod database;
mod frame;
mod git_remote;
mod noise;
mod output;
mod paths;
mod postgres;
mod process;
mod project;
mod raw_loro;
mod relay;
mod relay_client;
mod replica;
mod skein_keys;
mod small_disk;
mod waiting;

pub use database::Database;
pub use frame::{Frame, hex};
pub use git_remote::{GitRemote, PushStage};
pub use noise::incompressible_strand;
pub use output::{assert_mentions, fields_of, json_lines, stderr_of_refusal, stdout_of};
pub use paths::{BRAID, in_clients_folder, in_repository};
pub use postgres::Postgres;
pub use process::{Process, ReservedPort};
pub use project::Project;
pub use raw_loro::{LORO_CHECKSUM, record_of, with_loro_checksum};
pub use relay::{ANY_PORT, Relay};
pub use relay_client::{EMPTY_CHAIN, Log, RelayClient, SUBPROTOCOL, entry_id};
pub use replica::Replica;
pub use skein_keys::SkeinKeys;
pub use small_disk::SmallDisk;
pub use waiting::{TIMEOUT, wait_for, wait_until};
