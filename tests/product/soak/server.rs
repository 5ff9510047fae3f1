//! The server of a soak test, which goes down and comes back: a relay, or a git remote.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use rand::seq::IndexedRandom;
use rustix::process::Signal;

use crate::support::{Database, GitRemote, PushStage, Relay, ReservedPort};

pub enum Server {
    /// It comes back on the same port and database after it is killed.
    Relay { relay: Relay, port: ReservedPort, database: Database },
    /// Replicas reach it through a symbolic link, which is taken away to put it out of reach.
    Git(GitRemote),
}

impl Server {
    pub fn relay() -> Self {
        let port = ReservedPort::new();
        let database = Database::sqlite();
        Self::Relay { relay: Relay::start_at(&port, &database.location()), port, database }
    }

    pub fn git() -> Self {
        let remote = GitRemote::new();
        symlink(remote.path(), link_to(&remote)).unwrap();
        Self::Git(remote)
    }

    pub fn url(&self) -> String {
        match self {
            Self::Relay { port, .. } => port.relay_url(),
            Self::Git(remote) => format!("git+{}", link_to(remote).display()),
        }
    }

    /// Takes the server down for as long as `pause` runs.
    pub fn go_down_during(&mut self, pause: impl FnOnce()) {
        match self {
            Self::Relay { relay, port, database } => {
                relay.process.stop(Signal::KILL);
                pause();
                *relay = Relay::start_at(port, &database.location());
            }
            Self::Git(remote) => {
                fs::remove_file(link_to(remote)).unwrap();
                pause();
                symlink(remote.path(), link_to(remote)).unwrap();
            }
        }
    }

    /// Has a git remote hold the next push, at some stage.
    pub fn hold_next_push(&self) {
        if let Self::Git(remote) = self {
            remote.hold_next_push(*PushStage::ALL.choose(&mut rand::rng()).unwrap());
        }
    }

    /// The number of the agent whose push is being held, if one is.
    pub fn held_agent(&self) -> Option<usize> {
        match self {
            Self::Relay { .. } => None,
            Self::Git(remote) => Some(remote.held_push()?.parse().unwrap()),
        }
    }

    pub fn release(&self) {
        if let Self::Git(remote) = self {
            remote.release();
        }
    }
}

fn link_to(remote: &GitRemote) -> PathBuf {
    remote.path().with_file_name("link")
}
