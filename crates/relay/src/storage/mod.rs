//! The relay's database, which is SQLite or PostgreSQL.
//!
//! [`Storage`] runs [`Job`]s. Their rules and their SQL are written once, in `logs`. `sqlite` and `postgres` each
//! supply only a way to run statements in a durable transaction.

mod database;
mod error;
mod logs;
mod postgres;
mod sql;
mod sqlite;

pub use database::Storage;
pub use error::OpenError;
pub(crate) use logs::{Job, ReplyFrame, is_full_page};
