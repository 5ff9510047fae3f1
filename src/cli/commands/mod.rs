//! A module for each command, named after it.
//!
//! Each has a `run` function, and the text form of its result. It also has the command's arguments, unless those are
//! just its operation's request.

pub mod agents_info;
pub mod audit;
pub mod blocked;
pub mod call;
pub mod capability;
pub mod claim;
pub mod close;
pub mod comment;
pub mod completions;
pub mod config;
pub mod contact;
pub mod create;
pub mod defer;
pub mod delete;
pub mod dep;
pub mod doctor;
pub mod export;
pub mod find;
pub mod forget;
pub mod graph;
pub mod history;
pub mod import;
pub mod init;
pub mod labels;
pub mod list;
pub mod log;
pub mod mcp;
pub mod node;
pub mod offers;
pub mod plan;
pub mod prime;
pub mod ready;
pub mod relay;
pub mod release;
pub mod remember;
pub mod reopen;
pub mod request;
pub mod restore;
pub mod rotate;
pub mod search;
pub mod secret;
pub mod setup;
pub mod share;
pub mod show;
pub mod stats;
pub mod stores;
pub mod sync;
pub mod ui;
pub mod undefer;
pub mod update;
pub mod wait;
pub mod why;
