//! The [`Transport`](super::Transport) that keeps a log in a git repository, as `spec/git.md` specifies.
//!
//! A remote only stores commits, so this module plays the relay's part on the client's own machine:
//!
//! - The `session` answers the client's `requests`, from a *mirror*: this machine's copy of the log.
//! - The `mirror` fetches and pushes through its `repository`, which runs the real `git`, and keeps what it has read in an
//!   `index`. The `layout` says how entries lie in a commit.
//! - A push succeeds only if the remote's ref is where the mirror left it. That is what gives a log one order, and a claim
//!   one winner.
//!
//! A mirror is only a cache, and may be deleted at any time. It is not in the store's folder, because a sandboxed command
//! can write there, and git runs whatever a repository's settings and hooks tell it to.

mod connection;
mod error;
mod fetch_marker;
mod index;
mod layout;
mod mirror;
mod objects;
mod program;
mod remote;
mod repository;
mod requests;
mod session;
mod turn;
mod url;

pub(crate) use connection::GitTransport;
pub use fetch_marker::FetchMarker;
pub use remote::{Checkout, GitPlace, GitRemote, ObjectFormat, RefFolder};
pub use url::{GitUrl, without_password};
