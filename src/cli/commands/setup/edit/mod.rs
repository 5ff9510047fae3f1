//! Adds to the text of a user's file, and takes the addition out again, keeping all else that is there.
//!
//! A settings file, in JSON or TOML, is changed by [`Addition`]s. Any other file gets one marked [`Block`].

mod addition;
mod block;
mod document;
mod json;
mod settings;
mod toml;

pub(super) use addition::Addition;
pub(super) use block::{Block, CommentStyle};
pub(super) use settings::Settings;
